"""The page in headless Chromium, against a real `skat serve`."""

import re
import subprocess
import sys

import pytest
from ensure_browser import find_browser, why_missing

from skat_env.records import read_records

sync_api = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
expect = sync_api.expect

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)

# Faults on a phone: sideways scrolling, and controls that are small, cut off or covered.
LAYOUT_FAULTS = """() => {
  const faults = document.documentElement.scrollWidth > 360 ? ["the page is too wide"] : [];
  for (const control of document.querySelectorAll("main:not([hidden]) button, .bar button")) {
    const { x, y, width, height } = control.getBoundingClientRect();
    const isOnTop = control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    const fits = x >= 0 && x + width <= 360 && y + height <= 640 && control.scrollWidth <= width + 2;
    if (width && !(isOnTop && fits && Math.min(width, height) >= 43.9)) faults.push(control.id);
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def browser():
    if (path := find_browser()) is None:
        pytest.skip(why_missing())
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    options = [
        "--port",
        "0",
        "--seed",
        "1",
        "--bot",
        "heuristic",
        "--bot",
        "random",
        "--search-seconds",
        "100",
    ]
    command = [sys.executable, "-m", "skat_env", "serve", *options]
    folder = tmp_path_factory.mktemp("elsewhere")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture
def visit(browser, address):
    """Opens the page. Afterwards there may be no console error, and no request to another server."""
    contexts, errors, requests = [], [], []

    def open_page(query="", device=PHONE, expected_error="(?!)", **options):
        def note(message):
            if message.type in ("error", "warning") and not re.search(expected_error, message.text):
                errors.append(message.text)

        contexts.append(browser.new_context(**device, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{address}?{query}" + ("" if "pace" in query else "&pace=instant"))
        expect(page.locator("#start")).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
    assert [url for url in requests if not url.startswith(address)] == []


def my_turn(page):
    """Wait until the page waits for the player, and return the phase."""
    script = """() => {
      const table = document.querySelector("#table[data-waiting=player]:not([hidden])");
      return table?.dataset.phase;
    }"""
    return page.wait_for_function(script, polling=10).json_value()


def tap(page, selector, place=0):
    """A touch at the element's middle, without Playwright's wait for animations."""
    box = page.locator(selector).nth(place).bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def play_round(page):
    phases = []
    while (phase := my_turn(page)) != "over":
        if phase not in phases:
            assert page.evaluate(LAYOUT_FAULTS) == [], phase
        phases.append(phase)
        step = page.get_attribute("#table", "data-step")
        if phase == "discard":
            assert page.is_disabled("#discard")
            for place in (0, 10, 11):
                tap(page, "#hand .card", place)
            expect(page.locator("#hand [aria-pressed=true]")).to_have_count(2)
        tap(page, {"discard": "#discard", "contract": ".bid", "play": "#hand .playable"}[phase])
        page.wait_for_selector(f"#table:not([data-step='{step}'])")
    assert phases.count("play") == 10
    assert page.evaluate(LAYOUT_FAULTS) == []
    expect(page.locator(".result .card")).to_have_count(2)
    return phases


def scores(page):
    return [int(re.search(r"\d+", page.text_content(f"#seat-{seat} .score"))[0]) for seat in range(3)]


def test_a_whole_match_on_a_phone(visit, tmp_path):
    page = visit()
    page.select_option("#opponent-2", "random")
    page.tap("#start")
    phases = play_round(page)
    while page.is_visible("#next-round"):
        page.tap("#next-round")
        page.wait_for_selector("#table:not([data-phase=over])")
        phases += play_round(page)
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
    page.tap("#again")
    page.tap("#start")
    expect(page.locator("#progress")).to_have_text("Round 1 · to 301")


def test_a_round_in_arabic(visit):
    page = visit(locale="ar-EG")
    assert page.evaluate("[document.documentElement.lang, document.dir]") == ["ar", "rtl"]
    page.tap("#start")
    play_round(page)
    page.tap("#review")
    expect(page.locator("#review-outcome")).to_contain_text("الجولة")
    text = page.inner_text("body")
    assert "المُعلِن" in text
    assert set(re.findall("[A-Za-z]{2,}", text)) == {"heuristic"}


def test_a_round_by_keyboard_in_german(visit):
    page = visit("lang=de", DESKTOP)
    page.press("#start", "Enter")
    while (phase := my_turn(page)) != "over":
        if phase == "discard":
            for key in ("Enter", "ArrowRight", "Enter"):
                page.keyboard.press(key)
        else:
            page.keyboard.press("ArrowLeft")
        page.keyboard.press("Enter")
    expect(page.locator("#next-round")).to_be_focused()
    page.keyboard.press("l")
    expect(page.get_by_role("dialog", name="Letzter Stich").get_by_role("img")).to_have_count(3)
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    expect(page.get_by_role("dialog", name="Regeln")).to_contain_text("Alleinspieler")


def test_hints_refusals_and_a_reload(visit):
    page = visit()
    page.tap("#start")
    while (phase := my_turn(page)) != "play" or not page.locator(".barred").count():
        if phase != "over":
            page.click("#ask-hint")
            my_turn(page)
            expect(page.locator("#prompt")).to_contain_text("suggests")
            expect(page.locator(".advised .share").first).to_contain_text("%")
        page.click({"discard": "#discard", "over": "#next-round"}.get(phase, ".advised"))
    before = page.inner_text("#hand"), page.inner_text("#felt")
    tap(page, ".barred")
    expect(page.locator("#prompt")).to_contain_text("you must follow")
    page.reload()
    my_turn(page)
    assert (page.inner_text("#hand"), page.inner_text("#felt")) == before


def test_a_finished_trick_lies_on_the_table_before_it_is_taken(visit):
    page = visit("pace=normal", DESKTOP)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1000"))
    page.click("#start")
    while not page.locator(".trick .winning").count():
        page.evaluate("""() => {
          const find = (selector) => document.querySelector(selector);
          (find("#discard:enabled, .bid, .playable") ?? find("#hand [aria-pressed=false]"))?.click();
        }""")
        page.clock.run_for(200)
    page.clock.run_for(800)
    expect(page.locator(".trick .card")).to_have_count(3)
    assert re.search("takes? the trick", page.inner_text("#prompt"))
    page.clock.run_for(900)
    expect(page.locator(".trick .winning")).to_have_count(0)


def test_the_page_recovers_from_a_lost_answer_and_an_expired_table(visit, address):
    page = visit(expected_error="ERR_FAILED|404")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route(re.compile("/(bot-)?move$"), lose_the_answer, times=1)
    page.click("#start")
    if my_turn(page) == "discard" and page.is_visible("#discard"):
        page.click("#ask-hint")
        page.click("#discard:enabled")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.click("#retry")
    assert my_turn(page) in ("contract", "play")

    table_id = page.evaluate("localStorage['skat.table']")
    assert page.request.delete(f"{address}api/v1/tables/{table_id}").ok
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("expired")
    expect(page.locator("#start")).to_be_enabled()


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
