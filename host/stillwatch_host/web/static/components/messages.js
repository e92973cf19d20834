// Notes, empty states and toasts.

import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

const TOAST_MS = 4000;
const NOTE_ICONS = { good: "check", warn: "alert", bad: "alert", "": "info" };

/** `tone` is "good", "warn", "bad" or "". */
export const note = (tone, ...words) => h(`p.note.${tone}`, icon(NOTE_ICONS[tone]), h("span", words));

export const emptyState = (symbol, title, explanation, ...rest) =>
  h(".empty.card", icon(symbol), h("h2", title), h("p.muted", explanation), rest);

export function toast(text, tone = "") {
  const message = h(`p.${tone}`, text);
  fill(document.getElementById("toasts"), message);
  setTimeout(() => message.remove(), TOAST_MS);
}

/** Shows each unhandled API error as a toast, so that buttons need no error handling of their own. */
export function reportFailures() {
  addEventListener("unhandledrejection", (event) => {
    if (event.reason instanceof ApiError) toast(event.reason.message, "bad");
    if (event.reason instanceof ApiError || event.reason?.name === "AbortError") event.preventDefault();
  });
}
