// The sheets that open over the table: the menu, the rules, the scores, the last trick, hints and reviews.

import { recordAddress, request } from "./api.js";
import { cardPicture, emblem } from "./cards.js";
import { byId, choices, fill, h, keepingFocus } from "./dom.js";
import { hintDetails } from "./hints.js";
import { openMatches } from "./matches.js";
import { reviewContent } from "./review.js";
import { PACES, pace } from "./settings.js";
import { calls } from "./stages.js";
import {
  LANGUAGES,
  SEATS,
  TOURNAMENT,
  errorText,
  gameName,
  isolated,
  language,
  number,
  progressText,
  seatName,
  t,
  takenText,
} from "./words.js";

function show(title, ...content) {
  keepingFocus(() => {
    byId("sheet-title").textContent = title;
    fill(byId("sheet-body"), ...content).scrollTop = 0;
  });
  if (!byId("sheet").open) byId("sheet").showModal();
  if (!byId("sheet").contains(document.activeElement)) byId("close-sheet").focus();
}

/** Show `text` until the promised content comes, unless the player has gone on by then. */
async function showPromised(title, text, promise) {
  const waiting = h("p", { role: "status" }, text);
  show(title, waiting);
  const content = await promise.catch((error) => {
    if (!error.code) throw error;
    return h("p", {}, errorText(error));
  });
  if (waiting.isConnected && byId("sheet").open) show(title, content);
}

export const close = () => byId("sheet").close();

export function languageChoices(group, choose) {
  const names = Object.entries(LANGUAGES).map(([code, words]) => [
    code,
    h("span", { lang: code }, words.own_name),
  ]);
  return choices(group, names, language(), (code) => choose("lang", code));
}

export function showMenu(table, on) {
  const change = (name, value) => {
    on.setting(name, value);
    showMenu(table, on);
  };
  const paces = Object.keys(PACES)
    .filter((name) => PACES[name] > 0)
    .map((name) => [name, t(`paces.${name}`)]);
  const group = (key, buttons) => [
    h("h3", {}, t(key)),
    h("div.choices", { role: "group", "aria-label": t(key) }, buttons),
  ];
  const item = (name) => h("button", { id: `menu-${name}`, onclick: on[name] }, t(name));
  show(
    t("menu"),
    group("language", languageChoices("lang", change)),
    group(
      "pace",
      choices("pace", paces, pace(), (name) => change("pace", name)),
    ),
    table && [
      table.auction?.length > 0 && [h("h3", {}, t("auction")), calls(table)],
      h("h3", {}, t("match")),
      lineup(table),
      table.replay_of ? item("back_to_match") : [item("scores"), recordLink(table)],
      item("new_match"),
    ],
  );
}

/** Which bot plays each of the other seats. */
const lineup = ({ opponents }) =>
  opponents.map((bot, place) => h("p.soft.lineup", {}, `${seatName(place + 1)}: ${isolated(bot)}`));

export function showMatches(on) {
  const entry = (table) =>
    h(
      "button.match",
      { id: `resume-${table.id}`, onclick: () => on.resume(table.id) },
      h("p", {}, progressText(table)),
      h("p.soft", {}, SEATS.map((seat) => `${seatName(seat)} ${number(table.scores[seat])}`).join(" · ")),
      lineup(table),
    );
  const list = (tables) => (tables.length > 0 ? tables.map(entry) : h("p", {}, t("no_open_match")));
  showPromised(t("resume"), t("looking"), openMatches().then(list));
}

export function showRules(ruleset) {
  const rules = t(ruleset === TOURNAMENT ? "tournament_rules" : "rules_page");
  show(
    t("rules"),
    [...rules, ...t("controls")].map(([heading, text]) => [h("h3", {}, heading), h("p", {}, text)]),
  );
}

export function showLastTrick(table) {
  const trick = table.last_trick;
  const plays = trick.plays.map(({ seat, card }) => {
    const picture = cardPicture(card);
    picture.classList.toggle("winning", seat === trick.winner);
    return h("div", {}, picture, h("span.soft", {}, seatName(seat)));
  });
  show(t("last_trick"), h("div.plays", {}, plays), h("p.centred", {}, takenText(table, trick)));
}

export const showHint = (table, hint) => show(t("hint"), hintDetails(table, hint));

const recordLink = (table) =>
  table.results.length > 0 &&
  h("a.button", { id: "record", href: recordAddress(table), download: "" }, t("download"));

function scoreRow(table, result, round, on) {
  const gains = result.gains.map((gain, seat) => {
    if (seat !== result.declarer) return h("td", {}, number(gain));
    return h(result.declarer_won ? "td.won" : "td.lost", {}, number(gain), result.declarer_won ? " ✓" : " ✗");
  });
  const label = `${t("review_of", { round })}: ${gameName(result) || t("passed_in")}`;
  const game = result.contract ? [emblem(result.contract), table.auction ? [" ", number(result.value)] : null] : "–";
  const open = h("button", { "aria-label": label, onclick: () => on.review(round) }, `${round} `, game);
  return h("tr", {}, h("th", { scope: "row" }, open), gains);
}

export function showScores(table, on) {
  const rows = table.results.map((result, index) => scoreRow(table, result, index + 1, on));
  const heads = [t("round"), ...SEATS.map(seatName)].map((head) => h("th", { scope: "col" }, head));
  const totals = table.scores.map((score) => h("td", {}, number(score)));
  show(
    t("scores"),
    h(
      "table.scores",
      {},
      h("thead", {}, h("tr", {}, heads)),
      h("tbody", {}, rows),
      h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, t("score")), totals)),
    ),
    rows.length > 0 && h("p.soft", {}, t("scores_key"), table.auction ? [" ", t("list_key")] : null),
    recordLink(table),
  );
}

export function showReview(table, round, on) {
  const content = (review) => [
    reviewContent(table, review),
    h("footer", {}, h("button.primary", { id: "replay", onclick: () => on.replay(round) }, t("replay"))),
  ];
  const review = request("GET", `tables/${table.id}/rounds/${round}/review`);
  showPromised(t("review_of", { round }), t("reviewing"), review.then(content));
}
