// The log: filters, a day's timeline, and a grid that grows as it is scrolled.

import { buildUrl, here } from "../lib/api.js";
import { h, reconcileChildren } from "../lib/dom.js";
import { day, isoDate } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { bind } from "../lib/store.js";
import { EventList } from "../components/event-list.js";
import { Filters, filterFromQuery, todayByDefault } from "../components/filters.js";
import { emptyState } from "../components/messages.js";
import { replayButton } from "../components/replay.js";
import { timeline } from "../components/timeline.js";

const PAGE_SIZE = 60;
let previousList = {}; // its address and length, so that the scroll position can be restored

export async function eventsView({ query, returning, signal }) {
  const url = here();
  const filter = filterFromQuery(query);
  const filters = await Filters.load(query, signal);
  const size = returning && previousList.url === url ? Math.max(previousList.size, PAGE_SIZE) : PAGE_SIZE;
  const [strip, grid] = await Promise.all([timeline(filters, signal), eventGrid(filters, url, size, signal)]);
  return [
    h(".heading.one-line", h("h1", "Events"),
      bind(h(".row.push"), () => [
        h("a.button", { href: buildUrl("summary", todayByDefault(filter)) }, icon("film"), "Day in a minute"),
        replayButton(() => todayByDefault(filter), signal),
      ], signal)),
    filters.fullRow(signal),
    strip,
    grid,
  ];
}

async function eventGrid(filters, url, size, signal) {
  const { before } = filters.query;
  const filter = filterFromQuery(filters.query);
  const days = h(".stack.roomy");
  const onward = h("a.button.onward", "Older events");
  const sections = new Map();
  const nothing = Object.keys(filter).length
    ? emptyState("events", "No events match", "Try another day, or fewer filters.", h("a.button", { href: "events" }, "Show all events"))
    : emptyState("events", "Nothing has moved yet", "Events appear here as they happen.");
  const nearEnd = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && list.grow(PAGE_SIZE), { rootMargin: "900px" });

  function draw(entries) {
    const byDay = new Map();
    for (const { event, element } of entries) {
      const date = isoDate(event.started);
      (byDay.get(date) ?? byDay.set(date, []).get(date)).push(element);
      if (!sections.has(date)) sections.set(date, h("section.stack", bind(h("h2"), () => day(event.started), signal), h(".event-grid")));
    }
    for (const [date, elements] of byDay) reconcileChildren(sections.get(date).lastChild, elements);
    reconcileChildren(days, entries.length ? [...byDay.keys()].map((date) => sections.get(date)) : [nothing]);
    previousList = { url, size: entries.length };
    onward.hidden = !list.hasOlder;
    onward.href = buildUrl("events", { ...filter, before: entries.at(-1)?.event.cursor });
  }

  const list = new EventList({ filter, before, size, draw });
  await list.start(signal);
  nearEnd.observe(onward);
  signal.addEventListener("abort", () => nearEnd.disconnect());
  return [before && h("a.button.onward", { href: filters.url({}) }, "Back to the newest"), h(".event-days", h(".floating", list.button), days), onward];
}
