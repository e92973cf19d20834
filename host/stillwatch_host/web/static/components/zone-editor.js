// Drawing and reshaping zones on a stage, by pointer or by keyboard.

import { fill, h, svg } from "../lib/dom.js";
import { layer, outline } from "./stage.js";

const MAX_CORNERS = 64;
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const RECTANGLE = [[0.3, 0.3], [0.7, 0.3], [0.7, 0.7], [0.3, 0.7]];

const clampToFrame = (point) => point.map((position) => Math.round(Math.min(Math.max(position, 0), 1) * 1000) / 1000);
const at = ([x, y]) => ({ left: `${x * 100}%`, top: `${y * 100}%` });

export class ZoneEditor {
  /** The zones, which it changes in position. */
  zones = [];
  selected = null;
  /** The zone that is being drawn, which is not among them yet. */
  draft = null;
  #shapes = layer("zones editable");
  #handles = h(".handles");
  #surface = h(".editor", this.#shapes, this.#handles);
  #changed;

  constructor(stage, changed) {
    this.#changed = changed;
    stage.element.append(this.#surface);
    this.#surface.addEventListener("click", (event) => {
      if (!this.draft || event.target.matches("button") || this.draft.points.length >= MAX_CORNERS) return;
      this.draft.points.push(this.#position(event));
      this.#update();
    });
  }

  load(zones) {
    Object.assign(this, { zones, selected: null, draft: null });
    this.#update();
  }

  select(zone) {
    this.selected = zone;
    this.#update();
  }

  begin(kind) {
    let number = 1;
    while (this.zones.some(({ name }) => name === `${kind}-${number}`)) number++;
    this.draft = { name: `${kind}-${number}`, points: [], kind, least_size: null };
    this.select(null);
  }

  /** With fewer than three corners drawn, the zone starts as a rectangle: this is how a keyboard user adds one. */
  finish() {
    const zone = this.draft;
    if (zone.points.length < 3) zone.points = structuredClone(RECTANGLE);
    this.zones.push(zone);
    this.draft = null;
    this.select(zone);
    this.#focusCorner(0);
  }

  cancel() {
    this.draft = null;
    this.#update();
  }

  remove(zone) {
    this.zones.splice(this.zones.indexOf(zone), 1);
    this.select(null);
  }

  draw() {
    const { draft, selected } = this;
    this.#surface.classList.toggle("drawing", Boolean(draft));
    fill(this.#shapes,
      this.zones.map((zone) => outline(zone, { "data-selected": zone === selected, onpointerdown: (event) => this.#grab(event, zone) })),
      draft && svg("polyline", { class: `zone ${draft.kind}`, points: draft.points.join(" ") }));
    fill(this.#handles,
      this.zones.map((zone) => h(`span.zone-name.${zone.kind}`, { style: labelPosition(zone.points) }, zone.name)),
      selected?.points.map((_, index) => [this.#corner(selected, index), this.#midpoint(selected, index)]),
      draft?.points.map((point, index) => (index === 0 && draft.points.length >= 3
        ? h(`button.corner.closing.${draft.kind}`, { style: at(point), "aria-label": "Close the outline", onclick: () => this.finish() })
        : h(`span.corner.${draft.kind}`, { style: at(point) }))));
  }

  #update() {
    this.draw();
    this.#changed();
  }

  #position({ clientX, clientY }) {
    const { left, top, width, height } = this.#surface.getBoundingClientRect();
    return clampToFrame([(clientX - left) / width, (clientY - top) / height]);
  }

  #focusCorner(index) {
    this.#handles.querySelectorAll("button.corner")[index]?.focus({ preventScroll: true });
  }

  /** Captures the pointer on the surface, because each redraw replaces the handles. */
  #drag(event, move) {
    const over = new AbortController();
    const listen = (type, listener) => this.#surface.addEventListener(type, listener, { signal: over.signal });
    event.preventDefault();
    this.#surface.setPointerCapture(event.pointerId);
    listen("pointermove", (moved) => {
      move(this.#position(moved));
      this.#update();
    });
    listen("lostpointercapture", () => over.abort());
  }

  #grab(event, zone) {
    if (this.draft) return;
    if (zone !== this.selected) return this.select(zone);
    const [from, points] = [this.#position(event), zone.points];
    this.#drag(event, (to) => {
      const shift = [0, 1].map((axis) => {
        const positions = points.map((point) => point[axis]);
        return Math.min(Math.max(to[axis] - from[axis], -Math.min(...positions)), 1 - Math.max(...positions));
      });
      zone.points = points.map(([x, y]) => clampToFrame([x + shift[0], y + shift[1]]));
    });
  }

  #corner(zone, index) {
    const onkeydown = (event) => {
      const step = event.shiftKey ? 0.05 : 0.01;
      if (ARROW_DIRECTIONS[event.key]) zone.points[index] = clampToFrame(zone.points[index].map((position, axis) => position + step * ARROW_DIRECTIONS[event.key][axis]));
      else if (["Delete", "Backspace"].includes(event.key) && zone.points.length > 3) zone.points.splice(index, 1);
      else return;
      event.preventDefault();
      this.#update();
      this.#focusCorner(Math.min(index, zone.points.length - 1));
    };
    const onpointerdown = (event) => {
      event.target.focus({ preventScroll: true });
      this.#drag(event, (point) => (zone.points[index] = point));
    };
    return h(`button.corner.${zone.kind}`, { style: at(zone.points[index]), "aria-label": `Corner ${index + 1} of ${zone.name}`, onkeydown, onpointerdown });
  }

  #midpoint(zone, index) {
    const point = clampToFrame(centroid([zone.points[index], zone.points[(index + 1) % zone.points.length]]));
    const insert = () => {
      zone.points.splice(index + 1, 0, point);
      this.#update();
      this.#focusCorner(index + 1);
    };
    const onpointerdown = (event) => {
      this.#drag(event, (to) => (zone.points[index + 1] = to));
      insert();
    };
    const label = `Add a corner after corner ${index + 1}`;
    return zone.points.length < MAX_CORNERS && h(`button.midpoint.${zone.kind}`, { style: at(point), "aria-label": label, onpointerdown, onclick: insert });
  }
}

/** A label sits at its zone's top, so that nested zones' labels do not overlap, and is shifted to stay in the picture. */
function labelPosition(points) {
  const [x] = centroid(points);
  return { ...at([x, Math.min(...points.map(([, y]) => y))]), translate: `${-100 * x}% 12px` };
}

const centroid = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
