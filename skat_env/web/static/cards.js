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

function picture(action) {
  if (isCard(action)) return cardPicture(action);
  return t(`groups.${action}`) ? emblem(action) : h("span.word", {}, actionName(action));
}

/** The actions of a move. That nothing is announced goes without saying, unless that is the whole move. */
export const pictures = (actions) =>
  h("div.cards", {}, actions.filter((action) => action !== "plain" || actions.length === 1).map(picture));
