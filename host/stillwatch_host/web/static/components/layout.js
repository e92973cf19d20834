// Sections, lists and tables.

import { h } from "../lib/dom.js";

/** A list of names and values, without those whose value is missing. */
export const definitionList = (values, style = "") =>
  h(`dl.facts.${style}`, Object.entries(values).map(([name, value]) => value && h("div", h("dt", name), h("dd", value))));

/** A table that scrolls sideways if it must. */
export const table = (titles, rows) => h(".scrolls", h("table",
  h("thead", h("tr", titles.map((title) => h("th", title)))),
  h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))))));

export const section = (title, ...content) => h("section.card.padded.stack", h("h2", title), content);
