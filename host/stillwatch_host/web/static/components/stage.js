// A picture with overlays for the mask, zones, tracks and boxes. Coordinates are fractions of the frame.

import { fill, h, svg } from "../lib/dom.js";

const MASK_COLOUR = [255, 194, 75];
const MASK_SIDE = 640;

export const layer = (name) => svg("svg", { class: name, viewBox: "0 0 1 1", preserveAspectRatio: "none" });
export const outline = (zone, attributes) =>
  svg("polygon", { class: `zone ${zone.kind}`, points: zone.points.join(" "), ...attributes });

export class Stage {
  #mask = h("canvas.mask", { width: 1, height: 1 });
  #zones = layer("zones");
  #tracks = layer("tracks");
  #boxes = layer("boxes");
  #maskSource;
  #maskRequests = 0;
  #maskShown = 0;

  /** `picture` is the image or video at the bottom, and `camera` gives the aspect ratio until that has loaded. */
  constructor(camera, picture = h("img", { alt: "", hidden: true })) {
    this.picture = picture;
    this.element = h(".stage", picture, this.#mask, this.#zones, this.#tracks, this.#boxes);
    this.setShape(camera?.status?.width, camera?.status?.height);
    for (const loaded of ["load", "loadedmetadata"]) {
      picture.addEventListener(loaded, () => {
        picture.hidden = false;
        this.setShape(picture.naturalWidth ?? picture.videoWidth, picture.naturalHeight ?? picture.videoHeight);
      });
    }
  }

  setShape(width, height) {
    if (width && height) this.element.style.setProperty("--shape", width / height);
  }

  setBoxes(boxes) {
    fill(this.#boxes, boxes.map(([x, y, right, bottom]) =>
      svg("rect", { x, y, width: Math.max(right - x, 0), height: Math.max(bottom - y, 0) })));
  }

  setTracks(paths) {
    fill(this.#tracks, paths.map((points) => svg("polyline", { points: points.join(" ") })));
  }

  setZones(zones = []) {
    fill(this.#zones, zones.map((zone) => outline(zone)));
  }

  /** Takes the URL of a black and white image, or null. */
  async setMask(source) {
    if (source === this.#maskSource) return;
    this.#maskSource = source;
    const number = ++this.#maskRequests;
    const image = await decoded(source);
    if (number > this.#maskShown) this.#paintMask(image, number);
  }

  /** Like `setMask`, but synchronous, for an image that is already decoded. */
  showMask(image) {
    this.#maskSource = undefined;
    this.#paintMask(image, ++this.#maskRequests);
  }

  #paintMask(image, number) {
    this.#maskShown = number;
    this.#mask.hidden = !image;
    if (image) paint(this.#mask, image);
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

function paint(canvas, image) {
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
