// Charts of when events happen. Every figure in them can be read without hovering.

import { h } from "../lib/dom.js";
import { count, hour } from "../lib/format.js";
import { table } from "./layout.js";

const MAX_LABELS = 7;
const MAX_NUMBERED_BARS = 31;
const weekday = new Intl.DateTimeFormat(undefined, { weekday: "short" });
const compact = new Intl.NumberFormat(undefined, { notation: "compact" });
const A_MONDAY = [2024, 0, 1];

const figures = (id, titles, rows) => h("details", { id }, h("summary.muted.small", "Show the figures"), table(titles, rows));

/** `bars` are { label, count, href }. `unit` names what each stands for. */
export function barChart(bars, unit) {
  const maxCount = Math.max(...bars.map((bar) => bar.count), 1);
  const every = Math.ceil(bars.length / MAX_LABELS);
  return h(`.bar-chart${bars.length > MAX_LABELS ? ".dense" : ""}`,
    h("span.scale", maxCount.toLocaleString()),
    h(".bars", bars.map((bar, index) => {
      const title = `${bar.label}: ${count(bar.count, "event")}`;
      return h("a", { href: bar.href, title, "aria-label": title, tabindex: bar.count ? null : -1 },
        h("i", { style: { "--height": bar.count / maxCount } }, bar.count > 0 && bars.length <= MAX_NUMBERED_BARS && h("b", compact.format(bar.count))),
        index % every === Math.floor(every / 2) && h("span", bar.label));
    })),
    bars.length > MAX_LABELS && figures("bar-figures", [unit, "Events"], bars.map((bar) => [h("a", { href: bar.href }, bar.label), bar.count.toLocaleString()])));
}

/** A row for each day of the week and a column for each hour, darker where more happened. `hours` are { start, count }. */
export function weekChart(hours) {
  const week = Array.from({ length: 7 }, () => Array(24).fill(0));
  for (const each of hours) week[(each.start.getDay() + 6) % 7][each.start.getHours()] += each.count;
  const maxCount = Math.max(...week.flat(), 1);
  const [year, month, monday] = A_MONDAY;
  const at = (days, hourOfDay = 0) => new Date(year, month, monday + days, hourOfDay);
  const names = week.map((_, days) => weekday.format(at(days)));
  const cell = (number) => h(`i${number > maxCount / 2 ? ".strong" : ""}`,
    { style: { "--strength": `${number && 15 + (85 * number) / maxCount}%` } }, number > 0 && compact.format(number));
  return [
    h(".week-chart", { role: "img", "aria-label": "Events by day of the week and hour of the day" },
      week.map((counts, days) => [h("span", names[days]), counts.map(cell)]),
      h("span"),
      [0, 6, 12, 18].map((hourOfDay) => h("span.quarter", hour(at(0, hourOfDay))))),
    figures("week-figures", ["Hour", ...names], week[0].map((_, hourOfDay) => [hour(at(0, hourOfDay)), ...week.map((counts) => counts[hourOfDay])])),
  ];
}
