// A run of events, newest first, that keeps itself up to date and holds only so many.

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

/** Makes these the children, moving none that is in place already, which would lose the keyboard's focus. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  [...parent.children].filter((child) => !wanted.has(child)).forEach((child) => child.remove());
  children.forEach((child, index) => parent.children[index] === child || parent.insertBefore(child, parent.children[index]));
}

export class EventList {
  cards = [];
  #options;

  /** `draw` is called after each change. */
  constructor(options) {
    this.#options = options;
  }

  add(events) {
    const { filter, dated, most, draw } = this.#options;
    const known = new Map(this.cards.map((card) => [card.event.id, card]));
    for (const event of events) {
      const card = known.get(event.id);
      if (!card) this.cards.push(new EventCard(event, { filter, dated }));
      else if (JSON.stringify(card.event) !== JSON.stringify(event) || events.length === 1) card.update(event);
    }
    this.cards.sort((one, other) => Date.parse(other.event.started) - Date.parse(one.event.started));
    this.cards.length = Math.min(this.cards.length, most);
    draw(this.cards);
  }

  /** Takes in each event that matches and that `belongs`, and catches up after a break in the connection. */
  follow({ limit, signal, belongs = () => true }) {
    const { filter } = this.#options;
    const fits = (event) => matches(event, filter) && belongs(event);
    on("event", (event) => fits(event) && this.add([event]), signal);
    on("connected", async () => this.add((await get("/events", { ...filter, limit }, signal)).events.filter(fits)), signal);
  }
}

/** A section with the few newest events. */
export async function latestEvents(filter, most, signal) {
  const grid = h(".event-grid");
  const nothing = h("p.muted", "Nothing has moved yet. Events appear here as they happen.");
  const draw = (cards) => arrange(grid, cards.length ? cards.map((card) => card.element) : [nothing]);
  const list = new EventList({ filter, dated: true, most, draw });
  list.follow({ limit: most, signal });
  list.add((await get("/events", { ...filter, limit: most }, signal)).events);
  const all = h("a.push", { href: `/events?${new URLSearchParams(filter)}` }, "All events");
  return h("section.stack", h(".row", h("h2", "Latest events"), all), grid);
}
