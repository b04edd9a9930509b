// Draws the table from the server's state. It decides nothing about the game.

import { cardFace, cardPicture, emblem } from "./cards.js";
import { byId, fill, h, icon, keepingFocus } from "./dom.js";
import { result } from "./results.js";
import { advised, expectation, stage } from "./stages.js";
import {
  ME,
  actionName,
  gameName,
  isCard,
  isolated,
  percent,
  rounded,
  seatName,
  signed,
  suitOf,
  t,
  takenText,
} from "./words.js";

/**
 * `scene` holds the server's `table` and what only the page knows: the `chosen` discards, the `hint`, a
 * `notice`, whether it is `busy`, and a finished trick that is still `lying`. `on` holds what each control does.
 */
export function drawTable(scene, on) {
  const { table, lying } = scene;
  const myTurn = table.to_move === ME && !scene.busy;
  const isSettled = table.phase === "over" && !lying;
  keepingFocus(() => {
    byId("progress").textContent = t(table.target ? "progress" : "progress_list", table);
    byId("table").classList.toggle("settled", isSettled);
    Object.assign(byId("table").dataset, { phase: table.phase, step: table.step });
    byId("table").dataset.waiting = scene.busy ? "server" : "player";
    table.scores.forEach((_, seat) => drawSeat(scene, seat));
    drawContract(table);
    fill(byId("open-hand"), showsOpenHand(table) && table.open_hand.map((card) => cardPicture(card)));
    fill(byId("centre"), isSettled ? result(table, on) : stage(scene, on));
    drawHand(scene, myTurn, on);
    drawPrompt(scene, myTurn);
    byId("ask-hint").disabled = table.to_move !== ME;
    byId("open-last-trick").disabled = !table.last_trick;
  });
}

const showsOpenHand = (table) => table.phase === "play" && table.declarer !== ME && table.open_hand?.length > 0;

function drawContract(table) {
  fill(
    byId("contract"),
    table.contract && [emblem(table.contract), h("span.game", {}, gameName(table))],
    table.bid > 0 && h("span.soft", {}, t("highest_bid", table)),
  );
}

/** Card points add to the score only in a race, and count for nothing in Null. */
function gainText(table, seat) {
  if (table.phase === "over") return signed(table.results.at(-1).gains[seat]);
  if (table.phase !== "play" || table.contract === "null") return null;
  return table.target ? signed(table.trick_points[seat]) : isolated(`${table.trick_points[seat]}/120`);
}

function drawSeat({ table, lying }, seat) {
  const [score, declares] = [table.scores[seat], seat === table.declarer];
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
      h("strong.score", {}, h("span.unseen", {}, t("score")), rounded(score)),
      h("span.name", {}, seatName(table, seat)),
    ),
    table.target !== null && h("div.race", {}, race),
    h(
      "div.detail",
      {},
      h(declares ? "span.declarer" : "span", {}, t(role)),
      gain && h("span", {}, h("span.unseen", {}, t("this_round")), gain),
    ),
    seat !== ME && !showsOpenHand(table) && h("div.backs", {}, backs),
  );
  element.setAttribute("aria-label", seatName(table, seat));
  element.classList.toggle("to-move", seat === table.to_move && !lying);
}

// A card keeps its element from one drawing to the next, so that it keeps the focus and moves smoothly.
function drawHand({ table, chosen, hint }, myTurn, on) {
  const hand = byId("hand");
  const buttons = table.hand.map(({ card, legal, trump, from_skat: fromSkat }) => {
    const button =
      byId(`card-${card}`) ??
      h(`button.card.${suitOf(card)}`, { id: `card-${card}`, onclick: (event) => on.card(card, event) });
    const tag = expectation(hint, card) ?? (fromSkat && h("span.tag", {}, t("skat")));
    const isPlaying = myTurn && table.phase === "play";
    const marks = {
      trump,
      playable: isPlaying && legal,
      barred: isPlaying && !legal,
      advised: advised(hint).includes(card),
    };
    for (const [mark, isSet] of Object.entries(marks)) button.classList.toggle(mark, Boolean(isSet));
    button.setAttribute(
      "aria-label",
      [actionName(card), trump && t("trump"), tag.textContent].filter(Boolean).join(t("comma")),
    );
    button.setAttribute("aria-disabled", !(myTurn && legal));
    if (table.phase === "discard" && legal) button.setAttribute("aria-pressed", chosen.includes(card));
    else button.removeAttribute("aria-pressed");
    return fill(button, cardFace(card), tag);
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

/** A sentence with a suit in it. Suit names differ by region, so the symbol always follows the name. */
function withSuit(key, group) {
  const [before, after] = t(key, { suit: "\0" }).split("\0");
  return [before, t(`groups.${group}`), group !== "trumps" && icon(group), after];
}

function briefName(action, table) {
  if (action === "jump") return briefName("bid", table);
  if (action in t("choices")) return t(`choices.${action}`, table);
  if (!isCard(action)) return [actionName(action), action !== "null" && icon(action)];
  const seen = h("span", { "aria-hidden": true }, t(`ranks.${action[1]}`), icon(suitOf(action)));
  return [seen, h("span.unseen", {}, actionName(action))];
}

function hintText(table, hint) {
  const names = advised(hint).map((action, place) => [place > 0 && t("comma"), briefName(action, table)]);
  const [best] = hint.moves;
  const hasSide = best && table.declarer !== null;
  return [
    [t("advice"), " ", names, hasSide ? ` · ${t("win_chance", { chance: percent(best.win_chance) })}` : null],
    best ? h("small", {}, t("hint_key")) : null,
  ];
}

function promptText({ table, lying, notice, hint }, myTurn) {
  if (lying) return takenText(table, lying);
  if (notice) return notice === "must_follow" ? withSuit(notice, table.must_follow) : t(notice);
  if (table.phase === "over") return "";
  if (hint) return hintText(table, hint);
  if (table.to_move !== ME) return t(`waiting.${table.phase}`, { name: seatName(table, table.to_move) });
  if (!myTurn) return "";
  if (table.phase !== "play") return t(`ask.${table.phase}`);
  return table.must_follow
    ? withSuit("follow", table.must_follow)
    : t(table.trick ? "your_turn" : "your_lead");
}
