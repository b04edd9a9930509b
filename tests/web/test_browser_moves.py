"""The page makes no move that the player did not mean."""

import pytest
from browsing import (
    DESKTOP,
    LONG_NAME,
    PHONE,
    SIDEWAYS,
    Finger,
    Keys,
    Obliging,
    move,
    my_turn,
    plain_text,
    start,
    step,
    table_of,
    tap,
)
from layout import check_layout


def at_a_list(visit, deal, device=PHONE):
    deal(0, leader=0)
    page = visit("ruleset=tournament", device)
    start(page, LONG_NAME)
    assert my_turn(page) == "auction"
    return page


def chosen(page):
    return page.locator(".choice[aria-pressed=true]").count()


@pytest.mark.parametrize(("way", "device"), [(Finger, PHONE), (Finger, SIDEWAYS), (Keys, DESKTOP)])
def test_a_press_that_is_repeated_once_the_next_decision_is_there_does_nothing(
    visit, deal, monkeypatch, way, device
):
    monkeypatch.setattr(Obliging, "limits", [(0, 20)])
    page, phases = at_a_list(visit, deal, device), []
    player = way(page)
    while "over" not in phases:
        phases.append(my_turn(page))
        move(page, ("hold", "pickup", "clubs"), player)
        before = my_turn(page), step(page)
        player.again()
        player.again()
        assert (my_turn(page), step(page), chosen(page), page.is_visible("#sheet")) == (*before, 0, False)
    assert phases == ["auction", "auction", "pickup", "discard", "contract", *["play"] * 10, "over"]


def test_pressing_a_choice_again_and_again_makes_no_move(visit, deal):
    page = at_a_list(visit, deal)
    for selector in ("#choose-bid", "#choose-pickup", "#hand .card", ".option", "#hand .playable"):
        before = my_turn(page), step(page)
        for _ in range(3):
            tap(page, selector)
        assert (my_turn(page), step(page), chosen(page)) == (*before, 1)
        move(page, ("bid",))


def test_a_stray_or_held_enter_makes_no_call(visit, deal):
    deal(0, leader=0)
    page = visit("ruleset=tournament", DESKTOP)
    for seat in (1, 2):
        page.select_option(f"#opponent-{seat}", LONG_NAME)
    page.press("#start", "Enter")
    before = my_turn(page), step(page)
    for key in ("Enter", "Enter", "Space", "Space"):
        page.keyboard.press(key)
    assert (my_turn(page), step(page), chosen(page)) == (*before, 0)
    page.focus("#choose-pass")
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert (my_turn(page), step(page), chosen(page)) == (*before, 1)
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert my_turn(page) == "pickup"


def test_a_second_press_that_falls_through_a_sheet_confirms_nothing(visit, deal):
    page = at_a_list(visit, deal, DESKTOP)
    before = step(page)
    tap(page, "#choose-pass")
    tap(page, "#open-rules")
    page.keyboard.press("Escape")
    page.wait_for_selector("#confirm[aria-disabled=true]")
    tap(page, "#confirm")
    assert (my_turn(page), step(page)) == ("auction", before)


def test_the_player_can_go_back_to_the_skat_until_a_hand_game_is_named(visit, deal, server, way):
    page = at_a_list(visit, deal)
    player, game = way(page), table_of(page, server).match.game
    move(page, ("bid",))
    move(page, ("hand",), player)
    player.again()
    player.press("#choose-clubs")
    assert (my_turn(page), plain_text(page, "#contract .game"), game.phase) == ("contract", "Hand", "pickup")
    check_layout(page)
    player.press("#back")
    player.again()
    assert (my_turn(page), chosen(page), game.phase) == ("pickup", 0, "pickup")
    move(page, ("hand",), player)
    move(page, ("grand",), player)
    assert (my_turn(page), game.is_hand, game.contract) == ("announcement", True, "grand")
    assert not page.is_visible("#back")


def test_a_card_shows_that_it_is_chosen_whether_or_not_it_is_advised(visit, deal, way):
    deal(0, declarer=0)
    page = visit()
    player = way(page)
    start(page)
    my_turn(page)
    player.press("#ask-hint")
    page.wait_for_selector("#hand .advised")
    assert (my_turn(page), chosen(page)) == ("discard", 0)
    cards = ("#hand .advised", "#hand .card:not(.advised)")

    def looks():
        script = "(card) => ['boxShadow', 'translate'].map((name) => getComputedStyle(card)[name]).join()"
        assert page.locator("#hand .advised .badge:visible").count() == 2
        return {page.locator(card).first.evaluate(script) for card in cards}

    before = looks()
    for card in cards:
        player.press(card)
    assert (len(before), len(looks()), len(before | looks())) == (1, 1, 2)
