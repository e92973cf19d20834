// Charts of when events happen. They take hours: [{ start, count }], in order.

import { h } from "../lib/dom.js";
import { count, hour } from "../lib/format.js";

const MAX_LABELS = 7;
const weekday = new Intl.DateTimeFormat(undefined, { weekday: "short" });
const A_MONDAY = [2024, 0, 1];

/** `bars` are { label, count, href }. */
export function barChart(bars) {
  const maxCount = Math.max(...bars.map((bar) => bar.count), 1);
  const every = Math.ceil(bars.length / MAX_LABELS);
  return h(".bar-chart",
    h("span.scale", maxCount.toLocaleString()),
    h(".bars", bars.map((bar, index) => {
      const title = `${bar.label}: ${count(bar.count, "event")}`;
      return h("a", { href: bar.href, title, "aria-label": title, tabindex: bar.count ? null : -1 },
        h("i", { style: { "--height": bar.count / maxCount } }),
        index % every === Math.floor(every / 2) && h("span", bar.label));
    })));
}

/** A row for each day of the week and a column for each hour, darker where more happened. */
export function weekChart(hours) {
  const week = Array.from({ length: 7 }, () => Array(24).fill(0));
  for (const each of hours) week[(each.start.getDay() + 6) % 7][each.start.getHours()] += each.count;
  const maxCount = Math.max(...week.flat(), 1);
  const [year, month, monday] = A_MONDAY;
  const at = (days, hourOfDay = 0) => new Date(year, month, monday + days, hourOfDay);
  return h(".week-chart", { role: "img", "aria-label": "Events by day of the week and hour of the day" },
    week.map((counts, days) => [
      h("span", weekday.format(at(days))),
      counts.map((number, hourOfDay) => h("i", {
        title: `${weekday.format(at(days))} ${hour(at(days, hourOfDay))}: ${count(number, "event")}`,
        style: { "--strength": `${number && 15 + (85 * number) / maxCount}%` },
      })),
    ]),
    h("span"),
    [0, 6, 12, 18].map((hourOfDay) => h("span.quarter", hour(at(0, hourOfDay)))));
}
