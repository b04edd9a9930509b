// What a review says: first the turning point, then the smaller losses.

import { pictures } from "./cards.js";
import { h } from "./dom.js";
import { ME, about, percent, rounded, seatName, t } from "./words.js";

export function reviewContent(table, review) {
  const turningPoint = review.turning_point;
  const rest = review.moments.filter(({ chosen }) => `${chosen}` !== `${turningPoint?.chosen}`);
  const entries = (isMine) =>
    rest.filter(({ seat }) => (seat === ME) === isMine).map((found) => moment(table, found));
  const [mine, others] = [entries(true), entries(false)];
  const outcome = review.won ? "review_won" : review.could_have_won ? "review_missed" : "review_hopeless";
  return [
    turning(table, review),
    h("p", { id: "review-outcome" }, h("strong", {}, t(outcome))),
    h("p.soft", {}, t("review_note"), " ", t(table.auction ? "review_scope_list" : "review_scope")),
    mine.length > 0 && [h("h3", {}, t("your_mistakes")), mine],
    review.moments.every(({ seat }) => seat !== ME) && h("p", {}, t("no_mistakes")),
    others.length > 0 &&
      h("details", {}, h("summary", {}, t("others_mistakes", { count: others.length })), others),
  ];
}

function turning(table, { turning_point: found, foresight }) {
  const section = (...content) => h("section", { id: "turning-point", role: "status" }, content);
  if (!found) return section(h("p", {}, t("no_turning_point")));
  const heading = h("h3", {}, about(table, found.seat, "turning_point"));
  if (!foresight) return section(heading, moment(table, found));
  const { chosen, better, could_have_known: couldHaveKnown } = foresight;
  const chances = { chosen: percent(chosen.win_chance), better: percent(better.win_chance) };
  return section(
    heading,
    moment(table, { ...found, better: [better.actions] }),
    h(
      "p",
      { id: "foresight" },
      h("strong", {}, about(table, found.seat, couldHaveKnown ? "knowable" : "unknowable")),
      " ",
      t("chances", chances),
    ),
  );
}

function moment(table, found) {
  const part = (name, actions) =>
    actions.length > 0 && h(`div.${name}`, {}, h("span.soft", {}, t(name)), pictures(actions));
  const cost = t(table.auction ? "cost_in_value" : "cost", { points: rounded(-found.cost) });
  return h(
    found.decisive ? "div.mistake.decisive" : "div.mistake",
    {},
    h(
      "div.line",
      {},
      h("strong", {}, t(`moments.${found.phase}`, found), " · ", seatName(table, found.seat)),
      h("span.cost", {}, cost),
    ),
    found.decisive && part("held", found.hand),
    h(
      "div.moves",
      {},
      part("on_table", found.lying),
      part("chosen", found.chosen),
      part("better", found.better.flat()),
    ),
    found.decisive && h("p.soft", {}, t("decisive")),
  );
}
