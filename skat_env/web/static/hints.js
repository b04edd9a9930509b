// What a hint shows: marks on the moves, a line of text, and a sheet with the details.

import { cardPicture } from "./cards.js";
import { h, icon } from "./dom.js";
import { chance, estimateTable, outlookText, points } from "./estimates.js";
import { actionName, isCard, seatName, suitOf, t } from "./words.js";

const SUITS = [..."CSHD"];
const CARD_IDS = SUITS.flatMap((suit) => [..."789QKTAJ"].map((rank) => suit + rank));
const BELIEF_STEP = 5;

/** The whole move that a hint suggests. */
export const advised = (hint) => hint?.moves[0]?.actions ?? hint?.actions ?? [];

/** Advice is a badge, so that it hides neither the ring of a chosen move nor the outline of the focus. */
export const badge = () => h("span.badge", {}, icon("bulb"), h("span.unseen", {}, t("advised")));

export const pointsTag = (move) =>
  h("span.tag.expected", {}, h("span.unseen", {}, t("expected_points"), " "), points(move));

/** The tag of a single action. A call has none: its points are too noisy, and the outlook says more. */
export function expectation(hint, action) {
  const move = hint?.moves.find(({ actions }) => actions.length === 1 && actions[0] === action);
  return move && !hint.outlook ? pointsTag(move) : null;
}

function briefName(action, table) {
  if (action === "jump") return briefName("bid", table);
  if (action in t("choices")) return actionName(action, table);
  if (!isCard(action)) return [actionName(action), action !== "null" && icon(action)];
  const seen = h("span", { "aria-hidden": true }, t(`ranks.${action[1]}`), icon(suitOf(action)));
  return [seen, h("span.unseen", {}, actionName(action))];
}

export function hintText(table, hint) {
  const names = advised(hint).map((action, place) => [place > 0 && t("comma"), briefName(action, table)]);
  const [advice, [best]] = [[t("advice"), " ", names], hint.moves];
  if (!best) return advice;
  if (hint.outlook) return [advice, h("small", {}, outlookText(hint.outlook))];
  return [advice, " · ", t("to_win", { chance: chance(best) }), h("small", {}, t("hint_key"))];
}

export const hintDetails = (table, hint) => [
  hint.outlook && h("p", {}, outlookText(hint.outlook)),
  estimateTable(
    table,
    hint.moves.map((move, place) => [place === 0 && t("advised"), move]),
  ),
  h("p.soft", {}, t("error_key"), table.target ? [" ", t("hint_aim")] : null),
  beliefTables(table, hint.belief),
];

/** The cards as they rank in play: the jacks are a group of their own, except in Null. */
function groups(contract) {
  const suits = (ranks) => SUITS.map((suit) => [...ranks].map((rank) => suit + rank));
  return contract === "null" ? suits("AKQJT987") : [SUITS.map((suit) => `${suit}J`), ...suits("ATKQ987")];
}

function beliefTables(table, belief) {
  const chancesOf = (card) => belief[CARD_IDS.indexOf(card)];
  const unseen = groups(table.contract)
    .map((cards) => cards.filter((card) => chancesOf(card).some(Boolean)))
    .filter((cards) => cards.length > 0);
  const row = (cards) => (name, place) =>
    belief.some((chances) => chances[place] > 0) &&
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      cards.map((card) => beliefCell(chancesOf(card)[place])),
    );
  const tables = unseen.map((cards) => {
    const heads = cards.map((card) => h("th", { scope: "col" }, cardPicture(card)));
    const rows = [seatName(1), seatName(2), t("skat")].map(row(cards));
    return h("table.belief", {}, h("thead", {}, h("tr", {}, h("td"), heads)), h("tbody", {}, rows));
  });
  if (tables.length === 0) return null;
  return [h("h3", {}, t("unseen_cards")), h("p.soft", {}, t("unseen_key")), h("div.beliefs", {}, tables)];
}

/** Only what is certain shows as 0 or 100. */
function beliefCell(share) {
  const rounded = BELIEF_STEP * Math.round((100 * share) / BELIEF_STEP);
  const inDoubt = Math.min(Math.max(rounded, BELIEF_STEP), 100 - BELIEF_STEP);
  const cell = h("td", {}, Number.isInteger(share) ? rounded : inDoubt);
  cell.style.setProperty("--share", share);
  return cell;
}
