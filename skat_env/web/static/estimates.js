// The search's estimates, as hints and reviews both show them: never more finely than their errors allow.

import { pictures } from "./cards.js";
import { h } from "./dom.js";
import { number, t, withSuit } from "./words.js";

function roughly(value, error) {
  const step = error > 5 ? 10 : error > 2 ? 5 : 1;
  return step * Math.round(value / step);
}

const percent = (estimate) => `${roughly(100 * estimate.win_chance, 100 * estimate.win_error)}%`;
const withError = (text, error) => number(`${text} ±${Math.ceil(error)}`);

export const chance = (estimate) => number(percent(estimate));
export const points = (move) => number(roughly(move.points, move.points_error));

/** Which game a hand is for, how high it may bid, and its chance. */
export const outlookText = (outlook) =>
  withSuit(outlook.limit > 0 ? "outlook" : "outlook_pass", outlook.contract, {
    limit: outlook.limit,
    chance: chance(outlook),
  });

/** `rows` are `[label, move]` pairs. In the auction there are no sides yet, so a move has no chance to win. */
export function estimateTable(position, rows) {
  const hasSides = position.phase !== "auction";
  const heads = ["", hasSides && t("win_chance"), t("expected_points")];
  const row = ([label, move]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, label && h("span.soft", {}, label), pictures(move.actions, position)),
      hasSides && h("td.chance", {}, withError(percent(move), 100 * move.win_error)),
      h("td.points", {}, withError(roughly(move.points, move.points_error), move.points_error)),
    );
  const head = heads.map((text) => text !== false && h("th", { scope: "col" }, text));
  return h("table.estimates", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(row)));
}
