"""Headless Chromium, a server for it, a small search, and signals from a worker process."""

import re
from functools import cache, partial

import pytest
from browsing import NO_WAITING, PHONE, Finger, Keys, running_server
from ensure_browser import find_browser, why_missing

from skat_env import Match, load_bot
from skat_env.bots.advice import default_bot
from skat_env.bots.searching import SearchBot

PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
    if (path := find_browser()) is None:
        pytest.skip(why_missing())
    sync_api.expect.set_options(timeout=PATIENCE_MS)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def server(browser):
    with running_server() as (address, lobby):
        yield address, lobby


@pytest.fixture
def deal(monkeypatch):
    """`deal(seed, ...)` fixes the cards of new tables, and other arguments of their `Match`."""

    def fix(seed, **options):
        def match(_, **settings):
            return Match(seed, **settings | options)

        monkeypatch.setattr("skat_env.web.lobby.Match", match)

    return fix


@pytest.fixture
def visit(browser, server, judge):
    """Opens the page. Afterwards there may be no console error, and no request to another server."""
    judge(32)
    address, contexts, errors, requests = server[0], [], [], []

    def open_page(query="", device=PHONE, expected_error="(?!)", **options):
        """Unless the query names a pace, the page never waits."""

        def note(message):
            if message.type in ("error", "warning") and not re.search(expected_error, message.text):
                errors.append(message.text)

        contexts.append(context := browser.new_context(**device, **options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note)
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on("request", lambda request: requests.append(request.url))
        if "pace" not in query:
            context.add_init_script(NO_WAITING)
        page = context.new_page()
        page.goto(f"{address}?{query}" + ("" if "pace" in query else "&pace=instant"))
        page.wait_for_selector("#start:enabled")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
    assert [url for url in requests if not url.startswith(address)] == []


@pytest.fixture(params=[Finger, Keys])
def way(request):
    """How the player presses: `way(page).press(selector)`."""
    return request.param


@cache
def small_judge(worlds, ruleset, in_match):
    return SearchBot(load_bot(default_bot(ruleset, in_match)), 0, worlds)


@pytest.fixture
def judge(monkeypatch):
    """`judge(worlds)` makes all searches smaller, and runs them in this process."""

    async def run_here(self, seconds, job, *arguments):
        return job(*arguments)

    def shrink(worlds):
        small = partial(small_judge, worlds)
        monkeypatch.setattr("skat_env.web.estimates.default_judge", small)
        monkeypatch.setattr("skat_env.web.workers.Workers.run_at_once", run_here)
        return small

    return shrink


@pytest.fixture
def signals(tmp_path, monkeypatch):
    monkeypatch.setenv("SKAT_TEST_SIGNALS", str(tmp_path))
    return tmp_path
