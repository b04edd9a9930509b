// The settings that the browser remembers: the language, the pace and the lobby's choices.

import { inBrowser } from "./storage.js";

/** Those that were made in this tab, which another tab's do not override. */
const remembered = new Map();

export const recall = (name) => remembered.get(name) ?? inBrowser[`skat.${name}`];

export function remember(name, value) {
  remembered.set(name, value);
  inBrowser[`skat.${name}`] = value;
}

/** A setting from the address (`?lang=ar`), unless it has since been changed here, or else the stored one. */
export function setting(name, allowed, fallback) {
  const wishes = [remembered.get(name), new URLSearchParams(location.search).get(name), recall(name)];
  return wishes.find((wish) => allowed.includes(wish)) ?? fallback;
}

export const PACES = { slow: 1.6, normal: 1, fast: 0.5, instant: 0 };

export const pace = () => setting("pace", Object.keys(PACES), "normal");

/** Wait for this long at the normal pace. */
export const pause = (milliseconds) =>
  PACES[pace()] > 0 ? new Promise((resolve) => setTimeout(resolve, milliseconds * PACES[pace()])) : null;
