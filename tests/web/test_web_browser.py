"""The page in headless Chromium: a match to 301."""

import re

import pytest
from browsing import (
    DESKTOP,
    LANGUAGES,
    LONG_NAME,
    middle,
    move,
    my_turn,
    plain_text,
    play_round,
    scores,
    start,
    table_of,
    tap,
)
from layout import check_layout

from skat_env.bots.advice import default_bot
from skat_env.records import read_records

expect = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright").expect


def test_a_whole_match_on_a_phone(visit, tmp_path):
    page = visit()
    expect(page.locator("#opponent-1")).to_have_value(default_bot(in_match=True))
    levels = [text.split(" · ")[0] for text in page.locator("#opponent-1 option").all_inner_texts()]
    assert levels[:3] == ["Strong", "Medium", "Easy"]
    page.select_option("#opponent-1", "heuristic")
    page.select_option("#opponent-2", "random")
    page.tap("#start")
    phases = play_round(page)
    while plain_text(page, "#onward") == "Next round":
        move(page)
        phases += play_round(page)
    assert phases.count("play") % 10 == 0
    assert {"discard", "contract"} < set(phases)
    expect(page.locator(".result h2")).to_contain_text("the match")
    assert max(scores(page)) >= 301

    page.tap("#scores")
    with page.expect_download() as download:
        page.tap("#record")
    download.value.save_as(tmp_path / "match.jsonl")
    records = list(read_records(tmp_path / "match.jsonl"))
    assert records[-1].players == ("player", "heuristic", "random")
    assert list(records[-1].game.scores) == scores(page)
    expect(page.locator(".scores tbody tr")).to_have_count(len(records))
    page.tap("#close-sheet")
    page.tap("#onward")
    expect(page.locator("#resume")).to_be_hidden()
    page.tap("#start")
    expect(page.locator("#progress")).to_have_text("Round 1 · to 301")


def test_a_round_in_arabic(visit):
    page = visit(locale="ar-EG")
    assert page.evaluate("[document.documentElement.lang, document.dir]") == ["ar", "rtl"]
    check_layout(page)
    start(page)
    play_round(page, look=check_layout)
    page.tap("#review")
    expect(page.locator("#review-outcome")).to_contain_text("الجولة")
    text = page.inner_text("body")
    assert "المُعلِن" in text
    assert set(re.findall("[A-Za-z]{2,}", text)) == {"heuristic"}


def test_a_round_by_keyboard_in_german(visit, deal):
    deal(0, declarer=0)
    page = visit("lang=de", DESKTOP)
    page.press("#start", "Enter")
    while (phase := my_turn(page)) != "over":
        if phase == "discard":
            for key in ("ArrowRight", "Enter", "ArrowRight", "Enter", "ArrowDown"):
                page.keyboard.press(key)
        else:
            page.keyboard.press("ArrowLeft")
        page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#onward")).to_be_focused()
    page.keyboard.press("l")
    expect(page.get_by_role("dialog", name="Letzter Stich").get_by_role("img")).to_have_count(3)
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    expect(page.get_by_role("dialog", name="Regeln")).to_contain_text("Alleinspieler")


def test_a_refusal_and_a_reload(visit):
    page = visit()
    page.tap("#start")
    while my_turn(page) != "play" or not page.locator(".barred").count():
        move(page)
    before = page.inner_text("#hand"), page.inner_text("#felt")
    tap(page, ".playable")
    tap(page, ".barred")
    expect(page.locator("#prompt")).to_contain_text("you must follow")
    expect(page.locator("#confirm")).to_be_disabled()
    page.reload()
    my_turn(page)
    assert (page.inner_text("#hand"), page.inner_text("#felt")) == before


def test_a_finished_trick_lies_on_the_table_before_it_is_taken(visit):
    page = visit("pace=normal", DESKTOP)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1000"))
    start(page)
    while not page.locator(".trick .winning").count():
        page.evaluate("""() => {
          const find = (selector) => document.querySelector(selector);
          (find("#confirm[aria-disabled=false]") ?? find(".choice[aria-pressed=false]"))?.click();
        }""")
        page.clock.run_for(200)
    page.clock.run_for(800)
    expect(page.locator(".trick .card")).to_have_count(3)
    assert re.search("takes? the trick", page.inner_text("#prompt"))
    page.clock.run_for(900)
    expect(page.locator(".trick .winning")).to_have_count(0)


def test_the_page_recovers_from_a_lost_answer_and_an_expired_table(visit, deal, server):
    deal(0, declarer=1)
    page = visit(expected_error="ERR_FAILED|404")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route(re.compile("/(bot-)?move$"), lose_the_answer, times=1)
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.click("#retry")
    assert my_turn(page) == "play"

    server[1].close(table_of(page, server).id)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("expired")
    expect(page.locator("#start")).to_be_enabled()
    assert not page.is_visible("#resume")


def test_all_languages_have_the_same_texts_and_blanks(visit):
    shapes = visit().evaluate(r"""async () => {
      const { LANGUAGES } = await import("./static/words.js");
      const shape = (words, path) => typeof words === "string"
        ? [`${path} ${(words.match(/\{\w+\}/g) ?? []).sort()}`]
        : Object.entries(words).flatMap(([key, part]) => shape(part, `${path}.${key}`));
      return Object.values(LANGUAGES).map((words) => shape(words, ""));
    }""")
    assert len(shapes) == 3
    assert shapes[0] == shapes[1] == shapes[2]


def nearest_seat(page, selector):
    """Seen from the trick's middle, the seat that lies most nearly in the element's direction."""
    centre = complex(*middle(page, "#centre"))
    way = complex(*middle(page, selector)) - centre
    seats = [complex(*middle(page, f"#seat-{seat}")) - centre for seat in range(3)]
    return max(range(3), key=lambda seat: (way / seats[seat]).real * abs(seats[seat]))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_card_lies_before_its_player_and_a_trick_slides_to_its_winner(visit, deal, language):
    deal(0, declarer=1)
    page = visit(f"lang={language}")
    start(page)
    my_turn(page)
    assert (middle(page, "#seat-1") > middle(page, "#seat-2")) == (language == "ar")
    assert [nearest_seat(page, f".trick .from-{seat}") for seat in (1, 2)] == [1, 2]
    for seat in range(3):
        page.evaluate(
            """(seat) => {
              const trick = document.querySelector(".trick");
              trick.className = `trick leaving to-${seat}`;
              trick.getAnimations().forEach((animation) => animation.finish());
            }""",
            seat,
        )
        assert nearest_seat(page, ".trick") == seat


def test_the_arabic_for_discarding_is_never_the_bare_word_for_pressing(visit):
    texts = visit().evaluate('import("./static/lang/ar.js").then((ar) => JSON.stringify(ar.default))')
    pressing = [text for text in texts.split('"') if "ضغط" in text]
    assert len(pressing) >= 5
    assert [text for text in pressing if "جانبًا" not in text] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_winner_with_the_lower_score_got_there_first(visit, deal, server, language):
    deal(8, declarer=0, target=20)
    page = visit(f"lang={language}")
    start(page, LONG_NAME)
    play_round(page, look=check_layout)
    (winner,) = table_of(page, server).match.winners
    assert scores(page)[winner] < max(scores(page))
    assert re.search(
        plain_text(page, f"#seat-{winner} .name") + ".* 20", plain_text(page, "#got-there-first")
    )
    page.tap("#scores")
    check_layout(page)
