// What the browser remembers: the table's id, the language, the pace and the lobby's choices.

const remembered = new Map();

export const recall = (name) => remembered.get(name) ?? stored(name);

/** As all tabs of this browser see it. */
export function stored(name) {
  try {
    return localStorage.getItem(`skat.${name}`);
  } catch {
    return null;
  }
}

export function remember(name, value) {
  remembered.set(name, value);
  try {
    localStorage.setItem(`skat.${name}`, value);
  } catch {
    // Storage may be switched off. The setting then lasts until the page is left.
  }
}

/** A setting from the address (`?lang=ar`), unless it has since been changed here, or else the stored one. */
export function setting(name, allowed, fallback) {
  const wishes = [remembered.get(name), new URLSearchParams(location.search).get(name), recall(name)];
  return wishes.find((wish) => allowed.includes(wish)) ?? fallback;
}

export const PACES = { slow: 1.6, normal: 1, fast: 0.5, instant: 0 };

export const pace = () => setting("pace", Object.keys(PACES), "normal");

export const wait = (milliseconds) =>
  milliseconds ? new Promise((resolve) => setTimeout(resolve, milliseconds)) : Promise.resolve();

/** Wait for this long at the normal pace. */
export const pause = (milliseconds) => wait(milliseconds * PACES[pace()]);
