// The chosen language, and the names of seats and cards in it.

import ar from "./lang/ar.js";
import de from "./lang/de.js";
import en from "./lang/en.js";
import { setting } from "./settings.js";

export const LANGUAGES = { en, ar, de };
export const ME = 0;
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

export function seatName(table, seat) {
  if (seat === ME) return t("you");
  const [first, second] = table.opponents;
  return isolated(first === second ? `${first} ${seat}` : table.opponents[seat - 1]);
}

/** A sentence about a seat. Verbs differ for the player, so the key has a twin that ends in `_you`. */
export const about = (table, seat, key, values = {}) =>
  t(seat === ME ? `${key}_you` : key, { name: seatName(table, seat), ...values });

export const takenText = (table, trick) =>
  about(table, trick.winner, table.contract === "null" ? "takes_null" : "takes", trick);

export const suitOf = (card) => SUITS[card[0]];
export const isCard = (action) => action.length === 2;

export const actionName = (action) =>
  isCard(action)
    ? t("card", { rank: t(`ranks.${action[1]}`), suit: t(`groups.${suitOf(action)}`) })
    : (t(`groups.${action}`) ?? t(`choices.${action}`));

export const moveName = (actions) => actions.map(actionName).join(t("comma"));

/** A declared game, such as "Grand Hand Schneider", from a table or a result. */
export const gameName = ({ contract, is_hand: isHand, announcement }) =>
  [contract, isHand && "hand", announcement !== "plain" && announcement]
    .filter(Boolean)
    .map((word) => t(`groups.${word}`) ?? t(`modifiers.${word}`))
    .join(" ");

export const callName = ({ action, value }) => (action === "bid" ? value : t(`calls.${action}`));

// A sign stays on the number's left in any language.
const number = (text) => `\u2066${text.replace("-", "−")}\u2069`;
export const rounded = (value) => number(`${Math.round(value)}`);
export const signed = (value) => number(`${value < 0 ? "" : "+"}${value}`);
export const percent = (share) => number(`${Math.round(share * 100)}%`);
