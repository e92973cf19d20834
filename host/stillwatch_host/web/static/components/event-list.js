// A list of events, newest first, that stays true without moving under the pointer: new events wait behind a button,
// and one that is gone leaves a gap, until the user asks for them or is not there to be misled.

import { buildUrl, get } from "../lib/api.js";
import { h, reconcileChildren, update } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { idleTime } from "../lib/input.js";
import { noteListed } from "../lib/seen.js";
import { cameras, follow, on, onChange } from "../lib/store.js";
import { EventCard } from "./event-card.js";

const MAX_CARDS = 420; // bounds the size of the page; a link leads to older events
const MAX_FETCH = 500;
const HEADROOM = 60; // for events that arrive between two fetches
const AWAY_MS = 60_000;

export class EventList {
  /** In order. An entry whose event has gone has a gap as its element. */
  entries = [];
  /** Shows the events that are waiting. */
  button = h("button.primary.new-events", { hidden: true, "data-once": true, onclick: () => this.#reveal({ scroll: true }) });
  #options;
  #size;
  #page = { events: [], older: null };
  #cards = new Map();
  #waiting = 0;
  #refresh;
  #revealNext = true;

  /** It shows `size` events, older than the cursor `before` if there is one. `draw` is called after each change. */
  constructor(options) {
    this.#options = options;
    this.#size = Math.min(options.size, MAX_CARDS);
  }

  /** Whether there are older events than the last entry. */
  get hasOlder() {
    return Boolean(this.#page.older) || this.#page.events.length > this.#size + this.#waiting;
  }

  async start(signal) {
    const { camera } = this.#options.filter;
    document.addEventListener("visibilitychange", () => (this.#revealNext = true), { signal });
    this.#refresh = await follow(() => this.#load(signal), signal, { concerns: (event) => !camera || event.camera === camera });
    // What a card says of its clip and its zones depends on the time and on its camera.
    const context = () => [new Date().getMinutes(), [...cameras.values()].map(({ online, settings }) => [online, settings])];
    onChange(context, () => {
      for (const card of this.#cards.values()) card.update(card.event);
    }, signal);
    on("state", () => idleTime() > AWAY_MS && this.#waiting > 0 && !document.querySelector(".event-card:hover") && this.#reveal(), signal);
  }

  /** Adds older events at the end. */
  grow(more) {
    if (!this.hasOlder || this.#size >= MAX_CARDS) return;
    this.#size = Math.min(this.#size + more, MAX_CARDS);
    this.#refresh();
  }

  async #load(signal) {
    const { filter, before } = this.#options;
    const limit = Math.min(this.#size + this.#waiting + HEADROOM, MAX_FETCH);
    this.#page = await get("/events", { ...filter, before, limit }, signal);
    for (const event of this.#page.events) this.#cards.get(event.id)?.update(event);
    if (this.#revealNext || !this.entries.some(({ gone }) => !gone)) return this.#reveal();
    this.#keepPlaces();
    if (this.#page.older && limit < Math.min(this.#size + this.#waiting, MAX_FETCH)) await this.#load(signal);
  }

  /** Leaves every entry where it is. Only older events are added. */
  #keepPlaces() {
    const { events, older } = this.#page;
    const present = new Set(events.map(({ id }) => id));
    const reached = older ? Date.parse(events.at(-1).started) : -Infinity;
    this.entries = this.entries.map(({ event, gone }) =>
      this.#entry(event, Date.parse(event.started) > reached ? !present.has(event.id) : gone));
    const end = Date.parse(this.entries.at(-1).event.started);
    const unlisted = events.filter(({ id }) => !this.#cards.has(id));
    const following = unlisted.filter(({ started }) => Date.parse(started) <= end);
    this.#waiting = unlisted.length - following.length;
    this.entries.push(...following.slice(0, Math.max(this.#size - this.entries.length, 0)).map((event) => this.#entry(event)));
    this.#draw();
  }

  #reveal({ scroll = false } = {}) {
    const { filter, before } = this.#options;
    const events = this.#page.events.slice(0, this.#size);
    this.entries = events.map((event) => this.#entry(event));
    this.#cards = new Map(events.map(({ id }) => [id, this.#cards.get(id)]));
    this.#waiting = 0;
    this.#revealNext = false;
    if (!before && Object.keys(filter).every((name) => name === "camera")) noteListed(events);
    this.#draw();
    if (scroll) this.entries[0]?.element.focus();
  }

  #entry(event, gone = false) {
    if (!this.#cards.has(event.id)) this.#cards.set(event.id, new EventCard(event, this.#options));
    const card = this.#cards.get(event.id);
    if (!gone) return { event, element: card.element };
    const { mark, starred, label } = this.#options.filter;
    return { event, gone, element: h(".event-gap", h(".thumbnail", mark || starred || label ? "No longer matches" : "Deleted")) };
  }

  #draw() {
    this.button.hidden = !this.#waiting;
    update(this.button, icon("up"), count(this.#waiting, "new event"));
    this.#options.draw(this.entries);
  }
}

/** A section with the few newest events. */
export async function latestEvents(filter, size, signal) {
  const grid = h(".event-grid");
  const nothing = h("p.muted", "Nothing has moved yet. Events appear here as they happen.");
  const draw = (entries) => reconcileChildren(grid, entries.length ? entries.map(({ element }) => element) : [nothing]);
  const list = new EventList({ filter, dated: true, size, draw });
  await list.start(signal);
  return h("section.stack", h(".row.list-heading", h("h2", "Latest events"), list.button, h("a.push", { href: buildUrl("events", filter) }, "All events")), grid);
}
