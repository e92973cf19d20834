// A picture with overlays for the mask, zones, lines, tracks and boxes. Coordinates are fractions of the frame.

import { fill, h, svg } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

const MASK_COLOUR = [255, 194, 75];
const MASK_SIDE = 640;
const MASK_MARGIN = 6; // pixels by which a tinted outline reaches beyond its box
const MAX_PICTURE_SIDE = 1920;

export const layer = (name) => svg("svg", { class: name, viewBox: "0 0 1 1", preserveAspectRatio: "none" });
export const at = (point) => ({ left: `${point[0] * 100}%`, top: `${point[1] * 100}%` });
export const centroid = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);

/** Where a pointer event is, in fractions of the element. */
export function positionIn(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}

/** A shape is a zone or a line, and only zones have a kind. */
export const kindOf = (shape) => shape.kind ?? "line";
export const titleOf = (shape) => shape.title ?? shape.name;
export const outline = (shape, attributes) =>
  svg(shape.kind ? "polygon" : "polyline", { class: `zone ${kindOf(shape)}`, points: shape.points.join(" "), ...attributes });

/** An arrow across a line, labelled "in" on the side to which it points. The stylesheet allows for the aspect ratio. */
export function inArrow({ points }) {
  const [[x, y], [endX, endY]] = points;
  return h("span.in-arrow.line", { style: { ...at(centroid(points)), "--dx": endX - x, "--dy": endY - y } }, icon("forward"), h("b", "in"));
}

export class Stage {
  #picture = h("canvas.picture", { hidden: true });
  #mask = h("canvas.mask", { hidden: true });
  #zones = layer("zones");
  #arrows = h(".handles");
  #tracks = layer("tracks");
  #boxes = layer("boxes");
  #caption = h("span.caption");
  #tinted = { mask: null, canvas: h("canvas") };
  element = h(".stage", icon("camera"), this.#picture, this.#mask, this.#zones, this.#arrows, this.#tracks, this.#boxes, this.#caption);

  /** `camera` gives the aspect ratio until there is a picture. */
  constructor(camera) {
    this.#setShape(camera?.status?.width, camera?.status?.height);
  }

  /** Draws one moment: a picture, and what `showOverlays` takes. */
  show({ picture = null, ...overlays }) {
    this.showPicture(picture);
    this.showOverlays(overlays);
  }

  /** Takes a decoded image, a video, or null. */
  showPicture(picture) {
    this.#picture.hidden = !picture;
    if (picture) this.#paintPicture(picture);
  }

  /** `mask` is a decoded black and white image. If it is from a nearby moment, `moves` has each object's box then and now. */
  showOverlays({ mask = null, moves = [], boxes = [], paths = [] }) {
    if (mask && this.#picture.hidden) this.#setShape(mask.width, mask.height);
    this.#mask.hidden = !mask;
    if (mask) this.#paintMask(mask, moves);
    fill(this.#boxes, boxes.map(([x, y, right, bottom]) =>
      svg("rect", { x, y, width: Math.max(right - x, 0), height: Math.max(bottom - y, 0) })));
    fill(this.#tracks, paths.map((points) => svg("polyline", { points: points.join(" ") })));
  }

  /** Draws the zones and lines of a camera's settings, or of an event's rules. */
  setRules(rules) {
    const { zones = [], lines = [] } = rules ?? {};
    fill(this.#zones, [...zones, ...lines].map((shape) => outline(shape)));
    fill(this.#arrows, lines.map(inArrow));
  }

  setCaption(text, { live = false } = {}) {
    this.#caption.textContent = text;
    this.#caption.classList.toggle("live", live);
  }

  #setShape(width, height) {
    if (width && height) this.element.style.setProperty("--shape", width / height);
  }

  /** Motion compensation: each object's part of the mask is shifted as its box has. */
  #paintMask(mask, moves) {
    const { canvas } = this.#tinted;
    if (mask !== this.#tinted.mask) tint(canvas, mask);
    this.#tinted.mask = mask;
    const { width, height } = canvas;
    const context = Object.assign(this.#mask, { width, height }).getContext("2d");
    const parts = moves.map((boxes) => {
      const [from, to] = boxes.map((box) => box.map((side, index) => side * (index % 2 ? height : width)));
      const shift = (axis) => (to[axis] + to[axis + 2] - from[axis] - from[axis + 2]) / 2;
      const [x, y] = [from[0] - MASK_MARGIN, from[1] - MASK_MARGIN];
      return { x, y, size: [from[2] + MASK_MARGIN - x, from[3] + MASK_MARGIN - y], dx: shift(0), dy: shift(1) };
    });
    context.drawImage(canvas, 0, 0);
    for (const { x, y, size } of parts) context.clearRect(x, y, ...size);
    for (const { x, y, size, dx, dy } of parts) context.drawImage(canvas, x, y, ...size, x + dx, y + dy, ...size);
  }

  #paintPicture(picture) {
    const size = [picture.videoWidth ?? picture.width, picture.videoHeight ?? picture.height];
    const [width, height] = size.map((side) => Math.round(side * Math.min(1, MAX_PICTURE_SIDE / Math.max(...size))));
    if (this.#picture.width !== width || this.#picture.height !== height) Object.assign(this.#picture, { width, height });
    this.#setShape(width, height);
    this.#picture.getContext("2d").drawImage(picture, 0, 0, width, height);
  }
}

/** Loads and decodes the image at this URL. Returns null if that fails. */
export async function decoded(source) {
  if (!source) return null;
  const image = Object.assign(new Image(), { src: source });
  return image.decode().then(() => image, () => null);
}

// Lookup table from a smoothed mask's grey level to RGBA: transparent outside, nearly opaque on the edge, translucent inside.
const TINTS = new Uint32Array(Uint8Array.from({ length: 256 * 4 }, (_, at) => {
  const grey = at >> 2;
  return MASK_COLOUR[at % 4] ?? Math.max(230 - 2.4 * Math.abs(grey - 128), grey > 128 ? 56 : 0);
}).buffer);

function tint(canvas, image) {
  const scale = MASK_SIDE / Math.max(image.width, image.height);
  const width = Math.ceil(image.width * scale);
  const height = Math.ceil(image.height * scale);
  Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, width, height);
  const picture = context.getImageData(0, 0, width, height);
  const pixels = new Uint32Array(picture.data.buffer);
  for (let at = 0; at < pixels.length; at++) pixels[at] = TINTS[picture.data[at * 4]];
  context.putImageData(picture, 0, 0);
}
