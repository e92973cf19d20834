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

/** Like `fill`, but leaves the element alone if it would look the same. By their ids, controls stay focused or open. */
export function update(element, ...children) {
  const fresh = h("div", children);
  for (const { id } of element.querySelectorAll("details[open]")) fresh.querySelector(`#${id}`)?.setAttribute("open", "");
  if (fresh.innerHTML === element.innerHTML) return element;
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  fill(element, [...fresh.childNodes]);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return element;
}

/** Sets the parent's children. Those already in place are not moved, since a moved element loses the focus. */
export function reconcileChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) {
    if (!wanted.has(child)) child.remove();
  }
  for (const [index, child] of children.entries()) {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index]);
  }
}

/** A menu. `options` are pairs of value and label, and `onchoose` takes the value as it is given here. */
export function menu(attributes, options, chosen, onchoose) {
  return h("select", { ...attributes, onchange: ({ target }) => onchoose(options[target.selectedIndex][0]) },
    options.map(([value, label]) => h("option", { value: value ?? "", selected: value === chosen }, label)));
}
