// What a review says: the turning point, the player's calls and game, and then the smaller losses.

import { emblem, pictures } from "./cards.js";
import { h } from "./dom.js";
import { estimateTable, outlookText } from "./estimates.js";
import { calls } from "./stages.js";
import { ME, SEATS, about, gameName, number, seatName, t } from "./words.js";

export function reviewContent(table, review) {
  const verdicts = review.verdicts.length > 0 && [
    h("h3", {}, t(table.auction ? "your_calls" : "your_declaration")),
    h("p.soft", {}, t("verdicts_key"), " ", t("error_key")),
    review.verdicts.map(verdict),
  ];
  if (review.passed_in) return [h("p", { id: "review-outcome" }, t("passed_in")), verdicts];
  const outcome = review.won ? "review_won" : review.could_have_won ? "review_missed" : "review_hopeless";
  return [
    turning(table, review),
    h("p", { id: "review-outcome" }, h("strong", {}, t(outcome))),
    verdicts,
    losses(table, review),
  ];
}

function turning(table, { turning_point: found, foresight }) {
  const section = (...content) => h("section", { id: "turning-point", role: "status" }, content);
  if (!found) return section(h("p", {}, t("no_turning_point")));
  const moves = ["chosen", "better"].map((name) => [t(name), foresight[name]]);
  return section(
    h("h3", {}, about(found.seat, "turning_point")),
    mistake(table, found, estimateTable(found, moves)),
    h(
      "p",
      { id: "foresight" },
      h("strong", {}, about(found.seat, foresight.could_have_known ? "knowable" : "unknowable")),
      " ",
      t(foresight.was_advised ? "was_advised" : "foresight_key"),
    ),
  );
}

function verdict(found) {
  const isSame = `${found.chosen.actions}` === `${found.advised.actions}`;
  const word = isSame ? "as_advised" : found.is_fault ? "fault" : "close_enough";
  const moves = (isSame ? ["chosen"] : ["chosen", "advised"]).map((name) => [t(name), found[name]]);
  return position(
    found.is_fault ? ".verdict.grave" : ".verdict",
    found,
    h(found.is_fault ? "span.cost" : "span.sound", {}, t(word)),
    found.outlook && h("p", {}, outlookText(found.outlook)),
    estimateTable(found, moves),
  );
}

function losses(table, { moments, turning_point: turningPoint }) {
  const rest = moments.filter(({ chosen }) => `${chosen}` !== `${turningPoint?.chosen}`);
  const moves = (found) =>
    h("div.parts", {}, part("chosen", pictures(found.chosen)), part("better", pictures(found.better.flat())));
  const entries = (isMine) =>
    rest.filter(({ seat }) => (seat === ME) === isMine).map((found) => mistake(table, found, moves(found)));
  const [mine, others] = [entries(true), entries(false)];
  return [
    h("h3", {}, t("open_cards")),
    h("p.soft", {}, t("review_note"), table.target ? [" ", t("review_scope")] : null),
    moments.every(({ seat }) => seat !== ME) && h("p", {}, t("no_mistakes")),
    mine,
    others.length > 0 &&
      h("details", {}, h("summary", {}, t("others_mistakes", { count: others.length })), others),
  ];
}

const mistake = (table, found, moves) =>
  position(
    found.decisive ? ".mistake.grave" : ".mistake",
    found,
    h("span.cost", {}, t(table.auction ? "cost_in_value" : "cost", { points: number(-found.cost) })),
    moves,
    found.decisive && h("p.soft", {}, t("decisive")),
  );

const part = (name, content) => h(`div.${name}`, {}, h("span.soft", {}, t(name)), content);

/** A move's position as its seat saw it: the game, the hand, and the calls or the trick so far. */
function position(selector, found, mark, ...content) {
  const heading = h("strong", {}, t(`moments.${found.phase}`, found), " · ", seatName(found.seat));
  return h(
    `div.position${selector}`,
    {},
    h("div.line", {}, heading, mark),
    found.declarer === null ? found.auction.length > 0 && calls(found) : game(found),
    part("held", pictures(found.hand)),
    found.phase === "play" && part("on_table", trickSoFar(found)),
    content,
  );
}

function game(found) {
  const facts = [
    gameName(found),
    `${t("declarer")}: ${seatName(found.declarer)}`,
    found.bid > 0 && t("highest_bid", found),
  ];
  return h("p.game", {}, found.contract && [emblem(found.contract), " "], facts.filter(Boolean).join(" · "));
}

function trickSoFar({ seat, lying }) {
  const player = (place) => seatName(SEATS.at(seat - lying.length + place));
  const plays = lying.map((card, place) => h("div.cards", {}, pictures([card]), player(place)));
  return h("div.parts", {}, plays.length > 0 ? plays : about(seat, "leads"));
}
