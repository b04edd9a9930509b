"""A slow, plain second copy of the rules, to check the engine against. It shares no code with it.

Cards are names such as "CJ", and contracts are "clubs", "spades", "hearts", "diamonds" and "grand".
"""

SUITS = {"C": "clubs", "S": "spades", "H": "hearts", "D": "diamonds"}
CONTRACTS = [*SUITS.values(), "grand"]
DECK = [suit + rank for suit in "CSHD" for rank in "789QKTAJ"]
ACTIONS = DECK + CONTRACTS
POINTS = {"A": 11, "T": 10, "K": 4, "Q": 3, "J": 2, "9": 0, "8": 0, "7": 0}


def points(cards):
    return sum(POINTS[rank] for _, rank in cards)


def suit_in_play(card, contract):
    suit, rank = card
    return "trumps" if rank == "J" or SUITS[suit] == contract else SUITS[suit]


def strength(card):
    """Higher is stronger, among cards of one suit in play."""
    suit, rank = card
    return 10 + "DHSC".index(suit) if rank == "J" else "789QKTA".index(rank)


def winning_card(trick, contract):
    trumps = [card for card in trick if suit_in_play(card, contract) == "trumps"]
    led = suit_in_play(trick[0], contract)
    return max(trumps or [card for card in trick if suit_in_play(card, contract) == led], key=strength)


class Round:
    def __init__(self, hands, skat, declarer=0, leader=None):
        self.hands = [list(hand) for hand in hands]
        self.hands[declarer] += skat
        self.skat = list(skat)
        self.declarer = self.to_move = declarer
        self.first_leader = self.leader = declarer if leader is None else leader
        self.discards = []
        self.contract = None
        self.trick = []
        self.plays = []  # (seat, card)
        self.trick_winners = []
        self.taken = [[], [], []]
        self.voids = [set(), set(), set()]

    @property
    def phase(self):
        if len(self.discards) < 2:
            return "discard"
        if self.contract is None:
            return "contract"
        return "play" if len(self.plays) < 30 else "over"

    @property
    def declarer_points(self):
        return points(self.taken[self.declarer] + self.discards)

    @property
    def declarer_won(self):
        return self.declarer_points >= 61

    def legal(self):
        if self.phase == "over":
            return []
        if self.phase == "contract":
            return CONTRACTS
        hand = sorted(self.hands[self.to_move], key=DECK.index)
        if not self.trick:
            return hand
        led = suit_in_play(self.trick[0], self.contract)
        return [card for card in hand if suit_in_play(card, self.contract) == led] or hand

    def act(self, action):
        """Take an action, and return the (seat, points) that now count, in the order that they do."""
        assert action in self.legal()
        if self.phase == "contract":
            self.contract = action
            self.to_move = self.leader
            return []
        self.hands[self.to_move].remove(action)
        if self.phase == "discard":
            self.discards.append(action)
            return []
        return self._play(action)

    def _play(self, card):
        self.trick.append(card)
        self.plays.append((self.to_move, card))
        led = suit_in_play(self.trick[0], self.contract)
        if suit_in_play(card, self.contract) != led:
            self.voids[self.to_move].add(led)
        if len(self.trick) < 3:
            self.to_move = (self.to_move + 1) % 3
            return []
        trick, self.trick = self.trick, []
        winner = (self.leader + trick.index(winning_card(trick, self.contract))) % 3
        self.taken[winner] += trick
        self.trick_winners.append(winner)
        self.leader = self.to_move = winner
        if self.phase == "play":
            return [(winner, points(trick))]
        self.to_move = None
        return [(winner, points(trick)), (self.declarer, points(self.discards))]


class Episode:
    """A match or, with no target, one round. `deals` yields (hands, skat) for each round."""

    def __init__(self, deals, declarer=0, target=None, max_rounds=12, leader=None):
        self.deals = iter(deals)
        self.target, self.max_rounds = target, 1 if target is None else max_rounds
        self.round = Round(*next(self.deals), declarer, leader)
        self.round_index = 0
        self.scores = [0, 0, 0]
        self.reached_target = []
        self.is_over = False

    @property
    def winners(self):
        if not self.is_over:
            return []
        return self.reached_target[:1] or [seat for seat in range(3) if self.scores[seat] == max(self.scores)]

    def act(self, action):
        """Take an action, and return each reward scheme's rewards for the three seats."""
        rewards = {"win": [0, 0, 0], "points": [0, 0, 0], "score": [0, 0, 0]}
        for seat, counted in self.round.act(action):
            self.scores[seat] += counted
            rewards["score"][seat] += counted / 120
            if self.target is not None and self.scores[seat] >= self.target:
                self.reached_target.append(seat)
        if self.round.phase != "over":
            return rewards

        rewards["points"] = self._declarer_against_the_others((self.round.declarer_points - 60) / 60)
        self.is_over = bool(self.reached_target) or self.round_index + 1 == self.max_rounds
        if self.target is None:
            rewards["win"] = self._declarer_against_the_others(1 if self.round.declarer_won else -1)
        elif self.is_over:
            prize = {1: 1, 2: 0.25, 3: 0}[len(self.winners)]
            rewards["win"] = [prize if seat in self.winners else -0.5 for seat in range(3)]
        else:
            self.round_index += 1
            self.round = Round(*next(self.deals), (self.round.declarer + 1) % 3)
        return rewards

    def _declarer_against_the_others(self, stake):
        return [stake if seat == self.round.declarer else -stake / 2 for seat in range(3)]
