// How cards and contracts are drawn.

import { h, icon } from "./dom.js";
import { actionName, isCard, suitOf, t } from "./words.js";

const COURTS = "KQJ";

export function cardFace(card) {
  const [rank, suit] = [card[1], suitOf(card)];
  return [
    h("span.rank", {}, t(`indices.${rank}`) ?? rank),
    icon(suit, "corner"),
    COURTS.includes(rank) && icon(`court-${rank}`, "court"),
    icon(suit, "pip"),
  ];
}

export const cardPicture = (card, label = actionName(card)) =>
  h(`span.card.${suitOf(card)}`, { role: "img", "aria-label": label }, cardFace(card));

export const emblem = (contract) =>
  h(`span.emblem.${contract}`, { role: "img", "aria-label": actionName(contract) }, icon(contract));

function picture(action, position) {
  if (isCard(action)) return cardPicture(action);
  return t(`groups.${action}`) ? emblem(action) : h("span.word", {}, actionName(action, position));
}

/** Cards, or the actions of a move. A call needs its `position`, and a jump stands for its bid too. */
export const pictures = (actions, position) =>
  h(
    "div.cards",
    {},
    (actions[0] === "jump" ? ["jump"] : actions).map((action) => picture(action, position)),
  );
