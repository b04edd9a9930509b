"""Hints and reviews on the page."""

import pytest
from browsing import LANGUAGES, move, my_turn, plain_text, play_round, start, tap
from layout import check_layout

from skat_env.analysis import analyze
from skat_env.records import first_position


def cards_shown(page, selector):
    return page.locator(f"{selector} .card").count()


def table_of(page, server):
    return server[1].find(page.evaluate("localStorage['skat.table']"))


def ask_for_hint(page):
    with page.expect_response("**/hint") as answer:
        tap(page, "#ask-hint")
    my_turn(page)
    check_layout(page)
    return answer.value.json()["moves"]


def numbers(page, selector):
    tags = page.locator(f"{selector} .expected").all_text_contents()
    return sorted((int(tag.split("\u2066")[1].strip("\u2069")) for tag in tags), reverse=True)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_hint_gives_each_whole_move_its_expected_points_and_says_so(visit, deal, language):
    deal(0, declarer=0)
    page = visit(f"lang={language}")
    start(page)
    for selector, shown in ((".pair", 3), (".bid", 5), ("#hand", 10)):
        my_turn(page)
        moves = ask_for_hint(page)
        assert numbers(page, selector) == [int(each["points"] + 0.5) for each in moves[:shown]]
        assert len(numbers(page, selector)) == shown
        assert f"{int(100 * moves[0]['win_chance'] + 0.5)}%" in plain_text(page, "#prompt")
        assert {"en": "expected", "de": "erwartet", "ar": "المتوقعة"}[language] in plain_text(page, "#prompt")
        if selector == ".pair":
            assert (cards_shown(page, "#pair-1"), page.locator("#pair-1 .emblem").count()) == (2, 1)
            tap(page, "#pair-1")
            assert all(
                page.is_visible(f"#card-{card}[aria-pressed=true]") for card in moves[1]["actions"][:2]
            )
        move(page)


def reviewed(visit, deal, server, seed, declarer):
    deal(seed, declarer=declarer)
    page = visit()
    start(page)
    play_round(page)
    page.tap("#review")
    page.wait_for_selector("#sheet-body > #turning-point:first-child")
    check_layout(page)
    return page, analyze(table_of(page, server).match.rounds[0])


@pytest.mark.parametrize(("seed", "declarer", "whose"), [(3, 1, "your move"), (7, 1, "heuristic 2")])
def test_a_review_opens_with_the_turning_point_and_the_hand(visit, deal, server, seed, declarer, whose):
    page, analysis = reviewed(visit, deal, server, seed, declarer)
    point, position = analysis.turning_point, first_position(analysis.game)
    for action in analysis.game.actions[: point.index]:
        position.apply(action)
    assert whose in plain_text(page, "#turning-point h3")
    assert f"Trick {point.trick} " in plain_text(page, "#turning-point .line")
    assert cards_shown(page, "#turning-point .held") == len(position.hands[point.seat])
    assert "have known" in plain_text(page, "#foresight")


def test_a_review_says_that_there_was_no_turning_point(visit, deal, server):
    page, analysis = reviewed(visit, deal, server, 2, 1)
    assert analysis.turning_point is None
    assert "no turning point" in plain_text(page, "#turning-point")


def test_better_discards_are_a_pair_with_its_contract(visit, deal, server):
    page, analysis = reviewed(visit, deal, server, 10, 0)
    assert analysis.turning_point.index < 2
    for part in (".chosen", ".better"):
        assert cards_shown(page, f"#turning-point {part}") == 2
        assert page.locator(f"#turning-point {part} .emblem").count() == 1
    assert page.locator(".mistake", has_text="Discards").count() == 1
