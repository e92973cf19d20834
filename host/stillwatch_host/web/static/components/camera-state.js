// A camera's state and health, in words.

import { fill, h } from "../lib/dom.js";
import { ago, bytes, count, duration, percent, sentence } from "../lib/format.js";
import { cameras, on } from "../lib/live.js";
import { definitionList, note } from "./messages.js";

const HEALTH_LABELS = { starting: "Starting", stalled: "Stalled", missing: "No camera", ended: "Video ended" };
const TAMPER_LABELS = { covered: "Covered", blinded: "Blinded", turned: "Turned" };

/** Renders `draw(camera)` into the element on each update of the camera. The DOM changes only if the text does. */
export function bindToCamera(name, element, draw, signal) {
  const redraw = () => {
    if (!cameras.has(name)) return;
    const fresh = h("div", draw(cameras.get(name)));
    if (fresh.textContent !== element.textContent) fill(element, [...fresh.childNodes]);
  };
  on("camera", (camera) => camera.name === name && redraw(), signal);
  redraw();
  return element;
}

export function statePill({ online, motion, status }) {
  const pill = (tone, word) => h(`span.pill.dotted.${tone}`, word);
  if (!online) return pill("bad", "Offline");
  if (HEALTH_LABELS[status?.health]) return pill(status.health === "starting" ? "" : "bad", HEALTH_LABELS[status.health]);
  if (status?.tamper) return pill("bad", TAMPER_LABELS[status.tamper]);
  if (status?.armed === false) return pill("", "Disarmed");
  return motion ? pill("warn", "Motion") : pill("good", "Watching");
}

export function systemStats({ online, status, last_seen }, { all = false } = {}) {
  if (!online || !status) return definitionList({ "Last heard": last_seen ? ago(last_seen) : "never" });
  const known = (value, format) => value != null && format(value);
  return definitionList({
    "Frame rate": `${+status.rate.toFixed(1)} fps`,
    Processor: known(status.processor, (share) => `${Math.round(share)}%`),
    Temperature: known(status.temperature, (degrees) => `${Math.round(degrees)} °C`),
    Dropped: count(status.dropped, "frame"),
    ...(all && {
      "Motion level": percent(status.level),
      Memory: known(status.memory, bytes),
      Picture: known(status.width, (width) => `${width} × ${status.height}`),
      "Running for": duration(status.running),
      Version: status.version,
    }),
  });
}

export const problemNotes = ({ online, status }) => (online && status ? status.troubles.map((text) => note("bad", sentence(text))) : []);
