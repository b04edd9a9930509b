"""The page in headless Chromium: a tournament list."""

import pytest
from browsing import (
    LANGUAGES,
    LONG_NAME,
    Obliging,
    move,
    my_turn,
    plain_text,
    play_round,
    scores,
    start,
)
from layout import check_layout

from skat_env.analysis.declarations import value_text
from skat_env.bots.advice import default_bot
from skat_env.game.rulesets import TOURNAMENT
from skat_env.records import read_records

WISHES = [
    ("bid", "pickup", "clubs"),
    ("bid", "hand", "grand", "schneider"),
    ("bid", "pickup", "null", "plain"),
    ("pass",),
    ("pass",),
    ("bid", "hold", "pickup", "diamonds"),
]


def offered(page):
    return [button.get_attribute("id").split("-")[1] for button in page.locator(".option").all()]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_list_on_a_phone(visit, deal, tmp_path, language):
    deal(0, leader=0)
    page, options, results = visit(f"lang={language}"), {}, []
    page.tap("#ruleset-tournament")
    assert page.input_value("#opponent-1") == default_bot(TOURNAMENT, in_match=True)
    assert page.locator("#lengths button").count() == 3
    check_layout(page)
    start(page, LONG_NAME)

    def look(page, phase):
        if number in (0, 5) or phase in ("announcement", "over") or (number, phase) == (4, "play"):
            check_layout(page, phase)
        options[number, phase] = offered(page)
        if (language, number) == ("en", 0):
            assert ("Forehand" in plain_text(page, "#seat-0")) == (phase not in ("play", "over"))
        assert page.locator("#open-hand .card").count() in (
            (9, 10) if (number, phase) == (4, "play") else (0,)
        )
        if (number, phase) == (5, "pickup"):
            assert page.locator(".calls dd span").count() > 60

    for number, wishes in enumerate(WISHES):
        if number:
            move(page)
        play_round(page, wishes, look)
        results.append(plain_text(page, ".result"))
    assert options[0, "auction"] == ["pass", "bid"]
    assert (0, "announcement") not in options
    assert options[1, "announcement"] == ["plain", "schneider", "schwarz", "ouvert"]
    assert options[2, "announcement"] == ["plain", "ouvert"]
    assert ("null" in options[2, "contract"], "null" in options[5, "contract"]) == (True, False)

    for sheet in ("#open-menu", "#open-rules", "#open-last-trick"):
        page.tap(sheet)
        check_layout(page, sheet)
        page.tap("#close-sheet")
    page.tap("#scores")
    check_layout(page)
    with page.expect_download() as download:
        page.tap("#record")
    download.value.save_as(tmp_path / "list.jsonl")
    games = [record.game for record in read_records(tmp_path / "list.jsonl", ruleset="tournament")]
    assert [(game.declarer, game.contract, game.is_hand) for game in games] == [
        (0, "clubs", False),
        (0, "grand", True),
        (0, "null", False),
        (None, None, False),
        (1, "null", False),
        (0, "diamonds", False),
    ]
    assert list(games[-1].scores) == scores(page)
    assert page.locator(".scores tbody tr").count() == 6
    if language == "en":
        for number in (0, 1, 5):
            assert value_text(games[number].outcome).partition(", lost")[0] in results[number]
        assert games[5].outcome.is_overbid
        assert ("Less than announced" in results[1]) != games[1].outcome.declarer_won
        assert "fixed value of 23" in results[2]
        assert "All three pass" in results[3]

    page.locator(".scores tbody button").nth(3).tap()
    page.wait_for_selector("#replay")
    assert page.locator(".verdict").count() == 1
    check_layout(page)


def test_the_rules_and_a_reload_belong_to_the_list(visit, deal):
    deal(0, leader=2)
    page = visit("ruleset=tournament&deals=12")
    start(page)
    assert my_turn(page) == "auction"
    page.reload()
    my_turn(page)
    assert plain_text(page, "#progress") == "Deal 1 of 12"
    page.tap("#open-rules")
    assert "The auction" in plain_text(page, "#sheet-body")


def test_null_says_so_when_the_bid_allows_only_ouvert(visit, deal, monkeypatch):
    deal(0, leader=0)
    monkeypatch.setattr(Obliging, "limits", [(0, 24)])
    page = visit("ruleset=tournament&lang=de")
    start(page, LONG_NAME)
    while my_turn(page) != "contract":
        move(page, ("hold", "pickup"))
    assert plain_text(page, "#choose-null") == "Null Ouvert"
    check_layout(page)
    move(page, ("null",))
    assert (my_turn(page), plain_text(page, "#contract .game")) == ("play", "Null Ouvert")
