// A camera's state and health, in words.

import { fill, h } from "../lib/dom.js";
import { ago, bytes, count, duration, percent, sentence } from "../lib/format.js";
import { cameras, on } from "../lib/live.js";
import { facts, note } from "./messages.js";

const UNWELL = { starting: "Starting", stalled: "Stalled", missing: "No camera", ended: "Video ended" };
const TAMPERED = { covered: "Covered", blinded: "Blinded", turned: "Turned" };

/** Keeps an element filled with what `draw` makes of a camera. A redraw that changes no word leaves it alone. */
export function following(name, element, draw, signal) {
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
  if (UNWELL[status?.health]) return pill(status.health === "starting" ? "" : "bad", UNWELL[status.health]);
  if (status?.tamper) return pill("bad", TAMPERED[status.tamper]);
  if (status?.armed === false) return pill("", "Disarmed");
  return motion ? pill("warn", "Motion") : pill("good", "Watching");
}

export function vitals({ online, status, last_seen }, { all = false } = {}) {
  if (!online || !status) return facts({ "Last heard": last_seen ? ago(last_seen) : "never" });
  const known = (value, write) => value != null && write(value);
  return facts({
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

export const troubles = ({ online, status }) => (online && status ? status.troubles.map((text) => note("bad", sentence(text))) : []);
