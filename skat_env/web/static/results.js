// How a round and a match have ended.

import { pictures } from "./cards.js";
import { h } from "./dom.js";
import { ME, about, gameName, isolated, number, seatName, t } from "./words.js";

export function verdict(table) {
  const { declarer, declarer_won: declarerWon } = table.results.at(-1);
  if (declarer === null) return t("passed_in");
  if (declarer === ME) return t(declarerWon ? "round_won" : "round_lost");
  return declarerWon ? t("declarer_won", { name: seatName(declarer) }) : t("defence_won");
}

export function matchVerdict(table) {
  const names = table.winners.map(seatName).join(t("comma"));
  return table.winners.length > 1
    ? t("match_shared", { names })
    : about(table.winners[0], table.target ? "match_won" : "list_won");
}

/** The winner may then have the lower score. */
const wasCloseRace = ({ target, scores }) => target !== null && scores.filter((score) => score >= target).length > 1;

/** As players say it: "with 2, game 3, Hand 4, times 11 = 44". */
function reckoning(deal) {
  const { worth, base_value: base, matadors } = deal;
  if (base === null) return t("value.fixed", { worth });
  const run = t(matadors > 0 ? "value.with" : "value.without", { count: Math.abs(matadors) });
  const product = t("value.times", { base, worth });
  if (deal.is_overbid) return t("value.overbid", { run, bid: deal.bid, count: worth / base, product });
  const steps = Object.entries(deal.steps).map(([step, count]) => `${t(`value.steps.${step}`)} ${count}`);
  return [run, ...steps, product].join(t("comma"));
}

function value(deal) {
  const fellShort = deal.announcement !== "plain" && deal.contract !== "null" && !deal.is_overbid;
  const entry = deal.declarer_won ? null : t(fellShort ? "value.missed" : "value.lost", { value: number(deal.value) });
  return h("p.value", {}, h("strong", {}, gameName(deal)), ": ", reckoning(deal), entry && [". ", entry]);
}

function tally(round) {
  const side = (points, label) => h("div", {}, h("strong", {}, points), h("span.soft", {}, t(label)));
  const isNull = round.contract === "null";
  return h(
    isNull ? "div.tally.tricks" : "div.tally",
    {},
    isNull ? side(round.declarer_tricks, "declarers_tricks") : side(round.declarer_points, "declarer"),
    h("div", {}, pictures(round.discards), h("span.soft", {}, t(round.is_hand ? "skat" : "discards"))),
    !isNull && side(round.defender_points, "defenders"),
  );
}

export function result(table, on) {
  const round = table.results.at(-1);
  const [isLast, wasPlayed] = [table.winners.length > 0, round.declarer !== null];
  return h(
    "div.stage.result",
    {},
    h("h2", {}, isLast ? matchVerdict(table) : verdict(table)),
    isLast &&
      wasCloseRace(table) &&
      h("p", { id: "got-there-first" }, about(table.winners[0], "first", { target: isolated(table.target) })),
    isLast && h("p", {}, verdict(table)),
    wasPlayed && [tally(round), table.auction ? value(round) : null],
    table.replay_of && h("p.soft", {}, t("replay_note")),
    h(
      "div.choices",
      {},
      h("button", { id: "review", onclick: () => on.review(table.round) }, t("review")),
      !table.replay_of && h("button", { id: "scores", onclick: on.scores }, t("scores")),
    ),
  );
}
