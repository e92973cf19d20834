// A picture with what the detector saw drawn over it. Places are fractions of the frame.

import { fill, h, svg } from "../lib/dom.js";

const MASK_COLOUR = [255, 194, 75];
const WIDEST_MASK = 640;

export const layer = (name) => svg("svg", { class: name, viewBox: "0 0 1 1", preserveAspectRatio: "none" });
export const outline = (zone, attributes) =>
  svg("polygon", { class: `zone ${zone.kind}`, points: zone.points.join(" "), ...attributes });

export class Stage {
  #mask = h("canvas.mask", { width: 1, height: 1 });
  #zones = layer("zones");
  #tracks = layer("tracks");
  #boxes = layer("boxes");
  #maskSource;
  #masksAsked = 0;
  #maskShown = 0;

  /** `picture` is the image or video at the bottom, and `camera` gives the shape until that has loaded. */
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

  /** Takes the address of a black and white picture, or null. */
  async setMask(source) {
    if (source === this.#maskSource) return;
    this.#maskSource = source;
    const number = ++this.#masksAsked;
    const image = source && Object.assign(new Image(), { src: source });
    const decoded = image && (await image.decode().then(() => true, () => false));
    if (number < this.#maskShown) return;
    this.#maskShown = number;
    this.#mask.hidden = !decoded;
    if (decoded) paint(this.#mask, image);
  }
}

/** A light wash with a firm edge, so that the object shows through its mask. */
function paint(canvas, image) {
  const width = (canvas.width = Math.min(WIDEST_MASK, image.width * 2));
  const height = (canvas.height = Math.min(WIDEST_MASK, image.height * 2));
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0, width, height);
  const grey = context.getImageData(0, 0, width, height).data;
  const tinted = context.createImageData(width, height);
  const off = (at) => grey[at] < 128;
  for (let at = 0; at < grey.length; at += 4) {
    if (off(at)) continue;
    const edge = off(at - 4) || off(at + 4) || off(at - 4 * width) || off(at + 4 * width);
    tinted.data.set(MASK_COLOUR, at);
    tinted.data[at + 3] = edge ? 210 : 60;
  }
  context.putImageData(tinted, 0, 0);
}
