// Building elements. Text always goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

/** `h("p.soft", {onclick}, ...children)`. Attributes that are null, and children that are null or false, are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return element;
}

export function icon(name, className = "icon") {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", className);
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#${name}`);
  return fill(svg, use);
}

/** Run `redraw`, and give the focus back to the element that replaces the focused one. */
export function keepingFocus(redraw) {
  const id = document.activeElement?.id;
  redraw();
  if (id && document.activeElement?.id !== id) byId(id)?.focus({ preventScroll: true });
}

/** A row of buttons of which one is chosen. `options` are `[value, label]` pairs. */
export function choices(group, options, chosen, choose) {
  return options.map(([value, label]) =>
    h(
      "button",
      { id: `${group}-${value}`, "aria-pressed": value === chosen, onclick: () => choose(value) },
      label,
    ),
  );
}
