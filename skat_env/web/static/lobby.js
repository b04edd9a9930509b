// The lobby: the game, its length and the opponents.

import { request } from "./api.js";
import { cardPicture } from "./cards.js";
import { byId, choices, fill, h, keepingFocus } from "./dom.js";
import { recall, remember, setting } from "./settings.js";
import { languageChoices } from "./sheets.js";
import { TOURNAMENT, isolated, seatName, t } from "./words.js";

const LENGTHS = ["6", "12", "36"];
const OPPONENTS = [1, 2];

/** For each ruleset that the server plays, its `bots` and their `levels`. */
let offers = {};

export async function fetchOffers() {
  const { rulesets } = await request("GET", "bots");
  const answers = rulesets.map(async (name) => [name, await request("GET", `bots?ruleset=${name}`)]);
  offers = Object.fromEntries(await Promise.all(answers));
}

export const chosenRuleset = () => setting("ruleset", Object.keys(offers), Object.keys(offers)[0]);
const chosenLength = () => setting("deals", LENGTHS, LENGTHS[0]);
const opponentKey = (seat) => `${chosenRuleset()}.opponent-${seat}`;

/** The body of the request that opens the chosen table. */
export const chosenTable = () => ({
  ruleset: chosenRuleset(),
  opponents: OPPONENTS.map((seat) => byId(`opponent-${seat}`).value),
  max_rounds: chosenRuleset() === TOURNAMENT ? Number(chosenLength()) : null,
});

export function drawLobby(change) {
  const isList = chosenRuleset() === TOURNAMENT;
  const row = (group, values, label, chosen) =>
    choices(
      group,
      values.map((value) => [value, label(value)]),
      chosen,
      (value) => change(group, value),
    );
  fill(
    byId("fan"),
    ["CJ", "HJ", "SJ", "DJ"].map((card) => cardPicture(card)),
  );
  keepingFocus(() => {
    const gameName = (ruleset) => t(`games.${ruleset}`);
    fill(byId("lobby-languages"), languageChoices("lobby-lang", change));
    fill(byId("rulesets"), row("ruleset", Object.keys(offers), gameName, chosenRuleset()));
    fill(byId("lengths"), row("deals", LENGTHS, (count) => t("deals", { count }), chosenLength()));
  });
  byId("rulesets").hidden = Object.keys(offers).length < 2;
  byId("lengths").hidden = !isList;
  byId("welcome").textContent = t(isList ? "welcome_list" : "welcome");
  byId("start").textContent = t(isList ? "start_list" : "start");
  if (chosenRuleset()) OPPONENTS.forEach(drawOpponents);
}

/** The bots with a level come first. */
function drawOpponents(seat) {
  const { bots, levels } = offers[chosenRuleset()];
  const names = bots.map(({ name }) => name);
  const remembered = recall(opponentKey(seat));
  const chosen = names.includes(remembered) ? remembered : names[0];
  const options = [...new Set([...Object.values(levels), ...names])].map((name) => {
    const level = Object.keys(levels).find((each) => levels[each] === name);
    const note = bots[names.indexOf(name)].cheats ? t("cheats") : t(`bots.${name.split(/[-:]/)[0]}`);
    const words = level ? [t(`levels.${level}`), isolated(name)] : [isolated(name), note];
    const label = words.filter((word) => typeof word === "string").join(" · ");
    return h("option", { value: name, selected: name === chosen ? "" : null }, label);
  });
  byId(`opponent-${seat}-label`).textContent = t("played_by", { name: seatName(seat) });
  const select = fill(byId(`opponent-${seat}`), options);
  select.onchange = () => remember(opponentKey(seat), select.value);
}
