// The chosen language, and the names of seats and cards in it.

import { icon } from "./dom.js";
import ar from "./lang/ar.js";
import de from "./lang/de.js";
import en from "./lang/en.js";
import { setting } from "./settings.js";

export const LANGUAGES = { en, ar, de };
export const ME = 0;
export const SEATS = [ME, 1, 2];
export const TOURNAMENT = "tournament";
const SUITS = { C: "clubs", S: "spades", H: "hearts", D: "diamonds" };

export function language() {
  const known = Object.keys(LANGUAGES);
  const preferred = navigator.languages.map((tag) => tag.slice(0, 2)).find((code) => known.includes(code));
  return setting("lang", known, preferred ?? "en");
}

/** The text for a key such as "ranks.J", with each `{name}` filled in. */
export function t(key, values = {}) {
  const text = key.split(".").reduce((part, name) => part?.[name], LANGUAGES[language()]);
  return typeof text === "string" ? text.replace(/\{(\w+)\}/g, (_, name) => values[name]) : text;
}

export function translatePage() {
  Object.assign(document.documentElement, { lang: language(), dir: t("direction") });
  document.title = t("title");
  for (const element of document.querySelectorAll("[data-text]"))
    element.textContent = t(element.dataset.text);
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", t(element.dataset.label));
  }
}

/** Keeps a name or a number in its own writing direction inside a sentence. */
export const isolated = (text) => `\u2068${text}\u2069`;

/** Its one name, whichever bot plays it: short enough for any line, and never the same as another's. */
export const seatName = (seat) => t(`seats.${seat}`);

/** A sentence about a seat. Verbs differ for the player, so the key has a twin that ends in `_you`. */
export const about = (seat, key, values = {}) =>
  t(seat === ME ? `${key}_you` : key, { name: seatName(seat), ...values });

/** A sentence with a suit or a contract in it. Suit names differ by region, so the symbol follows the name. */
export function withSuit(key, group, values = {}) {
  const [before, after] = t(key, { ...values, suit: "\0" }).split("\0");
  return [before, t(`groups.${group}`), Object.values(SUITS).includes(group) && icon(group), after];
}

export const takenText = (table, trick) =>
  about(trick.winner, table.contract === "null" ? "takes_null" : "takes", trick);

export const progressText = (table) =>
  t(table.replay_of ? "progress_replay" : table.target ? "progress" : "progress_list", table);

export const errorText = ({ code }) => t(`errors.${code}`) ?? t("errors.other");

export const suitOf = (card) => SUITS[card[0]];
export const isCard = (action) => action.length === 2;

/** A call's name holds a value, which comes from its `position`. */
export const actionName = (action, position) =>
  isCard(action)
    ? t("card", { rank: t(`ranks.${action[1]}`), suit: t(`groups.${suitOf(action)}`) })
    : (t(`groups.${action}`) ?? t(`choices.${action}`, position));

/** A declared game, such as "Grand Hand Schneider", from a table, a result or a position. */
export const gameName = ({ contract, is_hand: isHand, announcement }) =>
  [contract, isHand && "hand", announcement !== "plain" && announcement]
    .filter(Boolean)
    .map((word) => t(`groups.${word}`) ?? t(`modifiers.${word}`))
    .join(" ");

export const callName = ({ action, value }) => (action === "bid" ? value : t(`calls.${action}`));

// A sign stays on the number's left in any language.
export const number = (value) => `\u2066${String(value).replace("-", "−")}\u2069`;
export const signed = (value) => number(`${value < 0 ? "" : "+"}${value}`);
