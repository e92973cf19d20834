// Where events happen, over a picture from the camera.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { cameras } from "../lib/live.js";
import { Stage } from "./stage.js";

// RGBA colour stops, from zero to the highest count. The legend in charts.css shows the same ramp.
const RAMP = [[80, 40, 160, 0], [130, 45, 160, 110], [220, 70, 90, 130], [250, 150, 50, 140], [255, 225, 110, 150]];

function colour(share) {
  const position = share * (RAMP.length - 1);
  const [low, high] = [RAMP[Math.floor(position)], RAMP[Math.ceil(position)]];
  return low.map((value, channel) => value + (high[channel] - value) * (position % 1));
}

export async function heatMap(filter, signal) {
  const [{ cells, events }, recent] = await Promise.all([
    get("/activity/heat-map", filter, signal),
    get("/events", { camera: filter.camera, kind: "motion", limit: 10 }, signal),
  ]);
  const camera = cameras.get(filter.camera);
  const stage = new Stage(camera);
  const withSnapshot = recent.events.find((event) => event.has_snapshot);
  if (withSnapshot) stage.picture.src = `/api/events/${withSnapshot.id}/snapshot.jpg?which=start`;
  stage.setZones(camera?.settings?.zones);

  const maxCount = Math.max(...cells.flat());
  const canvas = h("canvas.heat", { width: cells[0].length, height: cells.length, role: "img", "aria-label": "Heat map" });
  const pixels = Uint8ClampedArray.from(cells.flat().flatMap((number) => colour(Math.sqrt(number / (maxCount || 1)))));
  canvas.getContext("2d").putImageData(new ImageData(pixels, canvas.width), 0, 0);
  stage.picture.after(canvas);
  stage.element.classList.add("backdrop");
  return h("section.card.heat-map",
    h(".screen", stage.element),
    h(".row.padded",
      h("h2", "Where"),
      h("span.muted.small", `the latest ${count(events, "event")}`),
      maxCount > 0 && h(".row.push.muted.small", "0", h("span.ramp"), maxCount.toLocaleString())));
}
