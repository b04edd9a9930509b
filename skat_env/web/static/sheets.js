// The sheets that open over the table: the menu, the rules, the score sheet, the last trick and the review.

import { recordAddress, request } from "./api.js";
import { cardPicture, emblem } from "./cards.js";
import { byId, choices, fill, h, keepingFocus } from "./dom.js";
import { reviewContent } from "./review.js";
import { PACES, pace } from "./settings.js";
import { calls } from "./stages.js";
import { LANGUAGES, TOURNAMENT, gameName, language, rounded, seatName, t, takenText } from "./words.js";

function show(title, ...content) {
  keepingFocus(() => {
    byId("sheet-title").textContent = title;
    fill(byId("sheet-body"), ...content).scrollTop = 0;
  });
  if (!byId("sheet").open) byId("sheet").showModal();
  if (!byId("sheet").contains(document.activeElement)) byId("close-sheet").focus();
}

export const closeSheet = () => byId("sheet").close();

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
      h("button", { id: "menu-scores", onclick: on.scores }, t("scores")),
      recordLink(table),
      h("button", { id: "menu-new-match", onclick: on.newMatch }, t("new_match")),
    ],
  );
}

export function showRules(ruleset) {
  show(
    t("rules"),
    [...t(ruleset === TOURNAMENT ? "tournament_rules" : "rules_page"), t("keyboard")].map(([heading, text]) => [
      h("h3", {}, heading),
      h("p", {}, text),
    ]),
  );
}

export function showLastTrick(table) {
  const trick = table.last_trick;
  const plays = trick.plays.map(({ seat, card }) => {
    const picture = cardPicture(card);
    picture.classList.toggle("winning", seat === trick.winner);
    return h("div", {}, picture, h("span.soft", {}, seatName(table, seat)));
  });
  show(
    t("last_trick"),
    h("div.plays", {}, plays),
    h("p.centred", {}, takenText(table, trick)),
  );
}

const recordLink = (table) =>
  table.results.length > 0 &&
  h("a.button", { id: "record", href: recordAddress(table), download: "" }, t("download"));

function scoreRow(table, round, number) {
  const gains = round.gains.map((gain, seat) => {
    if (seat !== round.declarer) return h("td", {}, rounded(gain));
    return h(round.declarer_won ? "td.won" : "td.lost", {}, rounded(gain), round.declarer_won ? " ✓" : " ✗");
  });
  if (round.declarer === null) return h("tr", {}, h("th", { scope: "row" }, `${number} –`), gains);
  const open = h(
    "button",
    {
      "aria-label": `${t("review_of", { round: number })}: ${gameName(round)}`,
      onclick: () => showReview(table, number),
    },
    `${number} `,
    emblem(round.contract),
    table.auction ? [" ", rounded(round.value)] : null,
  );
  return h("tr", {}, h("th", { scope: "row" }, open), gains);
}

export function showScores(table) {
  const rows = table.results.map((round, index) => scoreRow(table, round, index + 1));
  const heads = [t("round"), ...table.scores.map((_, seat) => seatName(table, seat))];
  show(
    t("scores"),
    h(
      "table.scores",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          heads.map((head) => h("th", { scope: "col" }, head)),
        ),
      ),
      h("tbody", {}, rows),
      h(
        "tfoot",
        {},
        h(
          "tr",
          {},
          h("th", { scope: "row" }, t("score")),
          table.scores.map((score) => h("td", {}, rounded(score))),
        ),
      ),
    ),
    rows.length > 0 && h("p.soft", {}, t("scores_key"), table.auction ? [" ", t("list_key")] : null),
    recordLink(table),
  );
}

export async function showReview(table, round) {
  const waiting = h("p", { role: "status" }, t("reviewing"));
  const title = t("review_of", { round });
  show(title, waiting);
  const content = await request("GET", `tables/${table.id}/rounds/${round}/review`).then(
    (review) => reviewContent(table, review),
    (error) => h("p", {}, t(`errors.${error.code}`) ?? t("errors.other")),
  );
  if (waiting.isConnected && byId("sheet").open) show(title, content);
}
