"""What the browser tests share: a server in this process, and a player's moves."""

import re
import socket
import threading
from contextlib import contextmanager

import uvicorn
from layout import SIZES

from skat_env import Bot, load_bot
from skat_env.web.app import create_app
from skat_env.web.limits import Limits
from skat_env.web.registry import Entry

PHONE, SIDEWAYS = ({"viewport": size, "is_mobile": True, "has_touch": True} for size in SIZES)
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


def middle(page, selector, place=0):
    script = """(element) => {
      element.scrollIntoView({ block: "nearest" });
      const { x, y, width, height } = element.getBoundingClientRect();
      return [x + width / 2, y + height / 2];
    }"""
    return page.locator(selector).nth(place).evaluate(script)


class Finger:
    """Touches or clicks an element's middle, without Playwright's wait for animations."""

    def __init__(self, page):
        self.page = page

    def press(self, selector, place=0):
        self._spot = middle(self.page, selector, place)
        self.again()

    def again(self):
        """Whatever lies there now."""
        is_desktop = self.page.viewport_size == DESKTOP["viewport"]
        (self.page.mouse.click if is_desktop else self.page.touchscreen.tap)(*self._spot)


class Keys:
    """Reaches an element by Tab alone, and presses Enter."""

    def __init__(self, page):
        self.page = page

    def press(self, selector, place=0):
        target = self.page.locator(selector).nth(place).element_handle()
        for _ in range(60):
            if target.evaluate("(element) => element === document.activeElement"):
                return self.again()
            self.page.keyboard.press("Shift+Tab")
        raise AssertionError(f"Tab does not reach {selector}")

    def again(self):
        self.page.keyboard.press("Enter")


def tap(page, selector, place=0):
    Finger(page).press(selector, place)


def step(page):
    return int(page.get_attribute("#table", "data-step"))


def table_of(page, server):
    """The server's own, with all cards."""
    return server[1].find(page.evaluate("sessionStorage['skat.table']"))


def start(page, opponent="heuristic"):
    for seat in (1, 2):
        page.select_option(f"#opponent-{seat}", opponent)
    page.click("#start")


def choose(page, wishes, press):
    """Take the first wish that is on offer, or else the first choices."""
    phase = my_turn(page)
    offered = [selector for wish in wishes if page.locator(selector := f"#choose-{wish}").count()]
    if phase != "discard":
        press([*offered, "#hand .playable" if phase == "play" else ".option"][0])
    elif page.get_attribute("#confirm", "aria-disabled") == "true":
        for place in (0, 10, 11):
            press("#hand .card", place)
        assert page.locator("#hand [aria-pressed=true]").count() == 2


def move(page, wishes=(), by=None):
    """Choose and confirm, or go on to the next round."""
    press, phase, before = (by or Finger(page)).press, my_turn(page), step(page)
    if phase != "over":
        choose(page, wishes, press)
    press("#onward" if phase == "over" else "#confirm")
    page.wait_for_selector(f"#table:not([data-step='{before}'][data-phase={phase}])")


def play_round(page, wishes=(), look=lambda page, phase: None):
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
