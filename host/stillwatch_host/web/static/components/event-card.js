// An event as a picture in a grid.

import { buildUrl } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { clock, duration, moment } from "../lib/format.js";
import { icon } from "../lib/icons.js";

export const KINDS = {
  motion: "Motion",
  light: "Light changed",
  covered: "Camera covered",
  blinded: "Camera blinded",
  turned: "Camera turned",
};

export const isOpen = (event) => event.kind === "motion" && !event.ending;

export class EventCard {
  #image = h("img", { alt: "", loading: "lazy", decoding: "async", onerror: ({ target }) => target.remove() });
  #dated;
  #updates = 0;

  /** The link carries `filter`, so that the event page's Newer and Older buttons respect it. */
  constructor(event, { filter = {}, dated = false } = {}) {
    this.element = h("a.event-card", { href: buildUrl(`/events/${event.id}`, filter) });
    this.#dated = dated;
    this.update(event);
  }

  update(event) {
    const hasPicture = event.has_snapshot || event.has_masks;
    const earlier = this.event;
    this.event = event;
    if (hasPicture && (!this.#image.src || event.ending || event.has_snapshot !== earlier.has_snapshot)) {
      this.#image.src = buildUrl(`/api/events/${event.id}/thumbnail.jpg`, { update: this.#updates++ || null });
    }
    const mark = event.mark && h(`span.badge.${event.mark}`, icon(event.mark === "real" ? "check" : "cross"), event.mark);
    fill(this.element,
      h(".thumbnail",
        icon({ motion: "camera", light: "light" }[event.kind] ?? "alert"),
        hasPicture && this.#image,
        h(".badges", mark, event.starred && h("span.badge.starred", { role: "img", "aria-label": "Starred" }, icon("star"))),
        isOpen(event) && h("span.caption.live", "Now"),
        event.kind === "motion" && event.ending && h("span.caption", duration(event.duration))),
      h("strong", (this.#dated ? moment : clock)(event.started)),
      h("span.muted", [event.camera, event.kind === "motion" ? event.zones.join(", ") : KINDS[event.kind]].filter(Boolean).join(" · ")));
  }
}
