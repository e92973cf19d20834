// Notes, empty states, lists, tables, toasts and dialogs.

import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

const TOAST_MS = 4000;
const NOTE_ICONS = { good: "check", warn: "alert", bad: "alert", "": "info" };

/** `tone` is "good", "warn", "bad" or "". */
export const note = (tone, ...words) => h(`p.note.${tone}`, icon(NOTE_ICONS[tone]), h("span", words));

export const emptyState = (symbol, title, explanation, ...rest) =>
  h(".empty.card", icon(symbol), h("h2", title), h("p.muted", explanation), rest);

/** A list of names and values, without those whose value is missing. */
export const definitionList = (values, style = "") =>
  h(`dl.facts.${style}`, Object.entries(values).map(([name, value]) => value && h("div", h("dt", name), h("dd", value))));

export function toast(text, tone = "") {
  const message = h(`p.${tone}`, text);
  fill(document.getElementById("toasts"), message);
  setTimeout(() => message.remove(), TOAST_MS);
}

/** Shows a modal form, and resolves to whether a button with the value "yes" closed it. Leaving the view cancels it. */
export function showDialog(title, content, buttons, style = "") {
  const dialog = h(`dialog.card.padded.${style}`, { "aria-label": title },
    h("form.stack", { method: "dialog" }, h("h2", title), content, h(".row", h("button.push", "Cancel"), buttons)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

export const confirmDialog = (question, explanation, verb) =>
  showDialog(question, h("p.muted", explanation), h("button.danger", { value: "yes", "data-once": true }, verb));

/** A click handler that disables its button until `work` is done. */
export const whileDisabled = (work) => async ({ currentTarget }) => {
  if (currentTarget.ariaDisabled === "true") return;
  currentTarget.ariaDisabled = true;
  try {
    await work();
  } finally {
    currentTarget.ariaDisabled = null;
  }
};

/** A table that scrolls sideways if it must. */
export const table = (titles, rows) => h(".scrolls", h("table",
  h("thead", h("tr", titles.map((title) => h("th", title)))),
  h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))))));

export const section = (title, ...content) => h("section.card.padded.stack", h("h2", title), content);

/** Shows each unhandled API error as a toast, so that buttons need no error handling of their own. */
export function reportFailures() {
  addEventListener("unhandledrejection", (event) => {
    if (event.reason instanceof ApiError) toast(event.reason.message, "bad");
    if (event.reason instanceof ApiError || event.reason?.name === "AbortError") event.preventDefault();
  });
}
