// The matches that this browser has begun, and the table at which this tab sits.

import { request } from "./api.js";
import { inBrowser, inTab } from "./storage.js";

// Each match has a key of its own, so that no tab overwrites what another has added.
const MATCH = "skat.match.";
const TABLE = "skat.table";

export const tabsTable = () => inTab[TABLE];
export const leaveTable = () => delete inTab[TABLE];

export function keepTable({ id, replay_of: match, winners }) {
  inTab[TABLE] = id;
  if (match || winners.length > 0) delete inBrowser[MATCH + id];
  else inBrowser[MATCH + id] = Date.now();
}

/** Their ids, the one last played first. */
export const keptMatches = () =>
  Object.keys(inBrowser)
    .filter((key) => key.startsWith(MATCH))
    .sort((one, other) => inBrowser[other] - inBrowser[one])
    .map((key) => key.slice(MATCH.length));

/** Fetch those that are still open, and forget the others. This also puts off their expiry. */
export const openMatches = async () => (await Promise.all(keptMatches().map(fetchIfOpen))).filter(Boolean);

async function fetchIfOpen(id) {
  try {
    const table = await request("GET", `tables/${id}`);
    if (table.winners.length === 0) return table;
  } catch (error) {
    if (error.code !== "unknown_table") throw error;
  }
  delete inBrowser[MATCH + id];
  return null;
}
