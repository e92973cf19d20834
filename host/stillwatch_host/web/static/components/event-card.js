// An event as a picture in a grid. It shows each object if there are several, and plays its clip under a mouse.

import { buildUrl, mediaUrl } from "../lib/api.js";
import { h, reconcileChildren, update } from "../lib/dom.js";
import { clock, count, duration, moment } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { isNew } from "../lib/seen.js";
import { placeTitle } from "./camera-state.js";
import { describeClip } from "./clips.js";

const MAX_TILES = 6;
const HOVER_MS = 250; // a pointer that is only passing starts no download
const PREVIEW_SPEED = 2;

export const KINDS = {
  motion: "Motion",
  light: "Light changed",
  covered: "Camera covered",
  blinded: "Camera blinded",
  turned: "Camera turned",
};
export const LABELS = { person: "Person", vehicle: "Vehicle", animal: "Animal" };
export const CHANGES = { left: "Item left", taken: "Item taken" };

export const isOpen = (event) => event.kind === "motion" && !event.ending;

/** Changes whenever the host may have better pictures of the event than before. */
export const pictureVersion = (event) => [event.ending, event.snapshots, event.clip_state].join("-");

/** An image that stays blank if it fails to load. */
export const lazyImage = (src, alt = "") =>
  h("img", { src, alt, loading: "lazy", decoding: "async", onerror: ({ target }) => (target.style.visibility = "hidden") });

export class EventCard {
  #tiles = h(".tiles");
  #overlay = h(".overlay");
  #words = h(".words");
  #dated;
  #preview = null;
  #hoverTimer;

  /** The link carries `filter`, so that the event page's Newer and Older buttons respect it. */
  constructor(event, { filter = {}, dated = false } = {}) {
    const symbol = icon({ motion: "camera", light: "light" }[event.kind] ?? "alert");
    this.element = h("a.event-card", {
      href: buildUrl(`events/${event.id}`, filter),
      onpointerenter: ({ pointerType }) => {
        if (pointerType === "mouse") this.#hoverTimer = setTimeout(() => this.#startPreview(), HOVER_MS);
      },
      onpointerleave: () => this.#stopPreview(),
      onclick: () => this.#stopPreview(),
    }, h(".thumbnail", symbol, this.#tiles, this.#overlay), this.#words);
    this.#dated = dated;
    this.update(event);
  }

  update(event) {
    this.event = event;
    const images = [...this.#tiles.children];
    reconcileChildren(this.#tiles, pictureUrls(event).map((url) => images.find((image) => image.getAttribute("src") === url) ?? lazyImage(url)));
    update(this.#overlay,
      h(".badges",
        event.mark && h(`span.badge.${event.mark}`, icon(event.mark === "real" ? "check" : "cross"), event.mark),
        event.starred && h("span.badge.starred", { role: "img", "aria-label": "Starred" }, icon("star")),
        describeClip(event).badge && h("span.badge.false", icon("alert"), describeClip(event).badge)),
      isOpen(event) && h("span.caption.live", "Now"),
      event.kind === "motion" && event.ending && h("span.caption", event.objects.length > 1 && `${count(event.objects.length, "object")} · `, duration(event.duration)));
    const where = event.kind === "motion" ? event.zones.map((zone) => placeTitle(event.camera, "zones", zone)).join(", ") : KINDS[event.kind];
    update(this.#words,
      h(".row", h("strong", (this.#dated ? moment : clock)(event.started)), isNew(event) && h("span.pill.new", "New")),
      h("span.muted", [event.camera, where].filter(Boolean).join(" · ")),
      h(".tags", tags(event)));
  }

  #startPreview() {
    const { event } = this;
    if (event.clip_start === null || !this.element.isConnected) return;
    const url = `${mediaUrl(event, "playable.mp4", { bytes: event.clip_bytes })}#t=${Math.max(-event.clip_start, 0)}`;
    this.#preview = h("video", { src: url, playsinline: true, autoplay: true, loop: true, onplaying: ({ target }) => target.classList.add("playing") });
    Object.assign(this.#preview, { muted: true, playbackRate: PREVIEW_SPEED });
    this.#tiles.after(this.#preview);
  }

  #stopPreview() {
    clearTimeout(this.#hoverTimer);
    this.#preview?.removeAttribute("src");
    this.#preview?.load(); // ends the download
    this.#preview?.remove();
    this.#preview = null;
  }
}

function pictureUrls(event) {
  const parameters = { version: pictureVersion(event) };
  const hasPicture = event.has_snapshot || event.has_masks;
  if (event.ending && event.objects.length > 1 && (hasPicture || event.clip_start !== null)) {
    return event.objects.slice(0, MAX_TILES).map(({ id }) => mediaUrl(event, `objects/${id}.jpg`, parameters));
  }
  return hasPicture ? [mediaUrl(event, "thumbnail.jpg", parameters)] : [];
}

/** What happened, each thing once, with how often. */
function tags({ camera, labels, objects, crossings, changes, loitering }) {
  const all = [
    ...objects.filter(({ label }) => labels.includes(label)).map(({ label }) => [label, LABELS[label]]),
    ...changes.map(({ kind }) => ["parcel", CHANGES[kind]]),
    ...(loitering.length ? [["timer", "Loitering"]] : []),
    ...crossings.map(({ line, direction }) => [direction === "in" ? "forward" : "back", `${placeTitle(camera, "lines", line)} ${direction}`]),
  ];
  const symbols = new Map(all.map(([symbol, words]) => [words, symbol]));
  return [...symbols].map(([words, symbol]) => {
    const times = all.filter(([, other]) => other === words).length;
    return h("span.tag", icon(symbol), times > 1 ? `${words} ×${times}` : words);
  });
}
