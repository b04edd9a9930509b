// Playing by keyboard. Tab and Enter work everywhere; these are the shortcuts.

import { byId } from "./dom.js";

const MOVES = '#hand [aria-disabled="false"], .option';
const SHORTCUTS = { KeyH: "ask-hint", KeyL: "open-last-trick", KeyR: "open-rules" };
let usesKeyboard = false;

export function listenToKeys() {
  addEventListener("pointerdown", () => (usesKeyboard = false));
  addEventListener("keydown", (event) => {
    usesKeyboard = true;
    if (event.repeat && event.key === "Enter") event.preventDefault(); // Or holding it would play card after card.
    if (event.ctrlKey || event.metaKey || event.altKey || byId("sheet").open || byId("table").hidden) return;
    const towardsRight = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (towardsRight) walk(document.dir === "rtl" ? -towardsRight : towardsRight);
    else if (event.code in SHORTCUTS) byId(SHORTCUTS[event.code]).click();
    else return;
    event.preventDefault();
  });
}

function walk(direction) {
  const moves = [...document.querySelectorAll(MOVES)];
  const place = moves.indexOf(document.activeElement);
  moves.at(place < 0 ? Math.min(direction, 0) : (place + direction) % moves.length)?.focus();
}

/** When it is the player's turn, put the focus where the next move is made. */
export function focusNextMove() {
  if (byId("sheet").open || !usesKeyboard) return;
  document.querySelector(`.advised, .result .primary`)?.focus();
  if (!document.activeElement.matches(`${MOVES}, .result .primary`)) document.querySelector(MOVES)?.focus();
}
