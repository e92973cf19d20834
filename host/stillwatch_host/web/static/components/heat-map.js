// Where events happen, over a picture from the camera.

import { get } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { cameras } from "../lib/store.js";
import { stillOf } from "./live-stage.js";
import { Stage } from "./stage.js";

const MAX_EVENTS = 10_000; // the host counts no more

// RGBA colour stops, from zero to the highest count. The legend in charts.css shows the same ramp.
const RAMP = [[80, 40, 160, 0], [130, 45, 160, 110], [220, 70, 90, 130], [250, 150, 50, 140], [255, 225, 110, 150]];

function colour(share) {
  const position = share * (RAMP.length - 1);
  const [low, high] = [RAMP[Math.floor(position)], RAMP[Math.ceil(position)]];
  return low.map((value, channel) => value + (high[channel] - value) * (position % 1));
}

export class HeatMap {
  #camera;
  #canvas = h("canvas.heat", { role: "img", "aria-label": "Heat map" });
  #legend = h(".row.padded");

  constructor(camera, signal) {
    const stage = new Stage(cameras.get(camera));
    this.#camera = camera;
    this.element = h("section.card.heat-map", h(".screen", stage.element), this.#legend);
    stage.element.querySelector(".picture").after(this.#canvas);
    stage.element.classList.add("backdrop");
    stage.setRules(cameras.get(camera)?.settings);
    stillOf(camera, signal, { empty: true }).then(({ picture }) => stage.show({ picture }));
  }

  async load(filter, signal) {
    const { cells, events } = await get("/activity/heat-map", { ...filter, camera: this.#camera }, signal);
    const maxCount = Math.max(...cells.flat());
    const pixels = Uint8ClampedArray.from(cells.flat().flatMap((number) => colour(Math.sqrt(number / (maxCount || 1)))));
    Object.assign(this.#canvas, { width: cells[0].length, height: cells.length });
    this.#canvas.getContext("2d").putImageData(new ImageData(pixels, cells[0].length), 0, 0);
    this.#canvas.hidden = !maxCount;
    update(this.#legend,
      h("h2", filter.camera ? "Where" : this.#camera),
      h("span.muted.small", events < MAX_EVENTS ? count(events, "event") : `the latest ${count(events, "event")}`),
      maxCount > 0 && h(".row.push.muted.small.legend", "0", h("span.ramp"), `${maxCount.toLocaleString()} passed`));
  }
}
