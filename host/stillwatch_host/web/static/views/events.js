// The log: filters, a day's timeline, and a grid that grows as it is scrolled.

import { buildUrl, coalesced, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { cameras } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { KINDS } from "../components/event-card.js";
import { reconcileChildren, EventList } from "../components/event-list.js";
import { changed, choice, filterFromQuery, markChoice, named, zoneChoice } from "../components/filters.js";
import { emptyState } from "../components/messages.js";
import { timeline } from "../components/timeline.js";

const PAGE_SIZE = 60;
const MAX_CARDS = 600; // bounds the size of the page; a link leads to older events
const MAX_PAGE_SIZE = 500;
let previousList = {}; // its query and length, so that Back can restore the scroll position

export async function eventsView({ query, signal }) {
  const [strip, grid] = await Promise.all([timeline(query, signal), eventGrid(query, signal)]);
  return [h(".heading", h("h1", "Events"), filters(query)), strip, grid];
}

function filters(query) {
  const toggleStarred = () => navigate(changed(query, { starred: query.starred ? null : true }));
  return h(".row.push.actions",
    choice(query, "camera", "Camera", [["", "All cameras"], ...named(cameras.keys())]),
    zoneChoice(query),
    choice(query, "kind", "Kind", [["", "Any kind"], ...Object.entries(KINDS)]),
    markChoice(query),
    h("button", { id: "starred", "aria-pressed": Boolean(query.starred), onclick: toggleStarred }, icon("star"), "Starred"));
}

async function eventGrid(query, signal) {
  const filter = filterFromQuery(query);
  const days = h(".stack.roomy");
  const onward = h("a.button.onward", "Older events");
  const sections = new Map();
  const nothing = Object.keys(filter).length
    ? emptyState("events", "No events match", "Try another day, or fewer filters.", h("a.button", { href: "/events" }, "Show all events"))
    : emptyState("events", "Nothing has moved yet", "Events appear here as they happen.");
  const { search } = location;
  const returning = history.state?.scroll && previousList.search === search;
  const limit = returning ? Math.min(Math.max(previousList.cards, PAGE_SIZE), MAX_PAGE_SIZE) : PAGE_SIZE;
  let page = await get("/events", { ...filter, before: query.before, limit }, signal);

  function draw(cards) {
    const byDay = new Map();
    for (const { event, element } of cards) {
      const title = day(event.started);
      (byDay.get(title) ?? byDay.set(title, []).get(title)).push(element);
    }
    for (const [title, elements] of byDay) {
      if (!sections.has(title)) sections.set(title, h("section.stack", h("h2", title), h(".event-grid")));
      reconcileChildren(sections.get(title).lastChild, elements);
    }
    reconcileChildren(days, cards.length ? [...byDay.keys()].map((title) => sections.get(title)) : [nothing]);
    previousList = { search, cards: cards.length };
    onward.hidden = !page.older && cards.length < MAX_CARDS;
    onward.href = buildUrl("/events", { ...filter, before: cards.at(-1)?.event.cursor });
  }

  const list = new EventList({ filter, maxCards: MAX_CARDS, draw });
  // A late event older than the last card is skipped here; pagination will fetch it.
  const belongs = (event) => !page.older || Date.parse(event.started) >= Date.parse(list.cards.at(-1).event.started);
  if (!query.before) list.follow({ limit: PAGE_SIZE, signal, belongs });
  list.add(page.events);

  const grow = coalesced(async () => {
    if (!page.older || list.cards.length >= MAX_CARDS) return;
    page = await get("/events", { ...filter, before: page.older, limit: PAGE_SIZE }, signal);
    list.add(page.events);
  });
  const nearEnd = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && grow(), { rootMargin: "900px" });
  nearEnd.observe(onward);
  signal.addEventListener("abort", () => nearEnd.disconnect());
  return [query.before && h("a.button.onward", { href: changed(query, {}) }, "Back to the newest"), days, onward];
}
