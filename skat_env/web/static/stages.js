// The middle of the table while a round is on: the auction, the declaration and the trick.

import { cardPicture, pictures } from "./cards.js";
import { h, icon } from "./dom.js";
import { advised, badge, expectation, pointsTag } from "./hints.js";
import { ME, actionName, callName, seatName, t } from "./words.js";

const PAIRS_SHOWN = 3;

export function stage(scene, on) {
  const { table, lying } = scene;
  if (lying || table.phase === "play") return trick(lying ?? table.trick);
  if (table.phase === "auction") return h("div.stage", {}, calls(table), options(scene, on));
  if (table.to_move !== ME) return h("div.stage", {}, table.auction ? calls(table) : slots([]));
  if (table.phase === "discard") return h("div.stage", {}, discards(scene, on));
  return h("div.stage", {}, table.phase === "pickup" && calls(table), options(scene, on));
}

function trick(shown) {
  const cards = (shown?.plays ?? []).map(({ seat, card }) => {
    const picture = cardPicture(card, `${seatName(seat)}: ${actionName(card)}`);
    picture.classList.add(`from-${seat}`);
    picture.classList.toggle("winning", seat === shown.winner);
    return picture;
  });
  return h("div.trick", { role: "group", "aria-label": t("trick") }, cards);
}

/** The auction so far, in a row for each seat. The player's is the nearest. */
export function calls({ auction }) {
  const rows = [1, 2, ME].map((seat) => {
    const said = auction.filter((call) => call.seat === seat);
    return [
      h(seat === ME ? "dt.mine" : "dt", {}, seatName(seat)),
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

/** A button that chooses these actions. It makes no move: the dock does that. */
function choice(selector, { id, actions, isAdvised }, { chosen }, on, ...content) {
  const attributes = {
    id,
    "aria-pressed": actions.every((action) => chosen.includes(action)),
    onclick: () => on.choose(actions),
  };
  return h(`button.choice${selector}${isAdvised ? ".advised" : ""}`, attributes, content, isAdvised && badge());
}

function discards(scene, on) {
  const pairs = (scene.hint?.moves ?? []).slice(0, PAIRS_SHOWN).map((move, place) => {
    const pair = { id: `pair-${place}`, actions: move.actions.slice(0, 2), isAdvised: place === 0 };
    return choice(".pair", pair, scene, on, pictures(move.actions), pointsTag(move));
  });
  return pairs.length > 0 ? h("div.options", {}, pairs) : slots(scene.chosen);
}

/** A jump is left out: the lowest bid, said often enough, reaches as far. */
function options(scene, on) {
  const { table, hint } = scene;
  const isContract = table.phase === "contract";
  const names = (table.choices ?? table.contracts).filter((name) => name !== "jump");
  const buttons = names.map((name) =>
    choice(
      isContract ? `.option.contract.${name}` : ".option",
      { id: `choose-${name}`, actions: [name], isAdvised: advised(hint).includes(name) },
      scene,
      on,
      isContract && icon(name),
      actionName(name, table),
      name === "null" && table.null_is_ouvert && ` ${t("modifiers.ouvert")}`,
      expectation(hint, name),
    ),
  );
  const attributes = { role: "group", "aria-label": t(`ask.${table.phase}`), "data-phase": table.phase };
  return h("div.options", attributes, buttons);
}
