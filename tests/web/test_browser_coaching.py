"""Hints and reviews on the page."""

import re

import pytest
from browsing import (
    LANGUAGES,
    LONG_NAME,
    Finger,
    Keys,
    move,
    my_turn,
    plain_text,
    play_round,
    start,
    table_of,
    tap,
)
from layout import check_layout

from skat_env.analysis import analyze
from skat_env.notation import card_names
from skat_env.records import first_position


def cards_shown(page, selector):
    return page.locator(f"{selector} .card").count()


def ask_for_hint(page, press=None):
    my_turn(page)
    with page.expect_response(re.compile("/hint")) as answer:
        press("#ask-hint") if press else tap(page, "#ask-hint")
    my_turn(page)
    check_layout(page)
    return answer.value.json()


def numbers(page, selector):
    """The first number in each element."""
    texts = page.locator(selector).all_text_contents()
    return [int(re.search(r"-?\d+", text.replace("−", "-"))[0]) for text in texts]


def roughly(value, error):
    step = 10 if error > 5 else 5 if error > 2 else 1
    return int(step * ((value / step + 0.5) // 1))


def chance(estimate):
    return roughly(100 * estimate["win_chance"], 100 * estimate["win_error"])


def points(moves):
    return [roughly(move["points"], move["points_error"]) for move in moves]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_hint_in_each_phase_shows_no_more_digits_than_its_noise_allows(visit, deal, language):
    deal(0, leader=0)
    page = visit(f"lang={language}&ruleset=tournament")
    start(page, LONG_NAME)
    hint = ask_for_hint(page)
    assert page.get_attribute(".advised", "id") == f"choose-{hint['actions'][0]}"
    assert f"{chance(hint['outlook'])}%" in plain_text(page, "#prompt small")
    move(page, ("bid",))
    for selector, shown in ((".option", 2), (".pair", 3), (".option", 6), ("#hand", 10)):
        moves = ask_for_hint(page)["moves"]
        assert sorted(numbers(page, f"{selector} .expected")) == sorted(points(moves[:shown]))
        assert f"{chance(moves[0])}%" in plain_text(page, "#prompt")
        if selector == ".pair":
            tap(page, "#pair-1")
            assert all(
                page.is_visible(f"#card-{card}[aria-pressed=true]") for card in moves[1]["actions"][:2]
            )
            tap(page, "#ask-hint")
            assert numbers(page, ".estimates .points") == points(moves)
            assert numbers(page, ".estimates .chance") == [*map(chance, moves)]
            check_layout(page)
            tap(page, "#close-sheet")
            page.wait_for_selector("#confirm[aria-disabled=true]")
        move(page, ("pickup", "grand"))


def test_a_hint_names_the_game_of_a_hand_and_shows_where_the_unseen_cards_lie(visit, deal, way):
    hand = "C7 C8 C9 S7 S8 H7 H8 H9 D7 D8"
    others = [card for card in card_names(range(32)) if card not in hand]
    deal(0, leader=2, deals=[{"hands": [hand, others[:10], others[10:20]]}])
    page = visit("ruleset=tournament")
    player = way(page)
    start(page)
    hint = ask_for_hint(page, player.press)
    outlook = hint["outlook"]
    assert (page.get_attribute(".advised", "id"), 23 <= outlook["limit"] <= 59) == ("choose-bid", True)
    said = f"A hand for Null, up to {outlook['limit']}. It wins about {chance(outlook)}%."
    assert plain_text(page, "#prompt small") == said
    player.again()
    assert cards_shown(page, ".belief") == 22
    check_layout(page)
    jacks = page.locator(".belief").first
    assert jacks.get_by_role("img").first.get_attribute("aria-label") == "Jack of Clubs"
    shown = [int(text) for text in jacks.locator("tbody td:nth-child(2)").all_text_contents()]
    belief = hint["belief"][card_names(range(32)).index("CJ")]
    assert shown == pytest.approx([100 * share for share in belief], abs=5)


@pytest.mark.parametrize(("language", "way"), [("en", Keys), ("de", Finger), ("ar", Finger)])
def test_a_review_judges_the_calls_and_the_game_and_a_seat_keeps_its_name(visit, deal, language, way):
    deal(0, leader=0)
    page = visit(f"lang={language}&ruleset=tournament")
    start(page, LONG_NAME)
    outlook = ask_for_hint(page, press := way(page).press)["outlook"]
    me, *others = names = [plain_text(page, f"#seat-{seat} .name") for seat in range(3)]
    assert len(set(names)) == 3
    assert page.locator("#centre .calls dt").all_text_contents() == [*others, me]
    play_round(page, ("bid", "hand", "grand", "ouvert"))
    press("#scores")
    assert page.locator(".scores thead th").all_text_contents()[1:] == names
    press(".scores tbody button")
    page.wait_for_selector("#replay")
    check_layout(page)
    assert page.locator(".verdict .calls dt").all_text_contents() == [*others, me]
    assert {text.split(" · ")[1] for text in page.locator(".line strong").all_text_contents()} <= {*names}
    assert LONG_NAME not in page.inner_text("#sheet")
    assert f"{chance(outlook)}%" in plain_text(page, ".verdict > p")
    assert (page.locator(".verdict").count(), cards_shown(page, ".verdict .held")) == (4, 40)
    assert page.locator(".verdict.grave").count() > 0


def test_a_review_names_a_jump_that_a_client_of_the_api_made(visit, deal, server):
    deal(0, leader=2)
    page = visit("ruleset=tournament")
    start(page, LONG_NAME)
    my_turn(page)
    table = table_of(page, server)
    for action in ("jump", "jump", "bid"):
        table.move(table.state().step, [action])
    page.reload()
    play_round(page, ("hand", "null"))
    tap(page, "#review")
    assert page.locator(".verdict tbody tr").first.locator(".word").inner_text().startswith("Jump past")


def reviewed(visit, deal, server, seed, declarer, way=Finger):
    deal(seed, declarer=declarer)
    page = visit()
    start(page)
    play_round(page)
    way(page).press("#review")
    page.wait_for_selector("#sheet-body > #turning-point:first-child")
    check_layout(page)
    return page, analyze(table_of(page, server).match.rounds[0])


@pytest.mark.parametrize(("seed", "whose", "way"), [(3, "your move", Finger), (7, "Bot B", Keys)])
def test_a_review_opens_with_the_turning_point_and_its_position(visit, deal, server, seed, whose, way):
    page, analysis = reviewed(visit, deal, server, seed, 1, way)
    point, position = analysis.turning_point, first_position(analysis.game)
    for action in analysis.game.actions[: point.index]:
        position.apply(action)
    assert whose in plain_text(page, "#turning-point h3")
    assert f"Trick {point.trick} " in plain_text(page, "#turning-point .line")
    assert cards_shown(page, "#turning-point .held") == len(position.hands[point.seat])
    assert plain_text(page, "#turning-point .game").lower() == f" {position.contract} · declarer: bot a"
    lying = page.locator("#turning-point .on_table .parts > *").all_text_contents()
    seats = position.tricks[-1].seats if position.current_trick else ()
    assert [re.search("You|Bot A|Bot B", text)[0] for text in lying] == [
        ("You", "Bot A", "Bot B")[s] for s in seats
    ]
    assert "have known" in plain_text(page, "#foresight")


def test_a_review_says_that_there_was_no_turning_point(visit, deal, server):
    page, analysis = reviewed(visit, deal, server, 2, 1)
    assert analysis.turning_point is None
    assert "no turning point" in plain_text(page, "#turning-point")


def test_better_discards_are_a_pair_with_its_contract(visit, deal, server):
    page, analysis = reviewed(visit, deal, server, 10, 0)
    assert analysis.turning_point.index < 2
    for row in (1, 2):
        assert cards_shown(page, f"#turning-point tbody tr:nth-child({row})") == 2
        assert page.locator(f"#turning-point tbody tr:nth-child({row}) .emblem").count() == 1
    assert page.locator(".mistake", has_text="Discards").count() == 1
