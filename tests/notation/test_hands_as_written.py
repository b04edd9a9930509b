"""Hands as people, books and programs write them."""

import re
from itertools import groupby
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import skat_env
from skat_env import MalformedActionError, SkatError
from skat_env.notation import (
    CONTRACT_NAMES,
    RANK_LETTERS,
    TOURNAMENT_ACTION_NAMES,
    card_names,
    parse_action,
    parse_card,
    parse_cards,
    parse_contract,
    split_moves,
)

LANGUAGES = sorted((Path(skat_env.__file__).parent / "web/static/lang").glob("*.js"))
SUIT_STYLES = ["♣ ♠ ♥ ♦", "♧ ♤ ♡ ♢", "Kreuz Pik Herz Karo", "Kr Pi He Ka", "KREUZ: PIK: HERZ: KARO:"]
RANK_STYLES = ["7 8 9 Q K 10 A J", "7 8 9 D K 10 A B", "Sieben Acht Neun Dame König Zehn As Bube"]
hands = st.lists(st.integers(0, 31), min_size=1, max_size=12, unique=True)


@pytest.mark.parametrize(
    ("card", "spellings"),
    [
        ("CJ", "Kreuz Bube/Kreuz-Bube/kreuzbube/Kr B/KrB/Kr. B/♣B/B♣/♣ B/Eichel Unter/Jack of Clubs/🃛"),
        ("HQ", "Herz-Dame/♥D/D♥/D ♥/♥\ufe0f D/HD/H D/Herz D/Rot Ober/Dame Herz/Herz – Dame"),
        ("DQ", "♦D/Karo Dame/Ka D/KaD/Schellen-Ober/queen of diamonds/QD/q d"),
        ("SA", "Pik As/Pik-Ass/Pik Aß/PikAs/Grün Daus/As/PA/♠ A"),
        ("SK", "Pik König/Pik Ko\u0308nig/PIK KOENIG/PiK/Pi K"),
        ("DK", "KD/kd/Karo K/K D/D K"),
        ("HT", "10 h/h 10/Herz 10/Herz10/Herz Zehn/\u2068♥10\u2069"),
    ],
)
def test_one_card(card, spellings):
    for text in spellings.split("/"):
        assert card_names([parse_card(text), parse_action(text), *parse_cards(text)]) == [card] * 3, text


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("♠J ♥A 10 9 8 7 ♣A", "SJ HA HT H9 H8 H7 CA"),
        ("HA 10 9 sk q", "HA HT H9 SK SQ"),
        ("A♥ 10 9 ♠K", "HA HT H9 SK"),
        ("Hand: ♣J ♠J | ♥A ♥10 | ♦7", "CJ SJ HA HT D7"),
        ("♣ AK109  ♠ –  ♥ KD  ♦ D9", "CA CK CT C9 HK HQ DQ D9"),
        ("♣B♠B♥A10D♦—", "CJ SJ HA HT HQ"),
        ("♥A-10-K; ♠7", "HA HT HK S7"),
        ("S: AK H: - D: T87 C: J", "SA SK DT D8 D7 CJ"),
        ("C J H A K D 9 8", "CJ HA HK D9 D8"),
        ("10 h 9 d", "HT D9"),
        ("♥A D9 KD AS", "HA D9 DK SA"),
        ("Kreuz-Bube, Herz: 10, As, Dame; Karo 7", "CJ HT HA HQ D7"),
        ("Ace of Spades, Ten of Hearts, Kreuz Bube", "SA HT CJ"),
        ("CJ.SJ|H7.H8", "CJ SJ H7 H8"),
        ("['CJ', 'HT']", "CJ HT"),
        ("7 8 9 10 31", "CJ S7 S8 S9 DJ"),
        ("(7, 10)", "CJ S9"),
        ("CJ 3 25", "CJ CQ D8"),
    ],
)
def test_a_hand(text, cards):
    assert card_names(parse_cards(text)) == cards.split()


@given(hands, st.sampled_from(SUIT_STYLES), st.sampled_from(RANK_STYLES), st.sampled_from([" ", ", ", "-"]))
def test_any_hand_written_suit_by_suit(hand, suits, ranks, gap):
    rows = [
        f"{suits.split()[suit]} {gap.join(ranks.split()[card % 8] for card in cards)}"
        for suit, cards in groupby(hand, lambda card: card // 8)
    ]
    text = "\n".join(rows)
    if "As" in text and suits[0] in "♣♧":  # Among symbols, that could be the ace of spades.
        text = text.replace("As", "Ass")
    assume(not re.search(r" (7-9|7-10|8-10)$", text, re.MULTILINE))  # That could be a range.
    assert parse_cards(text) == hand


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda path: path.stem)
def test_what_the_browser_table_shows(language):
    def words(key):
        table = re.search(rf"\b{key}: {{(.*?)}}", language.read_text("utf-8"), re.DOTALL)[1]
        return dict(re.findall(r'(\w+): "(.*?)"', table))

    ranks, indices, groups = words("ranks"), words("indices"), words("groups")
    template = re.search(r'\bcard: "(.*?)"', language.read_text("utf-8"))[1]
    named = [template.format(rank=ranks[r], suit=groups[s]) for s in CONTRACT_NAMES[:4] for r in RANK_LETTERS]
    corners = [f"{indices.get(rank, rank)} {suit}" for suit in "♣♠♥♦" for rank in RANK_LETTERS]
    for cards in (named, corners):
        assert parse_cards(cards) == parse_cards(" ".join(cards)) == list(range(32))
    assert [parse_contract(groups[name]) for name in CONTRACT_NAMES] == list(range(5))
    assert parse_action(f"{groups['hearts']} ♥") == parse_action("hearts")


def test_what_openspiel_prints():
    state = pytest.importorskip("pyspiel").load_game("skat").new_initial_state()
    for card in range(32):
        state.apply_action(card)
    rows = [row for row in str(state).splitlines() if re.match(r"Player \d:|Skat:", row)]
    ids = {state.action_to_string(0, card): card for card in range(32)}
    printed = [[ids[name] for name in card_names(parse_cards(row))] for row in rows]
    assert sorted(card for row in printed for card in row) == list(range(32))
    assert printed == [sorted(row) for row in printed], "OpenSpiel prints a hand in the order of its ids"


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("KB", "♣J or ♦J"),
        ("K Bube", "♣J or ♦J"),
        ("KA", "♣A or ♦A"),
        ("HA K10", "♣10 or ♦10"),
        ("PB KD", "♦K or ♣Q or ♦Q"),
        ("♣B ♥10 As", "♠A or ♥A"),
        ("Eichel D", "♣Q or ♣A"),
        ("HA 10 D 9", "♥Q or diamonds"),
        ("h8 d", "♥Q or diamonds"),
        ("A♥ 10 9♠", "♥10 or ♠10"),
        ("CJ 10 h", "♣10 or ♥10"),
        ("10 9♥", "♥10 or a card id"),
        ("♥A 10 6", "♥10 or a card id"),
    ],
)
def test_two_meanings_are_named(text, meanings):
    with pytest.raises(SkatError, match=f"ambiguous: it could mean {meanings}"):
        parse_cards(text)
    with pytest.raises(MalformedActionError):
        parse_action(text)


@pytest.mark.parametrize("text", ["-1", "7-9", "A K", "♥", "♥ A ♠", "CJ ??", "pass", "SD", "♥A 100", "of ♥"])
def test_what_is_no_hand_is_refused(text):
    with pytest.raises(SkatError, match="card"):
        parse_cards(text)


@given(
    st.lists(st.sampled_from([*"♥♠HDKA73-x", "Ka", "Rot", "As", "10", "of", "KD", "9♥", "CJ"]), max_size=6)
)
def test_any_words_are_read_or_refused_with_our_error(words):
    try:
        cards = parse_cards(" ".join(words))
    except SkatError:
        return
    assert set(cards) <= set(range(32))


def test_german_contracts():
    assert [parse_contract(name) for name in ("Kreuz", "pik", "HERZ", "Karo", "Grün")] == [0, 1, 2, 3, 1]
    with pytest.raises(SkatError, match="Kreuz or Karo"):
        parse_contract("k")
    assert TOURNAMENT_ACTION_NAMES[parse_action("p", TOURNAMENT_ACTION_NAMES)] == "pass"


@pytest.mark.parametrize(
    ("line", "moves"),
    [
        ("10 h", "HT"),
        ("Kreuz Bube, Pik 7, Herz", "CJ S7 Herz"),
        ("♥A 10 grand", "HA HT grand"),
        ("h7 h8 d", "H7 H8 d"),
        ("♥7 ♥8 d", "H7 H8 d"),
        ("♥A D", "HA HQ"),
        ("10 d", "DT"),
        ("h7 h8 h", "H7 H8 h"),
        ("Herz hand schneider", "Herz hand schneider"),
        ("", ""),
    ],
)
def test_a_typed_line(line, moves):
    assert split_moves(line) == moves.split()


@pytest.mark.parametrize(
    "text",
    [
        "Kreuz-Bube, Herz-Ass und Herz-10",
        "the jack of clubs, HA and HT",
        "Vorhand: ♣B ♥A Z",
        "Kreuz Junge, Herz A Z",
        "Open hand of ppo-1: ♣J | ♥A ♥10",
        "  seat 0 (a (b))  CJ HA HT",
        "  seat 2  CJ HA HT",
        "  skat    CJ HA HT",
    ],
)
def test_a_hand_with_the_words_around_it(text):
    assert card_names(parse_cards(text)) == ["CJ", "HA", "HT"]


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_the_rows_of_the_text_render(ruleset):
    env = skat_env.env(render_mode="ansi", ruleset=ruleset)
    env.reset(seed=1)
    rows = env.render().splitlines()[2:5]
    assert [parse_cards(row) for row in rows] == [parse_cards(row.rpartition("  ")[2]) for row in rows]
    assert len({card for row in rows for card in parse_cards(row)}) >= 30


@pytest.mark.parametrize("text", ["♥A K 6", "♥ A 1 0", "Herz A 2"])
def test_a_slip_among_bare_ranks_is_no_card_id(text):
    with pytest.raises(SkatError, match="no rank in Skat"):
        parse_cards(text)
