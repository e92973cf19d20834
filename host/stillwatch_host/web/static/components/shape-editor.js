// Drawing and reshaping zones and lines on a stage, by mouse, by touch or by keyboard.

import { fill, h, svg } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { freeName } from "../lib/names.js";
import { at, centroid, inArrow, kindOf, layer, outline, positionIn, titleOf } from "./stage.js";

const MAX_CORNERS = 64;
const MIN_DRAG_PIXELS = 12;
const MIN_SIDE_PIXELS = 64; // a shorter side has no room for a handle in its middle
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clampToFrame = (point) => point.map((position) => Math.round(Math.min(Math.max(position, 0), 1) * 1000) / 1000);
const rectangle = ([x, y], [otherX, otherY]) => [[x, y], [otherX, y], [otherX, otherY], [x, otherY]];
const DEFAULT_ZONE = rectangle([0.3, 0.3], [0.7, 0.7]);
const DEFAULT_LINE = [[0.5, 0.2], [0.5, 0.8]];

export class ShapeEditor {
  /** The index of the selected shape's selected corner. */
  corner = null;
  #selected = null;
  #byTouch = false;
  #draft;
  #shapes = layer("zones editable");
  #handles = h(".handles");
  #surface = h(".editor", this.#shapes, this.#handles);

  /** It edits `draft.values.zones`, `draft.values.lines` and `draft.unfinished`, inside `draft.edit`. */
  constructor(stage, draft) {
    this.#draft = draft;
    stage.element.append(this.#surface);
    this.#surface.addEventListener("pointerdown", (event) => {
      if (event.target.matches("button")) return;
      if (draft.unfinished) this.#sketch(event);
      else if (!event.target.matches(".zone")) this.select(null);
    });
    this.#surface.addEventListener("click", (event) => event.preventDefault()); // in a form, a handle would submit it
    draft.listen(() => this.#draw());
  }

  get shapes() {
    const { zones = [], lines = [] } = this.#draft.values;
    return [...zones, ...lines];
  }

  get selected() {
    return this.shapes.includes(this.#selected) ? this.#selected : null;
  }

  get canRemoveCorner() {
    return this.corner !== null && this.selected?.points.length > 3;
  }

  /** The zones or the lines, whichever this shape belongs with. */
  listOf(shape) {
    return this.#draft.values[shape.kind ? "zones" : "lines"];
  }

  select(shape, corner = null) {
    this.#selected = shape;
    this.corner = corner;
    this.#draft.edit();
  }

  /** `kind` is "watch", "ignore" or "line". */
  begin(kind) {
    this.#draft.unfinished = kind === "line" ? { points: [] } : { points: [], kind };
    this.select(null);
  }

  /** With too few corners drawn, the shape starts as a default one: this is how a keyboard user adds one. */
  finish() {
    const shape = this.#draft.unfinished;
    if (shape.points.length < (shape.kind ? 3 : 2)) shape.points = structuredClone(shape.kind ? DEFAULT_ZONE : DEFAULT_LINE);
    shape.name = freeName(`${kindOf(shape)}-1`, this.listOf(shape));
    this.listOf(shape).push(shape);
    this.#draft.unfinished = null;
    this.select(shape);
    this.#focus("corner-0");
  }

  undoCorner() {
    this.#draft.edit(() => this.#draft.unfinished.points.pop());
  }

  cancel() {
    this.#draft.edit(() => (this.#draft.unfinished = null));
  }

  remove(shape) {
    this.listOf(shape).splice(this.listOf(shape).indexOf(shape), 1);
    this.select(null);
  }

  removeCorner() {
    if (!this.canRemoveCorner) return;
    const { selected, corner } = this;
    selected.points.splice(corner, 1);
    this.select(selected, Math.min(corner, selected.points.length - 1));
    this.#focus(`corner-${this.corner}`);
  }

  #draw() {
    const { shapes, selected } = this;
    const { unfinished } = this.#draft;
    const focused = this.#handles.querySelector(":focus")?.dataset.handle;
    // A finger's tap near the first corner is more often the next corner, so only a mouse closes the outline there.
    const closable = unfinished?.points.length >= 3 && !this.#byTouch;
    this.#surface.classList.toggle("drawing", Boolean(unfinished));
    fill(this.#shapes,
      shapes.map((shape) => outline(shape, { "data-selected": shape === selected, onpointerdown: (event) => this.#grab(event, shape) })),
      unfinished && svg("polyline", { class: `zone ${kindOf(unfinished)}`, points: unfinished.points.join(" ") }));
    fill(this.#handles,
      shapes.map((shape) => [this.#label(shape), !shape.kind && inArrow(shape)]),
      selected?.points.map((_, index) => [this.#cornerHandle(selected, index), this.#midpointHandle(selected, index)]),
      unfinished?.points.map((point, index) => (index === 0 && closable
        ? h(`button.corner.closing.${kindOf(unfinished)}`, { style: at(point), "aria-label": "Close the outline", onclick: () => this.finish() })
        : h(`span.corner.${kindOf(unfinished)}`, { style: at(point) }))));
    if (focused) this.#focus(focused);
  }

  #focus(handle) {
    this.#handles.querySelector(`[data-handle="${handle}"]`)?.focus({ preventScroll: true });
  }

  #position(event) {
    return clampToFrame(positionIn(this.#surface, event));
  }

  #pixelsBetween([x, y], [otherX, otherY]) {
    return Math.hypot((x - otherX) * this.#surface.clientWidth, (y - otherY) * this.#surface.clientHeight);
  }

  /** Captures the pointer on the surface, because each redraw replaces the handles. */
  #drag(event, move, release = () => {}) {
    const over = new AbortController();
    const listen = (type, listener) => this.#surface.addEventListener(type, listener, { signal: over.signal });
    event.preventDefault();
    this.#surface.setPointerCapture(event.pointerId);
    listen("pointermove", (moved) => this.#draft.edit(() => move(this.#position(moved))));
    listen("pointerup", release);
    listen("lostpointercapture", () => over.abort());
  }

  /** A tap adds a corner. A drag, before there is any corner, draws a whole rectangle or line. */
  #sketch(event) {
    const shape = this.#draft.unfinished;
    const [from, first] = [this.#position(event), !shape.points.length];
    let dragged = false;
    this.#byTouch = event.pointerType === "touch";
    this.#drag(event, (to) => {
      if (!first || this.#pixelsBetween(from, to) < MIN_DRAG_PIXELS) return;
      dragged = true;
      shape.points = shape.kind ? rectangle(from, to) : [from, to];
    }, () => {
      const repeated = shape.points.length > 0 && this.#pixelsBetween(from, shape.points.at(-1)) < 3;
      if (!dragged && !repeated && shape.points.length < MAX_CORNERS) shape.points.push(from);
      if (dragged || (!shape.kind && shape.points.length === 2)) this.finish();
      else this.#draft.edit();
    });
  }

  #grab(event, shape) {
    if (this.#draft.unfinished) return;
    if (shape !== this.selected) return this.select(shape);
    const [from, { points }] = [this.#position(event), shape];
    this.#drag(event, (to) => (shape.points = shifted(points, [to[0] - from[0], to[1] - from[1]])));
  }

  /** The label is also the handle that moves a shape, since a small one is all covered by its corners. */
  #label(shape) {
    const selected = shape === this.selected;
    const onkeydown = (event) => this.#nudge(event, (step) => (shape.points = shifted(shape.points, step)));
    return h(`button.zone-name.${kindOf(shape)}`, {
      style: labelPosition(shape.points),
      "aria-label": `Move ${titleOf(shape)}`,
      "data-handle": selected && "label",
      tabindex: selected ? 0 : -1,
      onpointerdown: (event) => this.#grab(event, shape),
      onkeydown,
    }, selected && icon("move"), titleOf(shape));
  }

  #nudge(event, move) {
    const direction = ARROW_DIRECTIONS[event.key];
    if (!direction) return;
    event.preventDefault();
    this.#draft.edit(() => move(direction.map((sign) => sign * (event.shiftKey ? 0.05 : 0.01))));
  }

  #cornerHandle(shape, index) {
    const onkeydown = (event) => {
      this.corner = index;
      if (["Delete", "Backspace"].includes(event.key)) this.removeCorner();
      else this.#nudge(event, (step) => ([shape.points[index]] = shifted([shape.points[index]], step)));
    };
    const onpointerdown = (event) => {
      const [from, corner] = [this.#position(event), shape.points[index]];
      this.#drag(event, (to) => ([shape.points[index]] = shifted([corner], [to[0] - from[0], to[1] - from[1]])));
      this.select(shape, index);
      this.#focus(`corner-${index}`);
    };
    return h(`button.corner.${kindOf(shape)}`, {
      style: at(shape.points[index]),
      "aria-label": `${shape.kind ? "Corner" : "End"} ${index + 1} of ${titleOf(shape)}`,
      "aria-current": index === this.corner,
      "data-handle": `corner-${index}`,
      onkeydown,
      onpointerdown,
    });
  }

  #midpointHandle(shape, index) {
    const side = [shape.points[index], shape.points[(index + 1) % shape.points.length]];
    if (!shape.kind || shape.points.length >= MAX_CORNERS || this.#pixelsBetween(side[0], side[1]) < MIN_SIDE_PIXELS) return null;
    const point = clampToFrame(centroid(side));
    const insert = () => {
      shape.points.splice(index + 1, 0, point);
      this.select(shape, index + 1);
      this.#focus(`corner-${index + 1}`);
    };
    const onpointerdown = (event) => {
      this.#drag(event, (to) => (shape.points[index + 1] = to));
      insert();
    };
    return h(`button.midpoint.${shape.kind}`, { style: at(point), "aria-label": `Add a corner after corner ${index + 1}`, onpointerdown, onclick: insert });
  }
}

/** The points moved together, as far as the frame allows. */
function shifted(points, step) {
  const [dx, dy] = step.map((wanted, axis) => {
    const positions = points.map((point) => point[axis]);
    return Math.min(Math.max(wanted, -Math.min(...positions)), 1 - Math.max(...positions));
  });
  return points.map(([x, y]) => clampToFrame([x + dx, y + dy]));
}

/** A label sits above its shape, clear of the corners, or else below the top edge. It is shifted to stay in the picture. */
function labelPosition(points) {
  const [x] = centroid(points);
  const [top, bottom] = [Math.min, Math.max].map((extreme) => extreme(...points.map(([, y]) => y)));
  const above = top > 0.15;
  return { ...at([x, above || bottom > 0.3 ? top : bottom]), translate: `${-100 * x}% ${above ? "calc(-100% - 18px)" : "18px"}` };
}
