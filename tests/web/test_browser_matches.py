"""Several tabs, resuming a match, and playing a deal again."""

import pytest
from browsing import LONG_NAME, Finger, move, my_turn, plain_text, play_round, scores, start, step, table_of
from layout import check_layout


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    tab.wait_for_selector("#start:enabled")
    return tab


def sight(page):
    my_turn(page)
    return [page.inner_text(part) for part in ("#progress", "#felt", "#hand")]


def resume(page, player, table):
    player.press("#resume")
    page.wait_for_selector(".match")
    count = page.locator(".match").count()
    check_layout(page)
    player.press(f"#resume-{table.id}")
    page.wait_for_selector("#lobby", state="hidden")
    return count


def test_each_tab_keeps_its_match_and_the_lobby_resumes_any_that_is_open(visit, deal, server, way):
    deal(0, declarer=0)
    first = visit(expected_error="404")
    assert not first.is_visible("#resume")
    start(first, LONG_NAME)
    my_turn(first)
    second = another_tab(first)
    deal(1, declarer=1)
    start(second)
    move(first, by=way(first))
    sights = [sight(first), sight(second)]
    tables = [table_of(first, server), table_of(second, server)]
    assert sights[0] != sights[1]
    for page, expected in zip((first, second), sights, strict=True):
        page.reload()
        assert sight(page) == expected

    first.close()
    player = way(second)
    player.press("#open-menu")
    player.press("#menu-new_match")
    second.wait_for_selector("#start:enabled")
    check_layout(second)
    assert (resume(second, player, tables[0]), sight(second)) == (2, sights[0])

    server[1].close(tables[0].id)
    third = another_tab(second)
    assert (resume(third, way(third), tables[1]), sight(third)) == (1, sights[1])


def test_a_visit_to_the_lobby_keeps_no_abandoned_match_alive(visit):
    page = visit()
    start(page)
    my_turn(page)
    asked = []
    page.context.on("request", lambda request: asked.append(request.url))
    assert another_tab(page).is_visible("#resume")
    assert [url for url in asked if "/tables" in url] == []


def fallen_behind(visit, deal):
    deal(0, declarer=0)
    old = visit()
    start(old)
    my_turn(old)
    new = another_tab(old)
    new.tap("#resume")
    new.tap(".match")
    move(new)
    return old


def test_a_late_answer_does_not_take_the_player_out_of_the_lobby(visit, deal):
    old, held = fallen_behind(visit, deal), []
    old.route("**/hint", lambda route: held.append(route))
    for selector in ("#ask-hint", "#open-menu", "#menu-new_match"):
        old.tap(selector)
    held[0].continue_()
    old.wait_for_selector("#table[data-phase=contract]", state="attached")
    old.wait_for_selector("#start:enabled", state="attached")
    assert old.is_visible("#lobby")


def test_a_hint_in_a_tab_that_has_fallen_behind_shows_the_table_as_it_is(visit, deal):
    old = fallen_behind(visit, deal)
    old.tap("#ask-hint")
    old.wait_for_selector("#table[data-phase=contract]")
    assert old.locator(".advised").count() == 0


def test_a_reviewed_deal_is_played_again_outside_the_score(visit, deal, server, way):
    deal(0, leader=0)
    page = visit("ruleset=tournament")
    player = way(page)
    start(page, LONG_NAME)
    dealt, match = sight(page)[-1], table_of(page, server)
    play_round(page, ("pass",))
    before = sight(page), step(page)
    player.press("#review")
    player.press("#replay")
    page.wait_for_selector("#table[data-phase=auction]")
    page.reload()
    assert (sight(page)[-1], plain_text(page, "#progress")) == (dealt, "Round 1 again")

    replay = table_of(page, server)
    play_round(page, ("bid", "hand", "null"))
    check_layout(page)
    assert replay.match.game.outcome.gains[0] != 0
    player.press("#leave-replay")
    page.wait_for_selector("#scores")
    player.again()
    page.keyboard.press("Escape")
    assert ((sight(page), step(page)), scores(page), table_of(page, server)) == (before, [0, 0, 0], match)
    assert len(match.match.rounds) == 1


@pytest.mark.parametrize("language", ["de", "ar"])
def test_the_ways_back_fit_in_the_other_languages(visit, deal, server, language):
    deal(0, leader=0)
    page = visit(f"lang={language}&ruleset=tournament")
    start(page, LONG_NAME)
    play_round(page, ("pass",))
    page.tap("#review")
    page.tap("#replay")
    page.wait_for_selector("#table[data-phase=auction]")
    play_round(
        page,
        ("bid", "hand", "null"),
        lambda page, phase: phase in ("contract", "over") and check_layout(page),
    )
    for selector in ("#open-menu", "#menu-back_to_match", "#open-menu", "#menu-new_match"):
        page.tap(selector)
    page.wait_for_selector("#start:enabled")
    check_layout(page)
    assert resume(page, Finger(page), table_of(page, server)) == 1
