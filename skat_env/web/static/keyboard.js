// Playing by keyboard. Tab and Enter work everywhere; these are the shortcuts.

import { byId } from "./dom.js";

const STOPS = '.choice:not([aria-disabled="true"]), #dock .onward:not([hidden]), .result button';
const SHORTCUTS = { KeyH: "ask-hint", KeyL: "open-last-trick", KeyR: "open-rules" };
let usesKeyboard = false;

export function listenToKeys() {
  addEventListener("pointerdown", () => (usesKeyboard = false));
  addEventListener("keydown", (event) => {
    usesKeyboard = true;
    if (event.repeat && event.key === "Enter") return event.preventDefault(); // A held key is one press.
    if (event.ctrlKey || event.metaKey || event.altKey || byId("sheet").open || byId("table").hidden) return;
    const towardsRight = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (towardsRight) walk(document.dir === "rtl" ? -towardsRight : towardsRight);
    else if (event.key === "ArrowDown") byId("confirm").focus();
    else if (event.key === "Enter" && isChosenMove(document.activeElement)) press(byId("confirm"));
    else if (event.code in SHORTCUTS && !event.repeat) press(byId(SHORTCUTS[event.code]));
    else return;
    event.preventDefault();
  });
}

/** A discard is only half a move, so Enter picks it and puts it back. */
const isWholeMove = (control) => control.matches(".choice") && byId("table").dataset.phase !== "discard";
const isChosenMove = (control) => isWholeMove(control) && control.matches('[aria-pressed="true"]');

function press(control) {
  control.focus();
  control.click();
}

/** From elsewhere, the first step leads to the advised move, or to what follows a finished round. */
function walk(direction) {
  const stops = [...document.querySelectorAll(STOPS)];
  const place = stops.indexOf(document.activeElement);
  const first = stops.find((stop) => stop.matches(".advised, .onward")) ?? stops.at(Math.min(direction, 0));
  const next = place < 0 ? first : stops.at((place + direction) % stops.length);
  if (next && isWholeMove(next)) press(next);
  else next?.focus();
}

/** A focus that has lost its control goes where Enter does nothing, since nothing is chosen yet. */
export function restFocus() {
  const isLost = document.activeElement === document.body || document.activeElement.closest("[hidden]");
  if (usesKeyboard && isLost) byId(byId("lobby").hidden ? "confirm" : "lobby").focus({ preventScroll: true });
}
