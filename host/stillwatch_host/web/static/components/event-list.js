// A bounded list of events, newest first, with live updates.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { on } from "../lib/live.js";
import { EventCard } from "./event-card.js";

export function matches(event, { camera, zone, kind, mark, starred, since, until }) {
  const started = new Date(event.started);
  return (!camera || event.camera === camera) && (!zone || event.zones.includes(zone))
    && (!kind || event.kind === kind) && (!mark || (event.mark ?? "unmarked") === mark) && (!starred || event.starred)
    && (!since || started >= new Date(since)) && (!until || started < new Date(until));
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

export class EventList {
  cards = [];
  #options;

  /** `draw` is called after each change. */
  constructor(options) {
    this.#options = options;
  }

  add(events) {
    const { filter, dated, maxCards, draw } = this.#options;
    const known = new Map(this.cards.map((card) => [card.event.id, card]));
    for (const event of events) {
      const card = known.get(event.id);
      if (!card) this.cards.push(new EventCard(event, { filter, dated }));
      else if (JSON.stringify(card.event) !== JSON.stringify(event) || events.length === 1) card.update(event);
    }
    this.cards.sort((one, other) => Date.parse(other.event.started) - Date.parse(one.event.started));
    this.cards.length = Math.min(this.cards.length, maxCards);
    draw(this.cards);
  }

  /** Adds each live event that passes the filter and `belongs`, and fetches missed events after a reconnection. */
  follow({ limit, signal, belongs = (_event) => true }) {
    const { filter } = this.#options;
    const fits = (event) => matches(event, filter) && belongs(event);
    on("event", (event) => fits(event) && this.add([event]), signal);
    on("connected", async () => this.add((await get("/events", { ...filter, limit }, signal)).events.filter(fits)), signal);
  }
}

/** A section with the few newest events. */
export async function latestEvents(filter, maxCards, signal) {
  const grid = h(".event-grid");
  const nothing = h("p.muted", "Nothing has moved yet. Events appear here as they happen.");
  const draw = (cards) => reconcileChildren(grid, cards.length ? cards.map((card) => card.element) : [nothing]);
  const list = new EventList({ filter, dated: true, maxCards, draw });
  list.follow({ limit: maxCards, signal });
  list.add((await get("/events", { ...filter, limit: maxCards }, signal)).events);
  const all = h("a.push", { href: `/events?${new URLSearchParams(filter)}` }, "All events");
  return h("section.stack", h(".row", h("h2", "Latest events"), all), grid);
}
