// The buttons beside the hand. Only #confirm makes a move. It has a place of its own, and is off until
// something is chosen. So a repeated press, however slow, cannot move again.

import { byId } from "./dom.js";
import { ME, t } from "./words.js";

export const canConfirm = ({ table, chosen, busy }) =>
  !busy && chosen.length === (table.phase === "discard" ? 2 : 1);

/** What follows a match's finished round: a key of the texts, and of the page's handlers. */
export const onwardStep = (table) => (table.winners.length > 0 ? "new_match" : "next_round");

export function drawDock(scene, isSettled) {
  const { table, hint, playsHand } = scene;
  Object.assign(byId("ask-hint"), {
    hidden: isSettled,
    disabled: table.to_move !== ME,
    textContent: t(hint?.moves.length > 0 ? "details" : "hint"),
  });
  Object.assign(byId("open-last-trick"), { hidden: playsHand, disabled: !table.last_trick });
  byId("back").hidden = !playsHand;
  // The match that a replay leads back to has its #onward in another cell.
  byId("leave-replay").hidden = !isSettled || !table.replay_of;
  Object.assign(byId("onward"), { hidden: !isSettled || !!table.replay_of, textContent: t(onwardStep(table)) });
  byId("confirm").textContent = t(`confirm.${table.phase}`) ?? t("confirm.other");
  // Not `disabled`, which would lose the focus.
  byId("confirm").setAttribute("aria-disabled", !canConfirm(scene));
}
