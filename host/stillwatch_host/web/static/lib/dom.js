// Builds elements. Strings always become text nodes, so nothing that a camera sends can become markup.

function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const property of Object.entries(value)) element.style.setProperty(...property);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** An HTML element from a selector such as `p.note.bad`, its attributes if any, and its children. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : null;
  const element = populate(document.createElement(tag || "div"), attributes, rest);
  element.classList.add(...classes.filter(Boolean));
  return element;
}

export function svg(tag, attributes, ...children) {
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces an element's children, skipping null, false and "", so that a child can be conditional. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Binds single-key shortcuts. A key that the focused control handles is left to it. */
export function onKeys(actions, signal) {
  document.addEventListener("keydown", (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const target = /** @type {Element} */ (event.target);
    const forControl = target.closest(event.key === " " ? "button, select, dialog" : "input:not([type=range]), select, dialog");
    const forSlider = event.key.startsWith("Arrow") && target.matches("input");
    if (modified || forControl || forSlider || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }, { signal });
}
