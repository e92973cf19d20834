// The log: filters, a day's timeline, and a grid that grows as it is scrolled.

import { address, coalesced, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { cameras } from "../lib/live.js";
import { go } from "../lib/router.js";
import { KINDS } from "../parts/event-card.js";
import { arrange, EventList } from "../parts/event-list.js";
import { changed, choice, filterIn, markChoice, named, zoneChoice } from "../parts/filters.js";
import { empty } from "../parts/messages.js";
import { timeline } from "../parts/timeline.js";

const PAGE = 60;
const MOST_CARDS = 600; // then a link leads on, so that the page stays light however long the log is
const LARGEST_PAGE = 500;
let left = {}; // how far the last list had grown, so that Back returns to the same place in it

export async function eventsView({ query, signal }) {
  const [strip, grid] = await Promise.all([timeline(query, signal), eventGrid(query, signal)]);
  return [h(".heading", h("h1", "Events"), filters(query)), strip, grid];
}

function filters(query) {
  const toggleStarred = () => go(changed(query, { starred: query.starred ? null : true }));
  return h(".row.push.actions",
    choice(query, "camera", "Camera", [["", "All cameras"], ...named(cameras.keys())]),
    zoneChoice(query),
    choice(query, "kind", "Kind", [["", "Any kind"], ...Object.entries(KINDS)]),
    markChoice(query),
    h("button", { id: "starred", "aria-pressed": Boolean(query.starred), onclick: toggleStarred }, icon("star"), "Starred"));
}

async function eventGrid(query, signal) {
  const filter = filterIn(query);
  const days = h(".stack.roomy");
  const onward = h("a.button.onward", "Older events");
  const sections = new Map();
  const nothing = Object.keys(filter).length
    ? empty("events", "No events match", "Try another day, or fewer filters.", h("a.button", { href: "/events" }, "Show all events"))
    : empty("events", "Nothing has moved yet", "Events appear here as they happen.");
  const { search } = location;
  const returning = history.state?.scroll && left.search === search;
  const limit = returning ? Math.min(Math.max(left.cards, PAGE), LARGEST_PAGE) : PAGE;
  let page = await get("/events", { ...filter, before: query.before, limit }, signal);

  function draw(cards) {
    const byDay = new Map();
    for (const { event, element } of cards) {
      const title = day(event.started);
      (byDay.get(title) ?? byDay.set(title, []).get(title)).push(element);
    }
    for (const [title, elements] of byDay) {
      if (!sections.has(title)) sections.set(title, h("section.stack", h("h2", title), h(".event-grid")));
      arrange(sections.get(title).lastChild, elements);
    }
    arrange(days, cards.length ? [...byDay.keys()].map((title) => sections.get(title)) : [nothing]);
    left = { search, cards: cards.length };
    onward.hidden = !page.older && cards.length < MOST_CARDS;
    onward.href = address("/events", { ...filter, before: cards.at(-1)?.event.cursor });
  }

  const list = new EventList({ filter, most: MOST_CARDS, draw });
  // A late event that is older than the last card comes with its own page.
  const belongs = (event) => !page.older || Date.parse(event.started) >= Date.parse(list.cards.at(-1).event.started);
  if (!query.before) list.follow({ limit: PAGE, signal, belongs });
  list.add(page.events);

  const grow = coalesced(async () => {
    if (!page.older || list.cards.length >= MOST_CARDS) return;
    page = await get("/events", { ...filter, before: page.older, limit: PAGE }, signal);
    list.add(page.events);
  });
  const nearEnd = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && grow(), { rootMargin: "900px" });
  nearEnd.observe(onward);
  signal.addEventListener("abort", () => nearEnd.disconnect());
  return [query.before && h("a.button.onward", { href: changed(query, {}) }, "Back to the newest"), days, onward];
}
