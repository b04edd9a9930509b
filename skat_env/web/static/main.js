// The flow of a match: send the player's move, then ask for each bot's move at a pace that people can follow.

import { request } from "./api.js";
import { canConfirm, onwardStep } from "./dock.js";
import { byId, h } from "./dom.js";
import { drawTable } from "./felt.js";
import { listenToKeys, restFocus } from "./keyboard.js";
import { chosenRuleset, chosenTable, drawLobby, fetchOffers } from "./lobby.js";
import { keepTable, keptMatches, leaveTable, openMatches, tabsTable } from "./matches.js";
import { matchVerdict, verdict } from "./results.js";
import { PACES, pace, pause, remember } from "./settings.js";
import * as sheets from "./sheets.js";
import { ME, about, actionName, callName, errorText, gameName, seatName, t, translatePage } from "./words.js";

const THINKING_MS = 750;
const LOOKING_MS = 1300;
const SWEEPING_MS = 280;
const COMMENTS_KEPT = 6;
const SIGNS_OF_FALLING_BEHIND = ["stale_step", "out_of_turn", "illegal_move", "match_over"];

const UNDECIDED = { chosen: [], playsHand: false, hint: null, notice: null };
const scene = { ...UNDECIDED, table: null, lying: null, busy: false, isLeaving: false, inLobby: false };
let running = null;

const on = {
  choose: (chosen) => change({ chosen }),

  card(card) {
    const { table, chosen } = scene;
    if (scene.busy) return;
    if (!table.hand.find((held) => held.card === card).legal) {
      if (table.must_follow) change({ chosen: [], notice: "must_follow" });
    } else if (table.phase !== "discard") change({ chosen: [card], notice: null });
    else if (chosen.includes(card)) on.choose(chosen.filter((other) => other !== card));
    else on.choose([...chosen.slice(-1), card]);
  },

  /** The server hears of a Hand game only with its contract, so until then the player can go back. */
  confirm() {
    const { chosen, playsHand } = scene;
    if (!canConfirm(scene)) return;
    if (chosen[0] === "hand") change({ ...UNDECIDED, playsHand: true });
    else run(() => move(playsHand ? ["hand", ...chosen] : chosen));
  },

  back: () => scene.busy || change(UNDECIDED),
  hint: () => (scene.hint?.moves.length > 0 ? sheets.showHint(shownTable(), scene.hint) : run(askForHint)),
  scores: () => sheets.showScores(scene.table, on),
  review: (round) => sheets.showReview(scene.table, round, on),
  replay: (round) => leaveFor(() => join("POST", `tables/${scene.table.id}/rounds/${round}/replay`)),
  resume: (id) => leaveFor(() => load(id)),
  next_round: () => run(async () => present(await send("next-round"))),
  back_to_match: () => on.resume(scene.table.replay_of),

  new_match() {
    const enter = () => change({ inLobby: true });
    enter();
    leaveFor(enter); // A request that was under way may have loaded the table again.
  },

  setting(name, value) {
    remember(name, value);
    applySettings();
  },
};

const shownTable = ({ table, playsHand } = scene) =>
  playsHand ? { ...table, ...table.hand_game, phase: "contract", is_hand: true } : table;

const send = (route, body = {}) =>
  request("POST", `tables/${scene.table.id}/${route}`, { step: scene.table.step, ...body });

const move = async (actions) => present(await send("move", { actions }));

async function askForHint() {
  change({ notice: "asking" });
  const path = `tables/${scene.table.id}/hint${scene.playsHand ? "?after=hand" : ""}`;
  const hint = await request("GET", path).finally(() => (scene.notice = null));
  if (hint.step !== scene.table.step) return load(scene.table.id); // Another tab has moved on.
  scene.hint = hint;
}

/** Do one thing at a time, and then go on until the player has a choice. */
function run(task) {
  if (!scene.busy) running = work(task);
}

async function work(task) {
  byId("trouble").hidden = true;
  change({ busy: true });
  try {
    await withResync(task);
    while (!scene.inLobby && !scene.isLeaving && needsNoChoice(scene.table)) await withResync(moveOn);
  } catch (error) {
    report(error);
  } finally {
    change({ busy: false });
  }
}

/** Leave this table as it stands, even while its bots are moving. */
async function leaveFor(task) {
  sheets.close();
  scene.isLeaving = true;
  await running;
  scene.isLeaving = false;
  run(task);
}

/** Another tab, or a request whose answer was lost, may have moved the table on. Or it has expired. */
async function withResync(task) {
  try {
    await task();
  } catch (error) {
    if (SIGNS_OF_FALLING_BEHIND.includes(error.code)) return load(scene.table.id);
    if (error.code === "unknown_table") {
      leaveTable();
      scene.table = null;
      scene.inLobby = true;
      await openMatches();
    }
    throw error;
  }
}

function report(error) {
  if (!error.code) throw error;
  byId("trouble-text").textContent = errorText(error);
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

function sitAt(table, lying = null) {
  keepTable(table);
  change({ ...UNDECIDED, table, lying, notice: table.stand_in ? "stand_in" : null });
}

/** Sit down at the table that this request gives. A match stays open when it is left, but a replay does not. */
async function join(...asking) {
  const [old, table] = [scene.table, await request(...asking)];
  scene.inLobby = false;
  sitAt(table);
  // If this fails, the replay expires by itself.
  if (old?.replay_of && old.id !== table.id) request("DELETE", `tables/${old.id}`).catch(() => {});
}

const load = (id) => join("GET", `tables/${id}`);

/** Show the table one step on. A finished trick lies for a moment, and then slides to its winner. */
async function present(table) {
  const before = scene.table;
  const shown = before.phase === "play" ? (table.trick ?? table.last_trick) : null;
  sitAt(table, shown?.winner == null ? null : shown);
  const call = table.auction?.length > before.auction?.length && table.auction.at(-1);
  if (call) comment(`${seatName(call.seat)}: ${callName(call)}`);
  if (table.phase === "play" && before.phase !== "play")
    comment(about(table.declarer, "declares", { contract: gameName(table) }));
  if (call && table.phase === "over") comment(verdict(table));
  if (!shown) return;
  const { seat, card } = shown.plays.at(-1);
  document.querySelector(`.trick .from-${seat}`).classList.add("arriving");
  comment(about(seat, "plays", { card: actionName(card) }));
  if (!scene.lying) return table.to_move === ME ? pause(SWEEPING_MS) : undefined;
  await pause(LOOKING_MS);
  document.querySelector(".trick").classList.add("leaving", `to-${shown.winner}`);
  await pause(SWEEPING_MS);
  change({ lying: null });
  if (table.phase === "over") comment(table.winners.length > 0 ? matchVerdict(table) : verdict(table));
}

/** Tell a screen reader what others see happen. */
function comment(text) {
  const log = byId("commentary");
  log.append(h("p", {}, text));
  if (log.children.length > COMMENTS_KEPT) log.firstChild.remove();
}

function change(parts) {
  Object.assign(scene, parts);
  draw();
}

function draw() {
  byId("lobby").hidden = !scene.inLobby;
  byId("table").hidden = scene.inLobby || !scene.table;
  byId("start").disabled = scene.busy;
  byId("resume").hidden = keptMatches().length === 0;
  if (scene.table) drawTable({ ...scene, table: shownTable() }, on);
  if (scene.inLobby) byId("progress").textContent = "";
  restFocus();
}

function applySettings() {
  document.documentElement.style.setProperty("--pace", PACES[pace()]);
  translatePage();
  drawLobby(on.setting);
  draw();
}

/** Fetch the bots, and the table at which this tab was sitting. */
async function connect() {
  await fetchOffers();
  drawLobby(on.setting);
  if (tabsTable() && !scene.inLobby) await load(tabsTable());
  else scene.inLobby = true;
}

const CLICKS = {
  start: () => run(() => join("POST", "tables", chosenTable())),
  resume: () => sheets.showMatches(on),
  retry: () => run(connect),
  confirm: on.confirm,
  back: on.back,
  onward: () => on[onwardStep(scene.table)](),
  "leave-replay": on.back_to_match,
  "ask-hint": on.hint,
  "open-last-trick": () => sheets.showLastTrick(scene.table),
  "open-rules": () => sheets.showRules(scene.inLobby ? chosenRuleset() : scene.table?.ruleset),
  "open-menu": () => sheets.showMenu(scene.inLobby ? null : scene.table, on),
  "close-sheet": sheets.close,
  sheet: (event) => event.target === event.currentTarget && sheets.close(),
};
for (const [id, handler] of Object.entries(CLICKS)) byId(id).addEventListener("click", handler);
// The second of two presses on a sheet reaches what lay under it, which may be #confirm.
byId("sheet").addEventListener("close", () => on.choose([]));
addEventListener("online", () => byId("trouble").hidden || run(connect));
addEventListener("storage", () => scene.inLobby && draw());
listenToKeys();
applySettings();
run(connect);
