// Draws the table from the server's state. It decides nothing about the game.

import { cardFace, cardPicture, emblem } from "./cards.js";
import { drawDock } from "./dock.js";
import { byId, fill, h, keepingFocus } from "./dom.js";
import { advised, badge, expectation, hintText } from "./hints.js";
import { result } from "./results.js";
import { stage } from "./stages.js";
import {
  ME,
  actionName,
  gameName,
  isolated,
  number,
  progressText,
  seatName,
  signed,
  suitOf,
  t,
  takenText,
  withSuit,
} from "./words.js";

/**
 * `scene` holds the server's `table` and what only the page knows: the `chosen` actions, whether the player
 * `playsHand` but has named no game yet, the `hint`, a `notice`, whether it is `busy`, and a finished trick
 * that is still `lying`. `on` holds what each control does.
 */
export function drawTable(scene, on) {
  const { table, lying } = scene;
  const myTurn = table.to_move === ME && !scene.busy;
  const isSettled = table.phase === "over" && !lying;
  keepingFocus(() => {
    byId("progress").textContent = progressText(table);
    byId("table").classList.toggle("settled", isSettled);
    Object.assign(byId("table").dataset, { phase: table.phase, step: table.step });
    byId("table").dataset.waiting = scene.busy ? "server" : "player";
    table.scores.forEach((_, seat) => drawSeat(scene, seat));
    drawContract(table);
    fill(byId("open-hand"), showsOpenHand(table) && table.open_hand.map((card) => cardPicture(card)));
    fill(byId("centre"), isSettled ? result(table, on) : stage(scene, on));
    drawHand(scene, myTurn, on);
    drawPrompt(scene, myTurn);
    drawDock(scene, isSettled);
  });
}

const showsOpenHand = (table) => table.phase === "play" && table.declarer !== ME && table.open_hand?.length > 0;

function drawContract(table) {
  fill(
    byId("contract"),
    table.contract && emblem(table.contract),
    h("div", {}, h("p.game", {}, gameName(table)), table.bid > 0 && h("p.soft", {}, t("highest_bid", table))),
  );
}

/** Card points add to the score only in a race, and count for nothing in Null. */
function gainText(table, seat) {
  if (table.phase === "over") return signed(table.results.at(-1).gains[seat]);
  if (table.phase !== "play" || table.contract === "null") return null;
  return table.target ? signed(table.trick_points[seat]) : isolated(`${table.trick_points[seat]}/120`);
}

function drawSeat({ table, lying }, seat) {
  const [score, declares, counts] = [table.scores[seat], seat === table.declarer, !table.replay_of];
  const race = h("i");
  race.style.width = `${Math.min(100, (100 * score) / table.target)}%`;
  const showsPosition = table.positions && (table.declarer === null || !["play", "over"].includes(table.phase));
  const role = showsPosition ? `positions.${table.positions[seat]}` : declares ? "declarer" : "defender";
  const gain = gainText(table, seat);
  const backs = Array.from({ length: table.hand_sizes[seat] }, () => h("i"));
  const element = fill(
    byId(`seat-${seat}`),
    h(
      "div.head",
      {},
      h("span.name", {}, seatName(seat)),
      counts && h("strong.score", {}, h("span.unseen", {}, t("score")), number(score)),
    ),
    seat !== ME && h("div.bot", { dir: "ltr" }, table.opponents[seat - 1]),
    counts && table.target !== null && h("div.race", {}, race),
    h(
      "div.detail",
      {},
      h(declares ? "span.declarer" : "span", {}, t(role)),
      gain && h("span", {}, h("span.unseen", {}, t("this_round")), gain),
    ),
    seat !== ME && !showsOpenHand(table) && h("div.backs", {}, backs),
  );
  element.setAttribute("aria-label", seatName(seat));
  element.classList.toggle("to-move", seat === table.to_move && !lying);
}

// A card keeps its element from one drawing to the next, so that it keeps the focus and moves smoothly.
function drawHand({ table, chosen, hint }, myTurn, on) {
  const hand = byId("hand");
  const buttons = table.hand.map(({ card, legal, trump, from_skat: fromSkat }) => {
    const button =
      byId(`card-${card}`) ??
      h(`button.choice.card.${suitOf(card)}`, { id: `card-${card}`, onclick: () => on.card(card) });
    const tag = expectation(hint, card) ?? (fromSkat && h("span.tag", {}, t("skat")));
    const isPlaying = myTurn && table.phase === "play";
    const marks = {
      trump,
      playable: isPlaying && legal,
      barred: isPlaying && !legal,
      advised: advised(hint).includes(card),
    };
    for (const [mark, isSet] of Object.entries(marks)) button.classList.toggle(mark, isSet);
    const words = [actionName(card), trump && t("trump"), marks.advised && t("advised"), tag.textContent];
    button.setAttribute("aria-label", words.filter(Boolean).join(t("comma")));
    button.setAttribute("aria-disabled", !(myTurn && legal));
    if (legal) button.setAttribute("aria-pressed", chosen.includes(card));
    else button.removeAttribute("aria-pressed");
    return fill(button, cardFace(card), tag, marks.advised && badge());
  });
  for (const old of [...hand.children]) if (!buttons.includes(old)) old.remove();
  buttons.forEach(
    (button, place) =>
      hand.children[place] === button || hand.insertBefore(button, hand.children[place] ?? null),
  );
  hand.style.setProperty("--columns", buttons.length > 6 ? Math.ceil(buttons.length / 2) : 6);
}

function drawPrompt(scene, myTurn) {
  const content = h("span", {}, promptText(scene, myTurn));
  // A screen reader repeats the prompt each time that it is written.
  if (byId("prompt").textContent !== content.textContent) fill(byId("prompt"), content);
  byId("prompt").classList.toggle("urgent", myTurn);
}

function promptText({ table, lying, notice, hint, playsHand }, myTurn) {
  if (lying) return takenText(table, lying);
  if (notice) return notice === "must_follow" ? withSuit(notice, table.must_follow) : t(notice);
  if (table.phase === "over") return "";
  if (hint) return hintText(table, hint);
  if (table.to_move !== ME) return t(`waiting.${table.phase}`, { name: seatName(table.to_move) });
  if (!myTurn) return "";
  if (table.phase !== "play") return t(playsHand ? "ask.hand_game" : `ask.${table.phase}`);
  return table.must_follow
    ? withSuit("follow", table.must_follow)
    : t(table.trick ? "your_turn" : "your_lead");
}
