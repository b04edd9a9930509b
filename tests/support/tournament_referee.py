"""A slow, plain second copy of tournament Skat. It shares no code with the engine."""

import random

import referee
from referee import DECK, SUITS, points

ANNOUNCEMENTS = ["plain", "schneider", "schwarz", "ouvert"]
ACTIONS = [*referee.ACTIONS, "null", "pass", "bid", "hold", "jump", "pickup", "hand", *ANNOUNCEMENTS]
BIDS = [
    *(18, 20, 22, 23, 24, 27, 30, 33, 35, 36, 40, 44, 45, 46, 48, 50, 54, 55, 59, 60, 63, 66, 70, 72, 77, 80),
    *(81, 84, 88, 90, 96, 99, 100, 108, 110, 117, 120, 121, 126, 130, 132, 135, 140, 143, 144, 150, 153, 154),
    *(156, 160, 162, 165, 168, 170, 176, 180, 187, 192, 198, 204, 216, 240, 264),
]
BASES = {"diamonds": 9, "hearts": 10, "spades": 11, "clubs": 12, "grand": 24}
NULLS = {(False, "plain"): 23, (True, "plain"): 35, (False, "ouvert"): 46, (True, "ouvert"): 59}


class Deal:
    """One deal, told as a story: `_story` yields each seat to move with its choices, and gets its action."""

    def __init__(self, hands, skat, forehand=0):
        self.hands, self.skat, self.forehand = [list(hand) for hand in hands], list(skat), forehand
        self.declarer = self.contract = self.announcement = self.value = None
        self.bid, self.calls, self.is_hand, self.tricks = 0, [], False, []
        self.matadors, self.is_overbid, self.scores = 0, False, [0, 0, 0]
        self._turns = self._story()
        self.to_move, self.legal = next(self._turns)

    def act(self, action):
        assert action in self.legal
        try:
            self.to_move, self.legal = self._turns.send(action)
        except StopIteration:
            self.to_move, self.legal = None, []

    @property
    def declarer_tricks(self):
        return [cards for winner, cards in self.tricks if winner == self.declarer]

    @property
    def declarer_points(self):
        return sum(map(points, [self.skat, *self.declarer_tricks]))

    @property
    def defender_points(self):
        return sum(points(cards) for winner, cards in self.tricks if winner != self.declarer)

    def _story(self):
        fore, middle, rear = ((self.forehand + place) % 3 for place in range(3))
        survivor = yield from self._duel(middle, fore)
        survivor = yield from self._duel(rear, survivor)
        if not self.bid and not (yield from self._speak(fore)):
            self.value = 0
            return
        self.declarer = survivor
        twelve = self.hands[survivor] + self.skat
        yield from self._declare()
        yield from self._play()
        self._score(twelve)

    def _duel(self, speaker, listener):
        while (yield from self._speak(speaker)):
            answer = yield listener, ["pass", "hold"]
            self.calls.append((listener, answer, self.bid))
            if answer == "pass":
                return speaker
        return listener

    def _speak(self, seat):
        higher, choices = [bid for bid in BIDS if bid > self.bid], ["pass"]
        while (action := (yield seat, choices + ["bid", "jump"][: len(higher)])) == "jump":
            higher, choices = higher[1:], []
        if action == "bid":
            self.bid = higher[0]
        self.calls.append((seat, action, self.bid))
        return action == "bid"

    def _declare(self):
        seat, hand = self.declarer, self.hands[self.declarer]
        self.is_hand = (yield seat, ["pickup", "hand"]) == "hand"
        if not self.is_hand:
            hand += self.skat
            self.skat = []
            for _ in range(2):
                self.skat.append((yield seat, sorted(hand, key=DECK.index)))
                hand.remove(self.skat[-1])
        nulls = [name for name in ("plain", "ouvert") if NULLS[self.is_hand, name] >= self.bid]
        self.contract = yield seat, referee.CONTRACTS + ["null"] * bool(nulls)
        others = ANNOUNCEMENTS if self.is_hand else ["plain"]
        self.announcement = yield seat, nulls if self.contract == "null" else others

    def _suit(self, card):
        return SUITS[card[0]] if self.contract == "null" else referee.suit_in_play(card, self.contract)

    def _play(self):
        leader = self.forehand
        while len(self.tricks) < 10 and not self._is_broken():
            trick = []
            for seat in ((leader + place) % 3 for place in range(3)):
                hand = sorted(self.hands[seat], key=DECK.index)
                following = [card for card in hand if trick and self._suit(card) == self._suit(trick[0])]
                trick.append((yield seat, following or hand))
                self.hands[seat].remove(trick[-1])
            if self.contract == "null":
                best = max(
                    (c for c in trick if c[0] == trick[0][0]), key=lambda card: "789TJQKA".index(card[1])
                )
            else:
                best = referee.winning_card(trick, self.contract)
            leader = (leader + trick.index(best)) % 3
            self.tricks.append((leader, trick))

    def _is_broken(self):
        if self.contract == "null":
            return bool(self.declarer_tricks)
        if self.announcement in ("schwarz", "ouvert"):
            return len(self.declarer_tricks) < len(self.tricks)
        return self.announcement == "schneider" and self.defender_points >= 31

    def _score(self, twelve):
        taken, tricks = self.declarer_points, len(self.declarer_tricks)
        if self.contract == "null":
            value, won = NULLS[self.is_hand, self.announcement], tricks == 0
        else:
            trumps = [card for card in DECK if self._suit(card) == "trumps"]
            held = [card in twelve for card in sorted(trumps, key=referee.strength, reverse=True)]
            run = [*held, not held[0]].index(not held[0])
            self.matadors = run if held[0] else -run
            said = ANNOUNCEMENTS[1 : ANNOUNCEMENTS.index(self.announcement) + 1]
            won = taken >= 61 and not self._is_broken()
            reached = {"schneider": taken >= 90 or taken <= 30, "schwarz": tricks in (0, 10)}
            levels = {name for name in reached if name in said or (reached[name] and (won or not said))}
            value = BASES[self.contract] * (run + 1 + self.is_hand + len(levels) + len(said))
            while value < self.bid:
                value, won, self.is_overbid = value + BASES[self.contract], False, True
        self.value = value if won else -2 * value
        self.scores = [0 if won else 40] * 3
        self.scores[self.declarer] = self.value + (50 if won else -50)


def likely_action(legal, chance):
    """A random action, but with short auctions for the most part, so that every Null is reached."""
    weights = [{"pass": 3, "jump": 12 if "pass" not in legal else 0.3}.get(action, 1) for action in legal]
    return chance.choices(legal, weights)[0]


def positions(seed, table=None):
    """Yield a tournament `Game`, or the given game or match, before each random action and at the end."""
    from skat_env import Game

    table, chance = table or Game.deal(seed, ruleset="tournament"), random.Random(seed)
    yield table
    while not table.is_over:
        table.apply(likely_action([ACTIONS[action] for action in table.legal_actions()], chance))
        yield table
