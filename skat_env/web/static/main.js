// The flow of a match: send the player's move, then ask for each bot's move at a pace that people can follow.

import { request } from "./api.js";
import { cardPicture } from "./cards.js";
import { byId, fill, h, keepingFocus } from "./dom.js";
import { drawTable, matchVerdict, verdict } from "./felt.js";
import { focusNextMove, listenToKeys } from "./keyboard.js";
import { PACES, pace, pause, recall, remember } from "./settings.js";
import {
  closeSheet,
  languageChoices,
  showLastTrick,
  showMenu,
  showReview,
  showRules,
  showScores,
} from "./sheets.js";
import { ME, about, actionName, isolated, t, translatePage } from "./words.js";

const THINKING_MS = 750;
const LOOKING_MS = 1300;
const SWEEPING_MS = 280;
const COMMENTS_KEPT = 6;

const scene = { table: null, chosen: [], hint: null, notice: null, lying: null, busy: false, inLobby: false };
let bots = [];

const on = {
  move: (actions) => run(async () => present(await send("move", { actions }))),
  nextRound: () => run(async () => present(await send("next-round"))),
  review: (round) => showReview(scene.table, round),
  scores: () => showScores(scene.table),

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
    if (event.detail === 0 && scene.chosen.length > 1) byId("discard").focus();
  },

  hint: () =>
    run(async () => {
      scene.notice = "asking";
      draw();
      try {
        scene.hint = await request("GET", `tables/${scene.table.id}/hint`);
      } finally {
        scene.notice = null;
      }
      if (scene.table.phase === "discard") scene.chosen = scene.hint.actions;
    }),

  newMatch() {
    closeSheet();
    scene.inLobby = true;
    draw();
    byId("start").focus();
  },

  setting(name, value) {
    remember(name, value);
    applySettings();
  },
};

const send = (route, body = {}) =>
  request("POST", `tables/${scene.table.id}/${route}`, { step: scene.table.step, ...body });

/** Do one thing at a time, and then let the bots move until it is the player's turn. */
async function run(task) {
  if (scene.busy) return;
  scene.busy = true;
  byId("trouble").hidden = true;
  draw();
  try {
    await withResync(task);
    while (!scene.inLobby && ![ME, null].includes(scene.table.to_move)) await withResync(botMove);
  } catch (error) {
    report(error);
  } finally {
    scene.busy = false;
    draw();
    focusNextMove();
  }
}

/** Another tab, or a request whose answer was lost, may have moved the table on. */
async function withResync(task) {
  try {
    await task();
  } catch (error) {
    if (!["stale_step", "out_of_turn"].includes(error.code)) throw error;
    await load(scene.table.id);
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

async function botMove() {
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

async function load(id) {
  sitAt(await request("GET", `tables/${id}`));
  draw();
}

/** Show the table one step on. A finished trick lies for a moment, and then slides to its winner. */
async function present(table) {
  const before = scene.table;
  const shown = before.phase === "play" ? (table.trick ?? table.last_trick) : null;
  sitAt(table);
  scene.lying = shown?.winner == null ? null : shown;
  draw();
  if (table.contract && !before.contract)
    comment(about(table, table.declarer, "declares", { contract: actionName(table.contract) }));
  // The contracts appear where the discard button was, so a double tap must not reach them.
  if (table.contracts.length > 0) await pause(SWEEPING_MS);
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

function drawLobby() {
  fill(
    byId("fan"),
    ["CJ", "HJ", "SJ", "DJ"].map((card) => cardPicture(card)),
  );
  keepingFocus(() => fill(byId("lobby-languages"), languageChoices("lobby-lang", on.setting)));
  for (const select of document.querySelectorAll("#lobby select")) {
    const chosen = select.value || recall(select.id);
    const options = bots.map(({ name, cheats }) => {
      const note = cheats ? t("cheats") : t("bots").find(([bot]) => bot === name.split(":")[0])?.[1];
      return h(
        "option",
        { value: name, selected: name === chosen ? "" : null },
        isolated(name),
        note ? ` · ${note}` : null,
      );
    });
    fill(select, options);
  }
}

function applySettings() {
  document.documentElement.style.setProperty("--pace", PACES[pace()]);
  translatePage();
  drawLobby();
  draw();
}

async function startMatch() {
  const selects = [...document.querySelectorAll("#lobby select")];
  const old = scene.table;
  sitAt(await request("POST", "tables", { opponents: selects.map((select) => select.value) }));
  remember("table", scene.table.id);
  for (const select of selects) remember(select.id, select.value);
  scene.inLobby = false;
  draw();
  // If this fails, the old table expires by itself.
  if (old) request("DELETE", `tables/${old.id}`).catch(() => {});
}

/** Fetch the bots, and the match that this browser was playing. */
async function connect() {
  ({ bots } = await request("GET", "bots"));
  drawLobby();
  const id = scene.table?.id ?? recall("table");
  if (id) await load(id);
  else scene.inLobby = true;
}

const CLICKS = {
  start: () => run(startMatch),
  resume: () => run(() => (scene.inLobby = false)),
  retry: () => run(connect),
  "ask-hint": on.hint,
  "open-last-trick": () => showLastTrick(scene.table),
  "open-rules": showRules,
  "open-menu": () => showMenu(scene.inLobby ? null : scene.table, on),
  "close-sheet": closeSheet,
  sheet: (event) => event.target === event.currentTarget && closeSheet(),
};
for (const [id, handler] of Object.entries(CLICKS)) byId(id).addEventListener("click", handler);
addEventListener("online", () => byId("trouble").hidden || run(connect));
listenToKeys();
applySettings();
run(connect);
