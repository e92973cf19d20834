// One day's events by the hour. Choosing a day, an hour or a span of hours narrows the list to it.

import { get } from "../lib/api.js";
import { fill, h, menu, update } from "../lib/dom.js";
import { count, day, hour, hourAndMinute, hoursOf, isoDate, midnight, sum } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { navigate } from "../lib/router.js";
import { follow, onChange } from "../lib/store.js";
import { filterFromQuery } from "./filters.js";

const BARS_PER_HOUR = 4;
const REFRESH_MS = 2000;

export async function timeline(filters, signal) {
  const { query } = filters;
  const [since, until] = [query.since, query.until].map(Date.parse);
  const wholeDay = (date) => filters.url({ since: midnight(date), until: midnight(date, 1) });
  const field = dayField((date) => navigate(wholeDay(date)));
  const [title, before, after, spanChoice] = [h(".row"), h(".contents"), h(".contents"), h(".row.span")];
  const strip = h(".hours");

  async function load() {
    const start = midnight(since || Date.now());
    const edges = hoursOf(start);
    const span = { since: start, until: edges.at(-1), bins: (edges.length - 1) * BARS_PER_HOUR };
    const counts = await get("/activity/timeline", { ...filterFromQuery(query), ...span }, signal);
    const step = (days, symbol, label) => h("a.button.square", {
      id: `day-${symbol}`, href: wholeDay(midnight(start, days)), "aria-label": label, "aria-disabled": days > 0 && +edges.at(-1) > Date.now(),
    }, icon(symbol));
    field.defaultValue = isoDate(start); // which leaves alone what is being typed
    update(title, h("h2", day(start)), h("span.muted", count(sum(counts), "event")));
    update(before, step(-1, "left", "Previous day"));
    update(after, step(1, "right", "Next day"));
    update(spanChoice, spanMenus(edges));
    drawHours(edges, counts);
  }

  function spanMenus(edges) {
    const times = edges.map(Number);
    const [first, last] = [times[0], times.at(-1)];
    const [from, to] = [since || first, until || last];
    const options = (among, chosen) => [...new Set([...among, chosen])].sort((one, other) => one - other)
      .map((time) => [time, time > last ? day(time) : time === last ? "Midnight" : hourAndMinute(time)]);
    const go = (start, end) => navigate(filters.url({ since: new Date(start), until: new Date(end) }));
    return [
      menu({ id: "from", "aria-label": "From" }, options(times.slice(0, -1), from), from, (time) => go(time, time < to ? to : last)),
      h("span.muted", "to"),
      menu({ id: "to", "aria-label": "To" }, options(times.filter((time) => time > from), to), to, (time) => go(from, time)),
      (query.since || query.until) && h("a.button", { href: filters.url({ since: null, until: null }) }, icon("cross"), "Any time"),
    ];
  }

  /** The links are kept from one refresh to the next, so that a click on one is never lost. */
  function drawHours(edges, counts) {
    const starts = edges.slice(0, -1);
    const maxCount = Math.max(...counts, 2);
    const narrowed = since > +edges[0] || until < +edges.at(-1);
    if (strip.children.length !== starts.length) fill(strip, starts.map((_, index) => h("a.hour", { id: `hour-${index}` })));
    for (const [index, start] of starts.entries()) {
      const end = edges[index + 1];
      const own = counts.slice(index * BARS_PER_HOUR, (index + 1) * BARS_PER_HOUR);
      const link = update(strip.children[index], own.map((number) => h("i", { style: { "--height": Math.sqrt(number / maxCount) } })), h("span", hour(start)));
      link.setAttribute("href", +start === since && +end === until ? wholeDay(start) : filters.url({ since: start, until: end }));
      link.ariaCurrent = narrowed && +start >= since && +end <= until ? "time" : null;
      link.title = link.ariaLabel = `${hourAndMinute(start)}: ${count(sum(own), "event")}`;
      link.tabIndex = sum(own) ? 0 : -1;
      link.classList.toggle("future", +start > Date.now());
    }
  }

  const refresh = await follow(load, signal, { pause: REFRESH_MS });
  onChange(() => hour(Date.now()) + isoDate(Date.now()), refresh, signal);
  return h("section.timeline.card.padded.stack", { "aria-label": "Timeline" },
    h(".row", title, h(".row.push.day", before, field, after), spanChoice), strip);
}

/** A date that is typed passes through other valid dates, so it counts only on Enter or on leaving the field. */
function dayField(choose) {
  let typing = false;
  const commit = () => field.value >= "1970" && field.value !== field.defaultValue && choose(`${field.value}T12:00`);
  const field = h("input", {
    id: "day", type: "date", max: "9999-12-31", "aria-label": "Day",
    onkeydown({ key }) {
      typing = key !== "Enter" && key !== " "; // Space opens the calendar
      if (key === "Enter") commit();
    },
    onpointerdown: () => (typing = false),
    onchange: () => typing || commit(),
    onblur: () => typing && field.isConnected && commit(),
  });
  return field;
}
