// The sheets that open over the table: the menu, the rules, the scores, the last trick and the review.

import { recordAddress, request } from "./api.js";
import { cardPicture, emblem, pictures } from "./cards.js";
import { byId, choices, fill, h, keepingFocus } from "./dom.js";
import { PACES, pace } from "./settings.js";
import { LANGUAGES, ME, about, isolated, language, seatName, t } from "./words.js";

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
      h("h3", {}, t("match")),
      h("button", { id: "menu-scores", onclick: on.scores }, t("scores")),
      recordLink(table),
      h("button", { id: "menu-new-match", onclick: on.newMatch }, t("new_match")),
    ],
  );
}

export function showRules() {
  show(
    t("rules"),
    t("rules_page").map(([heading, text]) => [h("h3", {}, heading), h("p", {}, text)]),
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
    h("p.centred", {}, about(table, trick.winner, "takes", trick)),
  );
}

const recordLink = (table) =>
  table.results.length > 0 &&
  h("a.button", { id: "record", href: recordAddress(table), download: "" }, t("download"));

export function showScores(table) {
  const rows = table.results.map((round, index) => {
    const label = t("review_of", { round: index + 1 });
    const gains = round.gains.map((gain, seat) => {
      if (seat !== round.declarer) return h("td", {}, gain);
      return h(round.declarer_won ? "td.won" : "td.lost", {}, gain, round.declarer_won ? " ✓" : " ✗");
    });
    const open = h(
      "button",
      { "aria-label": label, onclick: () => showReview(table, index + 1) },
      `${index + 1} `,
      emblem(round.contract),
    );
    return h("tr", {}, h("th", { scope: "row" }, open), gains);
  });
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
          table.scores.map((score) => h("td", {}, score)),
        ),
      ),
    ),
    rows.length > 0 && h("p.soft", {}, t("scores_key")),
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

function reviewContent(table, review) {
  const entries = (isMine) =>
    review.mistakes.filter(({ seat }) => (seat === ME) === isMine).map((found) => mistake(table, found));
  const [mine, others] = [entries(true), entries(false)];
  const outcome = review.won ? "review_won" : review.could_have_won ? "review_missed" : "review_hopeless";
  return [
    h("p", { id: "review-outcome", role: "status" }, h("strong", {}, t(outcome))),
    h("p.soft", {}, t("review_note")),
    mine.length > 0 ? mine : h("p", {}, t("no_mistakes")),
    others.length > 0 &&
      h("details", {}, h("summary", {}, t("others_mistakes", { count: others.length })), others),
  ];
}

function mistake(table, found) {
  const part = (label, actions) =>
    actions.length > 0 && h("div", {}, h("span.soft", {}, t(label)), pictures(actions));
  return h(
    found.decisive ? "div.mistake.decisive" : "div.mistake",
    {},
    h(
      "div.line",
      {},
      h("strong", {}, t(`moments.${found.phase}`, found), " · ", seatName(table, found.seat)),
      h("span.cost", {}, t("cost", { points: isolated(`−${found.cost}`) })),
    ),
    h(
      "div.moves",
      {},
      part("on_table", found.lying),
      part("chosen", [found.action]),
      part("better", found.best),
    ),
    found.decisive && h("p.soft", {}, t("decisive")),
  );
}
