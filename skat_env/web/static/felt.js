// Draws the table from the server's state. It decides nothing about the game.

import { cardFace, cardPicture, emblem, pictures } from "./cards.js";
import { byId, fill, h, icon, keepingFocus } from "./dom.js";
import { ME, about, actionName, isCard, isolated, percent, seatName, suitOf, t } from "./words.js";

/**
 * `scene` holds the server's `table` and what only the page knows: the `chosen` discards, the `hint`, a
 * `notice`, whether it is `busy`, and a finished trick that is still `lying`. `on` holds what each control does.
 */
export function drawTable(scene, on) {
  const { table, lying } = scene;
  const myTurn = table.to_move === ME && !scene.busy;
  keepingFocus(() => {
    byId("progress").textContent = t("progress", table);
    byId("table").classList.toggle("settled", table.phase === "over" && !lying);
    Object.assign(byId("table").dataset, { phase: table.phase, step: table.step });
    byId("table").dataset.waiting = scene.busy ? "server" : "player";
    table.scores.forEach((_, seat) => drawSeat(scene, seat));
    fill(
      byId("contract"),
      table.contract && [
        emblem(table.contract),
        h("span", { "aria-hidden": true }, actionName(table.contract)),
      ],
    );
    fill(byId("centre"), centre(scene, on));
    drawHand(scene, myTurn, on);
    drawPrompt(scene, myTurn);
    byId("ask-hint").disabled = table.to_move !== ME;
    byId("open-last-trick").disabled = !table.last_trick;
  });
}

function drawSeat({ table, lying }, seat) {
  const [score, declares] = [table.scores[seat], seat === table.declarer];
  const race = h("i");
  race.style.width = `${Math.min(100, (100 * score) / table.target)}%`;
  const gain = table.phase === "over" ? table.results.at(-1).gains[seat] : table.trick_points[seat];
  const element = fill(
    byId(`seat-${seat}`),
    h(
      "div.line",
      {},
      h("span.name", {}, seatName(table, seat)),
      h("strong.score", {}, h("span.unseen", {}, t("score")), score),
    ),
    h("div.race", {}, race),
    h(
      "div.line.detail",
      {},
      h(declares ? "span.declarer" : "span", {}, t(declares ? "declarer" : "defender")),
      h("span", {}, h("span.unseen", {}, t("this_round")), isolated(`+${gain}`)),
    ),
    seat !== ME &&
      h(
        "div.backs",
        {},
        Array.from({ length: table.hand_sizes[seat] }, () => h("i")),
      ),
  );
  element.setAttribute("aria-label", seatName(table, seat));
  element.classList.toggle("to-move", seat === table.to_move && !lying);
}

function centre(scene, on) {
  const { table, lying } = scene;
  if (lying || table.phase === "play") return trick(table, lying ?? table.trick);
  if (table.phase === "over") return result(table, on);
  if (table.declarer !== ME) return h("div.stage", {}, h("div.cards", {}, h("i.slot"), h("i.slot")));
  return table.phase === "discard" ? discardStage(scene, on) : contractStage(scene, on);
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

function discardStage({ chosen }, on) {
  const slots = [0, 1].map((place) => (chosen[place] ? cardPicture(chosen[place]) : h("i.slot")));
  const attributes = {
    id: "discard",
    disabled: slots.length > chosen.length ? "" : null,
    onclick: () => on.move(chosen),
  };
  return h("div.stage", {}, h("div.cards", {}, slots), h("button.primary", attributes, t("discard")));
}

function contractStage({ table, hint }, on) {
  const bids = table.contracts.map((contract) =>
    h(
      `button.bid.${contract}${hint?.actions.includes(contract) ? ".advised" : ""}`,
      { id: `bid-${contract}`, onclick: () => on.move([contract]) },
      icon(contract),
      actionName(contract),
      hint?.probabilities[contract] > 0 &&
        h("span.share", {}, isolated(percent(hint.probabilities[contract]))),
    ),
  );
  return h("div.stage", {}, h("div.bids", { role: "group", "aria-label": t("name_contract") }, bids));
}

export function verdict(table) {
  const { declarer, declarer_won: declarerWon } = table.results.at(-1);
  if (declarer === ME) return t(declarerWon ? "round_won" : "round_lost");
  return declarerWon ? t("declarer_won", { name: seatName(table, declarer) }) : t("defence_won");
}

export function matchVerdict(table) {
  const names = table.winners.map((seat) => seatName(table, seat)).join(t("comma"));
  return table.winners.length > 1
    ? t("match_shared", { names })
    : about(table, table.winners[0], "match_won");
}

function result(table, on) {
  const round = table.results.at(-1);
  const isLast = table.winners.length > 0;
  const side = (points, label) => h("div", {}, h("strong", {}, points), h("span.soft", {}, t(label)));
  return h(
    "div.stage.result",
    {},
    h("h2", {}, isLast ? matchVerdict(table) : verdict(table)),
    isLast && h("p", {}, verdict(table)),
    h(
      "div.tally",
      {},
      side(round.declarer_points, "declarer"),
      h("div", {}, pictures(round.discards), h("span.soft", {}, t("discards"))),
      side(round.defender_points, "defenders"),
    ),
    h(
      "div.choices",
      {},
      h("button", { id: "review", onclick: () => on.review(table.round) }, t("review")),
      h("button", { id: "scores", onclick: on.scores }, t("scores")),
    ),
    h(
      "div.choices",
      {},
      isLast
        ? h("button.primary", { id: "again", onclick: on.newMatch }, t("new_match"))
        : h("button.primary", { id: "next-round", onclick: on.nextRound }, t("next_round")),
    ),
  );
}

// A card keeps its element from one drawing to the next, so that it keeps the focus and moves smoothly.
function drawHand({ table, chosen, hint }, myTurn, on) {
  const hand = byId("hand");
  const buttons = table.hand.map(({ card, legal, trump, from_skat: fromSkat }) => {
    const button =
      byId(`card-${card}`) ??
      h(`button.card.${suitOf(card)}`, { id: `card-${card}`, onclick: (event) => on.card(card, event) });
    const share = hint?.probabilities[card] ?? 0;
    const tag =
      share >= 0.005 ? h("span.tag.share", {}, percent(share)) : fromSkat && h("span.tag", {}, t("skat"));
    const isPlaying = myTurn && table.phase === "play";
    const marks = {
      trump,
      playable: isPlaying && legal,
      barred: isPlaying && !legal,
      advised: hint?.actions.includes(card),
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

function briefName(action) {
  if (!isCard(action)) return [actionName(action), icon(action)];
  const seen = h("span", { "aria-hidden": true }, t(`ranks.${action[1]}`), icon(suitOf(action)));
  return [seen, h("span.unseen", {}, actionName(action))];
}

function promptText({ table, lying, notice, hint }, myTurn) {
  if (lying) return about(table, lying.winner, "takes", lying);
  if (notice) return notice === "must_follow" ? withSuit(notice, table.must_follow) : t(notice);
  if (table.phase === "over") return "";
  if (hint) {
    const names = hint.actions.map((action, place) => [place > 0 && t("comma"), briefName(action)]);
    return [t("advice", { name: isolated(hint.bot) }), " ", names];
  }
  if (table.to_move !== ME) return t(`waiting.${table.phase}`, { name: seatName(table, table.to_move) });
  if (!myTurn) return "";
  if (table.phase !== "play") return t(table.phase === "discard" ? "choose_discards" : "name_contract");
  return table.must_follow
    ? withSuit("follow", table.must_follow)
    : t(table.trick ? "your_turn" : "your_lead");
}
