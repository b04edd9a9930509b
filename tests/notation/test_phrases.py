"""Shared words, trick numbers, calls and game names as players say and write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skat_env import Game, MalformedActionError, SkatError
from skat_env.notation import (
    TOURNAMENT_ACTION_NAMES,
    card_names,
    card_symbol,
    parse_action,
    parse_cards,
    parse_contract,
    parse_plays,
    sort_for_display,
    split_calls,
)
from skat_env.notation.contracts import parse_game

SUITS, RANKS = ["Kreuz", "Pik", "Herz", "Karo"], ["7", "8", "9", "Dame", "König", "10", "Ass", "Bube"]
ENGLISH_SUITS = ["clubs", "spades", "hearts", "diamonds"]
ENGLISH_RANKS = ["seven", "eight", "nine", "queen", "king", "ten", "ace", "jack"]
# Either one suit with some ranks, or one rank in some suits.
groups = st.one_of(
    st.tuples(st.lists(st.integers(0, 3), min_size=1, unique=True), st.tuples(st.integers(0, 7))),
    st.tuples(st.tuples(st.integers(0, 3)), st.lists(st.integers(0, 7), min_size=1, unique=True)),
)


def listed(words, conjunction):
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def cards_in(hand):
    return [8 * suit + rank for suits, ranks in hand for suit in suits for rank in ranks]


@given(st.lists(groups, min_size=1, max_size=4), st.sampled_from([("-", "-"), ("-", " "), ("", " ")]))
def test_any_german_hand_with_shared_words(hand, dashes):
    phrases = [
        listed([SUITS[suit] + dashes[0] for suit in suits[:-1]] + [SUITS[suits[-1]]], "und")
        + dashes[1]
        + listed([RANKS[rank] for rank in ranks], "und")
        for suits, ranks in hand
    ]
    assert parse_cards(", ".join(phrases)) == cards_in(hand)


@given(st.lists(groups, min_size=1, max_size=4), st.sampled_from([", ", "; ", "\n"]))
def test_any_english_hand_with_shared_words(hand, separator):
    phrases = [
        f"{listed([ENGLISH_RANKS[rank] for rank in ranks], 'and')} of "
        + listed([ENGLISH_SUITS[suit] for suit in suits], "and")
        for suits, ranks in hand
    ]
    assert parse_cards(separator.join(phrases)) == cards_in(hand)


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("Herz- und Karodame", "HQ DQ"),
        ("Kreuz-, Pik-Bube", "CJ SJ"),
        ("Herz u. Karo Dame", "HQ DQ"),
        ("Herz/Karo-Dame", "HQ DQ"),
        ("Herz – und Karo-Dame", "HQ DQ"),
        ("♥- & ♦-Dame", "HQ DQ"),
        ("die Kreuz- und Pik-Buben, das Herz-Ass und -König", "CJ SJ HA HK"),
        ("the jacks of clubs and spades", "CJ SJ"),
        ("Ass und Zehn in Herz", "HA HT"),
        ("Dame Herz und Karodame", "HQ DQ"),
        ("♣A ♠- ♥7", "CA H7"),
        ("Kreuz: A, Pik: -, Herz: 7, Karo: -", "CA H7"),
        ("H: - D: 87", "D8 D7"),
        ("Herz 7. Karo 8.", "H7 D8"),
        ("(3, 5)", "CQ CT"),
    ],
)
def test_a_phrase(text, cards):
    assert card_names(parse_cards(text)) == cards.split()


@pytest.mark.parametrize(
    "text",
    [
        "Herz- Karo Dame",
        "♣A ♠- und ♥7",
        "Herz- und Karo-Dame, König",
        "Herz und Karo Ass und Zehn",
        "Kreuz - Pik - Bube",
        "CJ, ace and ten of hearts",
        "CJ, 7, 8, 9 of hearts",
        "Rot u. Grün Ober",
        "Herz 7-10",
        "♥7..9",
        "6. ♥A 8 7.",
    ],
)
def test_a_phrase_with_two_meanings_is_refused(text):
    with pytest.raises(SkatError, match="ambiguous"):
        parse_cards(text)


@pytest.mark.parametrize(
    "text",
    [
        "player_0 CJ SJ ♥A",
        "Open hand of x: ♣J Herz: A y: ♦7",
        "1.",
        "Herz, Karo Dame",
        "H- und D-Dame",
        "CJ Herz-",
        "Herz- und CJ",
        "SA 2.",
    ],
)
def test_no_word_is_passed_over(text):
    with pytest.raises(SkatError):
        parse_cards(text)


@given(
    st.lists(st.integers(0, 31), min_size=1, max_size=30, unique=True),
    st.sampled_from(
        ["{}. ", "{}) ", "({}) ", "{}: ", "{}.) ", "#{} ", "Stich {}: ", "Trick {} ", "{}. Stich: "]
    ),
    st.sampled_from([" ", ", ", "\n", " | "]),
    st.sampled_from(
        [
            str,
            card_symbol,
            lambda card: card_names([card])[0],
            lambda card: f"{SUITS[card // 8]} {RANKS[card % 8]}",
            lambda card: f"{RANKS[card % 8]} {SUITS[card // 8]}",
        ]
    ),
)
def test_numbered_tricks(cards, mark, separator, spell):
    tricks = [" ".join(map(spell, cards[start : start + 3])) for start in range(0, len(cards), 3)]
    text = separator.join(mark.format(number) + trick for number, trick in enumerate(tricks, 1))
    assert parse_plays(text) == parse_cards(text) == cards


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2. SA", "trick 2 follows 0 cards, not 3"),
        ("1. SA SK 2. HA", "trick 2 follows 2 cards, not 3"),
        ("1 SA SK S7", "a trick's number"),
        ("1.SA.SK", "a trick's number"),
    ],
)
def test_trick_numbers_must_fit_the_plays(text, cause):
    with pytest.raises(SkatError, match=cause):
        parse_plays(text)


SAID = {
    "hold": ["y", "Ja", "hab ich", "habe ich", "hab’s", "mit", "ich gehe mit", "yes", "ok"],
    "pass": ["p", "passe", "Ich passe", "weg", "bin weg", "nein", "no", "I pass", "hab ich nicht"],
    "18": ["18", "achtzehn", "bid 18", "ich sage 18"],
    "22": ["22", "zwo", "twenty-two"],
}
spoken = st.sampled_from([(call, words) for call, row in SAID.items() for words in row])


@given(st.lists(spoken), st.sampled_from(["", "?", "!", "."]), st.sampled_from([" ", ", ", " - ", "/", "\n"]))
def test_any_calls_in_one_text(said, mark, separator):
    assert split_calls(separator.join(words + mark for _, words in said)) == [call for call, _ in said]


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        *((words, "hold") for words in [*SAID["hold"], "Hold 18.", "18!", "18, ja"]),
        *((f"{words}!", "pass") for words in SAID["pass"]),
    ],
)
def test_an_answer_to_a_bid(text, actions):
    game = Game.deal(0, ruleset="tournament")
    game.apply(*game.actions_for_call("18?"))
    assert [TOURNAMENT_ACTION_NAMES[action] for action in game.actions_for_call(text)] == [actions]


@pytest.mark.parametrize("text", ["", "?", "-18", "18 20", "hold 20", "ja nein", "vielleicht", "18.5"])
def test_what_is_not_one_call_is_refused(text):
    with pytest.raises(MalformedActionError, match="call"):
        Game.deal(0, ruleset="tournament").actions_for_call(text)


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("pickup", "Skat aufnehmen/pick up/Pick up the skat./Ich nehme den Skat auf/take"),
        ("hand", "Hand!/aus der Hand/Handspiel/ohne Skat"),
        ("pass", "p/weg/Passe."),
        ("hold", "y/hab ich"),
        ("clubs", "Kreuzspiel/Kreuz-Spiel/Eichelsolo/Kreuz ist Trumpf/ich spiele Kreuz"),
        ("ouvert", "offen"),
    ],
)
def test_an_action_in_words(name, texts):
    assert {
        TOURNAMENT_ACTION_NAMES[parse_action(each, TOURNAMENT_ACTION_NAMES)] for each in texts.split("/")
    } == {name}


@given(
    st.sampled_from([*zip(SUITS, ENGLISH_SUITS, strict=True), ("Grand", "grand"), ("Null", "null")]),
    st.sampled_from(["", "Hand", "Handspiel", " aus der Hand", " ohne Skat ", " from the hand "]),
    st.sampled_from(["", "ouvert", "offen"]),
    st.sampled_from(["", " ", "-"]),
)
def test_any_game_name(names, hand, ouvert, joint):
    german, contract = names
    is_hand = bool(hand) or (bool(ouvert) and contract != "null")
    text = joint.join([german, hand, ouvert])
    assert parse_game(text) == (contract, is_hand, "ouvert" if ouvert else "plain")


@pytest.mark.parametrize("text", ["Kreuz Pik", "Kreuzbube", "Grand ohne Schneider", "Herz mit 2", "Spiel"])
def test_what_is_no_game_is_refused(text):
    with pytest.raises(SkatError, match="is no game"):
        parse_game(text)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: parse_contract("Nullspiel"),
        lambda: parse_contract("Pik aus der Hand"),
        lambda: parse_action("passe"),
        lambda: parse_action(38),
        lambda: Game.deal(0).actions_for_call(18),
    ],
)
def test_a_refusal_names_the_ruleset(attempt):
    with pytest.raises(SkatError, match="belongs to the ruleset tournament"):
        attempt()


def test_cards_are_sorted_from_any_notation():
    assert card_names(sort_for_display("HK CJ", "Herzspiel")) == ["CJ", "HK"]
