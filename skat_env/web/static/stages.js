// The middle of the table while a round is on: the auction, the declaration and the trick.

import { cardPicture, pictures } from "./cards.js";
import { h, icon } from "./dom.js";
import { ME, actionName, callName, moveName, rounded, seatName, t } from "./words.js";

const PAIRS_SHOWN = 3;

/** The whole move that a hint suggests. */
export const advised = (hint) => hint?.moves[0]?.actions ?? hint?.actions ?? [];

/** The points that a hint expects of an action, as a tag. */
export function expectation(hint, action) {
  const move = hint?.moves.find(({ actions }) => actions.length === 1 && actions[0] === action);
  return move ? expected(move) : null;
}

const expected = ({ points }) =>
  h("span.tag.expected", {}, h("span.unseen", {}, t("expected_points"), " "), rounded(points));

export function stage(scene, on) {
  const { table, lying } = scene;
  if (lying || table.phase === "play") return trick(table, lying ?? table.trick);
  const isMine = table.to_move === ME;
  if (table.phase === "auction") return h("div.stage", {}, calls(table), choiceButtons(scene, on));
  if (!isMine) return h("div.stage", {}, table.auction ? calls(table) : slots([]));
  if (table.phase === "discard") return discardStage(scene, on);
  return h("div.stage", {}, table.phase === "pickup" && calls(table), choiceButtons(scene, on));
}

function trick(table, shown) {
  const cards = (shown?.plays ?? []).map(({ seat, card }) => {
    const picture = cardPicture(card, `${seatName(table, seat)}: ${actionName(card)}`);
    picture.classList.add(`from-${seat}`);
    picture.classList.toggle("winning", seat === shown.winner);
    return picture;
  });
  return h("div.trick", { role: "group", "aria-label": t("trick") }, cards);
}

/** The auction so far, in a row for each seat. */
export function calls(table) {
  const first = table.positions.indexOf("forehand");
  const rows = table.positions.map((_, place) => {
    const seat = (first + place) % table.positions.length;
    const said = table.auction.filter((call) => call.seat === seat);
    return [
      h(seat === ME ? "dt.mine" : "dt", {}, seat === ME ? t("you") : t(`positions.${table.positions[seat]}`)),
      h("dd", {}, said.map((call) => h(`span.${call.action}-call`, {}, callName(call))).reverse()),
    ];
  });
  return h("dl.calls", { "aria-label": t("auction") }, rows);
}

const slots = (cards) =>
  h(
    "div.cards",
    {},
    [0, 1].map((place) => (cards[place] ? cardPicture(cards[place]) : h("i.slot"))),
  );

function discardStage({ chosen, hint }, on) {
  const pairs = (hint?.moves ?? []).slice(0, PAIRS_SHOWN).map((move, place) => {
    const pair = move.actions.slice(0, 2);
    const attributes = {
      id: `pair-${place}`,
      "aria-label": `${moveName(move.actions)}. ${t("expected_points")} ${rounded(move.points)}`,
      "aria-pressed": pair.every((card) => chosen.includes(card)),
      onclick: () => on.choose(pair),
    };
    return h("button.pair", attributes, pictures(move.actions), expected(move));
  });
  const confirm = { id: "discard", disabled: chosen.length < 2 ? "" : null, onclick: () => on.move(chosen) };
  return h(
    "div.stage",
    {},
    pairs.length > 0 ? h("div.options", {}, pairs) : slots(chosen),
    h("button.primary", confirm, t("discard")),
  );
}

/** A jump is left out: the lowest bid, said often enough, reaches as far. */
function choiceButtons({ table, hint, busy }, on) {
  const names = (table.choices ?? table.contracts).filter((name) => name !== "jump");
  const isContract = table.phase === "contract";
  const buttons = names.map((name) => {
    const button = h(
      isContract ? `button.option.bid.${name}` : "button.option",
      { id: `${isContract ? "bid" : "choose"}-${name}`, "aria-disabled": busy, onclick: () => on.move([name]) },
      isContract ? [icon(name), actionName(name)] : t(`choices.${name}`, table),
      name === "null" && table.null_is_ouvert && h("span", {}, t("modifiers.ouvert")),
      expectation(hint, name),
    );
    button.classList.toggle("advised", advised(hint).includes(name));
    return button;
  });
  return h(`div.options.${table.phase}`, { role: "group", "aria-label": t(`ask.${table.phase}`) }, buttons);
}
