"""What the browser tests share: a server in this process, and a player's moves."""

import re
import socket
import threading
from contextlib import contextmanager

import uvicorn
from layout import check_layout

from skat_env import Bot, load_bot
from skat_env.web.app import create_app
from skat_env.web.limits import Limits
from skat_env.web.registry import Entry

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
LANGUAGES = ("en", "de", "ar")
LONG_NAME = "an-opponent-with-a-long-name"
NO_WAITING = "const later = setTimeout; window.setTimeout = (call) => later(call, 0);"


class Obliging(Bot):
    """Passes in a list, but seat 1 plays Null Ouvert in deal 5, and bids to 100 in deal 6."""

    heuristic, limits = load_bot("heuristic"), ((4, 18), (5, 100))

    def act(self, view):
        legal = {view.ruleset.action_names[action] for action in view.legal_actions()}
        limit = dict(self.limits).get(view.round_index, 0) if view.seat == 1 else 0
        wishes = ["pass", "pickup", "null", "ouvert"] if view.ruleset.has_auction else []
        if view.phase == "auction" and (view.bid if "hold" in legal else view.next_bid) <= limit:
            wishes = ["bid", "hold"]
        wish = next((name for name in wishes if name in legal), None)
        return self.heuristic.act(view) if wish is None else view.ruleset.parse_action(wish)


@contextmanager
def running_server():
    app = create_app(limits=Limits(search_seconds=100), seed=1, warm_up=False)
    app.state.lobby._lineup.entries[LONG_NAME] = Entry("", Obliging(), is_instant=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/", app.state.lobby
        finally:
            server.should_exit = True
            thread.join()


def my_turn(page):
    """Wait until the page waits for the player, and return the phase."""
    script = """() => {
      const table = document.querySelector("#table[data-waiting=player]:not([hidden])");
      return table?.dataset.phase;
    }"""
    return page.wait_for_function(script, polling=10).json_value()


def tap(page, selector, place=0):
    """A touch or a click at the element's middle, without Playwright's wait for animations."""
    box = page.locator(selector).nth(place).bounding_box()
    press = page.touchscreen.tap if page.viewport_size == PHONE["viewport"] else page.mouse.click
    press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def start(page, opponent="heuristic"):
    for seat in (1, 2):
        page.select_option(f"#opponent-{seat}", opponent)
    page.click("#start")


def move(page, wishes=()):
    """Take the first wish that is on offer, or else the first option."""
    phase, step = my_turn(page), page.get_attribute("#table", "data-step")
    if phase == "discard" and page.is_disabled("#discard"):
        for place in (0, 10, 11):
            tap(page, "#hand .card", place)
        assert page.locator("#hand [aria-pressed=true]").count() == 2
    offered = [selector for wish in wishes if page.locator(selector := f".option[id$=-{wish}]").count()]
    usual = {"discard": "#discard", "play": "#hand .playable", "over": "#next-round"}.get(phase, ".option")
    tap(page, [*offered, usual][0])
    page.wait_for_selector(f"#table:not([data-step='{step}'])")


def play_round(page, wishes=(), look=check_layout):
    """Return the phase of each of the player's moves. `look` sees the first of each phase, and the end."""
    phases = []
    while (phase := my_turn(page)) != "over":
        if phase not in phases:
            look(page, phase)
        phases.append(phase)
        move(page, wishes)
    look(page, "over")
    return phases


def plain_text(page, selector):
    """Without the marks that set a name's or a number's writing direction."""
    return re.sub("[\u2066-\u2069]", "", page.locator(selector).first.text_content())


def scores(page):
    texts = (plain_text(page, f"#seat-{seat} .score").replace("−", "-") for seat in range(3))
    return [int(re.search(r"-?\d+", text)[0]) for text in texts]
