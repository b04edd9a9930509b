// The flow of a match: send the player's move, then ask for each bot's move at a pace that people can follow.

import { request } from "./api.js";
import { byId, h } from "./dom.js";
import { drawTable } from "./felt.js";
import { focusNextMove, listenToKeys } from "./keyboard.js";
import { chosenRuleset, chosenTable, drawLobby, fetchOffers } from "./lobby.js";
import { matchVerdict, verdict } from "./results.js";
import { PACES, pace, pause, recall, remember, stored, wait } from "./settings.js";
import { closeSheet, showLastTrick, showMenu, showReview, showRules, showScores } from "./sheets.js";
import { advised } from "./stages.js";
import { ME, about, actionName, callName, gameName, isCard, seatName, t, translatePage } from "./words.js";

const THINKING_MS = 750;
const LOOKING_MS = 1300;
const SWEEPING_MS = 280;
const DOUBLE_TAP_MS = 500;
const COMMENTS_KEPT = 6;

const scene = { table: null, chosen: [], hint: null, notice: null, lying: null, busy: false, inLobby: false };

const on = {
  move: (actions) => runOnce(() => move(actions)),
  nextRound: () => runOnce(async () => present(await send("next-round"))),
  review: (round) => showReview(scene.table, round),
  scores: () => showScores(scene.table),

  choose(cards) {
    scene.chosen = cards;
    draw();
  },

  card(card, event) {
    const { table, chosen } = scene;
    if (scene.busy) return;
    if (!table.hand.find((held) => held.card === card).legal) {
      scene.notice = table.must_follow && "must_follow";
    } else if (table.phase === "discard") {
      scene.chosen = chosen.includes(card)
        ? chosen.filter((other) => other !== card)
        : [...chosen.slice(-1), card];
    } else {
      return on.move([card]);
    }
    draw();
    // A click without a pointer came from the keyboard.
    if (event.detail === 0 && scene.chosen.length > 1) focusSoon("discard");
  },

  hint: () => runOnce(askForHint),

  newMatch() {
    closeSheet();
    scene.inLobby = true;
    draw();
    focusSoon("start");
  },

  setting(name, value) {
    remember(name, value);
    applySettings();
  },
};

const send = (route, body = {}) =>
  request("POST", `tables/${scene.table.id}/${route}`, { step: scene.table.step, ...body });

const move = async (actions) => present(await send("move", { actions }));

/** The second half of a double tap or a double Enter finds the page still busy, whatever the pace. */
const runOnce = (task) => run(task, DOUBLE_TAP_MS);

/** The second half of a double Enter finds nothing to press. */
async function focusSoon(id) {
  document.activeElement.blur();
  await runOnce(() => {});
  byId(id)?.focus();
}

async function askForHint() {
  scene.notice = "asking";
  draw();
  const hint = await request("GET", `tables/${scene.table.id}/hint`).finally(() => (scene.notice = null));
  if (hint.step !== scene.table.step) return load(scene.table.id); // Another tab has moved on.
  scene.hint = hint;
  if (scene.table.phase === "discard") scene.chosen = advised(hint).filter(isCard);
}

/** Do one thing at a time, and then go on until the player has a choice. */
async function run(task, leastMilliseconds = 0) {
  if (scene.busy) return;
  scene.busy = true;
  const longEnough = wait(leastMilliseconds);
  byId("trouble").hidden = true;
  draw();
  try {
    await withResync(task);
    while (!scene.inLobby && needsNoChoice(scene.table)) await withResync(moveOn);
  } catch (error) {
    report(error);
  } finally {
    await longEnough;
    scene.busy = false;
    draw();
    focusNextMove();
  }
}

/** Another tab, or a request whose answer was lost, may have moved the table on or replaced it. */
async function withResync(task) {
  try {
    await task();
  } catch (error) {
    if (["stale_step", "out_of_turn"].includes(error.code)) return load(scene.table.id);
    const newest = stored("table");
    if (error.code !== "unknown_table" || !newest || newest === scene.table?.id) throw error;
    await load(newest, "replaced");
  }
}

function report(error) {
  if (!error.code) throw error;
  if (error.code === "unknown_table") {
    remember("table", "");
    Object.assign(scene, { table: null, inLobby: true });
  }
  byId("trouble-text").textContent = t(`errors.${error.code}`) ?? t("errors.other");
  byId("retry").textContent = t(error.code === "offline" ? "retry" : "close");
  byId("trouble").hidden = false;
}

const needsNoChoice = ({ to_move: mover, phase, choices }) =>
  mover === ME ? phase === "announcement" && choices.length === 1 : mover !== null;

async function moveOn() {
  if (scene.table.to_move === ME) return move(scene.table.choices);
  const [table] = await Promise.all([send("bot-move"), pause(THINKING_MS)]);
  await present(table);
}

function sitAt(table) {
  Object.assign(scene, {
    table,
    chosen: [],
    hint: null,
    lying: null,
    notice: table.stand_in ? "stand_in" : null,
  });
}

async function load(id, notice = null) {
  sitAt(await request("GET", `tables/${id}`));
  scene.notice ??= notice;
  draw();
}

/** Show the table one step on. A finished trick lies for a moment, and then slides to its winner. */
async function present(table) {
  const before = scene.table;
  const shown = before.phase === "play" ? (table.trick ?? table.last_trick) : null;
  sitAt(table);
  scene.lying = shown?.winner == null ? null : shown;
  draw();
  const call = table.auction?.length > before.auction?.length && table.auction.at(-1);
  if (call) comment(`${seatName(table, call.seat)}: ${callName(call)}`);
  if (table.phase === "play" && before.phase !== "play")
    comment(about(table, table.declarer, "declares", { contract: gameName(table) }));
  if (call && table.phase === "over") comment(verdict(table));
  if (!shown) return;
  const { seat, card } = shown.plays.at(-1);
  document.querySelector(`.trick .from-${seat}`).classList.add("arriving");
  comment(about(table, seat, "plays", { card: actionName(card) }));
  if (!scene.lying) return table.to_move === ME ? pause(SWEEPING_MS) : undefined;
  await pause(LOOKING_MS);
  document.querySelector(".trick").classList.add("leaving", `to-${shown.winner}`);
  await pause(SWEEPING_MS);
  scene.lying = null;
  draw();
  if (table.phase === "over") comment(table.winners.length > 0 ? matchVerdict(table) : verdict(table));
}

/** Tell a screen reader what others see happen. */
function comment(text) {
  const log = byId("commentary");
  log.append(h("p", {}, text));
  if (log.children.length > COMMENTS_KEPT) log.firstChild.remove();
}

function draw() {
  byId("lobby").hidden = !scene.inLobby;
  byId("table").hidden = scene.inLobby || !scene.table;
  byId("resume").hidden = !scene.table || scene.table.winners.length > 0;
  byId("start").disabled = scene.busy;
  byId("resume").disabled = scene.busy;
  if (scene.table) drawTable(scene, on);
  if (scene.inLobby) byId("progress").textContent = "";
}

function applySettings() {
  document.documentElement.style.setProperty("--pace", PACES[pace()]);
  translatePage();
  drawLobby(on.setting);
  draw();
}

async function startMatch() {
  const old = scene.table;
  sitAt(await request("POST", "tables", chosenTable()));
  remember("table", scene.table.id);
  scene.inLobby = false;
  draw();
  // If this fails, the old table expires by itself.
  if (old) request("DELETE", `tables/${old.id}`).catch(() => {});
}

/** Fetch the bots, and the match that this browser was playing. */
async function connect() {
  await fetchOffers();
  drawLobby(on.setting);
  const id = scene.table?.id ?? recall("table");
  if (id) await load(id);
  else scene.inLobby = true;
}

const CLICKS = {
  start: () => runOnce(startMatch),
  resume: () => runOnce(() => (scene.inLobby = false)),
  retry: () => run(connect),
  "ask-hint": on.hint,
  "open-last-trick": () => showLastTrick(scene.table),
  "open-rules": () => showRules(scene.inLobby ? chosenRuleset() : scene.table?.ruleset),
  "open-menu": () => showMenu(scene.inLobby ? null : scene.table, on),
  "close-sheet": closeSheet,
  sheet: (event) => event.target === event.currentTarget && closeSheet(),
};
for (const [id, handler] of Object.entries(CLICKS)) byId(id).addEventListener("click", handler);
addEventListener("online", () => byId("trouble").hidden || run(connect));
listenToKeys();
applySettings();
run(connect);
