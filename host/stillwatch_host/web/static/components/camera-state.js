// A camera's state and health, in words.

import { h } from "../lib/dom.js";
import { ago, bytes, count, duration, percent, sentence } from "../lib/format.js";
import { bind, cameras, host } from "../lib/store.js";
import { definitionList } from "./layout.js";
import { note } from "./messages.js";

const HEALTH_LABELS = { starting: "Starting", stalled: "Stalled", missing: "No camera", ended: "Video ended" };
const TAMPER_LABELS = { covered: "Covered", blinded: "Blinded", turned: "Turned" };

/** Keeps `draw(camera)` rendered in the element. */
export const bindToCamera = (name, element, draw, signal) => bind(element, () => cameras.has(name) && draw(cameras.get(name)), signal);

/** Whether the camera is known to be online at this moment. */
export const isLive = (camera) => host.connected && camera.online;

export function statePill({ online, motion, status }) {
  const pill = (tone, word) => h(`span.pill.dotted.${tone}`, word);
  if (!host.connected) return pill("", "Unknown");
  if (!online) return pill("bad", "Offline");
  if (HEALTH_LABELS[status?.health]) return pill(status.health === "starting" ? "" : "bad", HEALTH_LABELS[status.health]);
  if (status?.tamper) return pill("bad", TAMPER_LABELS[status.tamper]);
  if (status?.armed === false) return pill("", "Disarmed");
  return motion ? pill("warn", "Motion") : pill("good", "Watching");
}

export function systemStats(camera, { all = false } = {}) {
  const { status, last_seen } = camera;
  if (!isLive(camera) || !status) return definitionList({ "Last heard": last_seen ? ago(last_seen) : "never" });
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

export const problemNotes = (camera) => isLive(camera) && camera.status?.troubles.map((text) => note("bad", sentence(text)));

/** How people read the name of one of a camera's "zones" or "lines". */
export const placeTitle = (camera, key, name) => cameras.get(camera)?.settings?.[key]?.find((shape) => shape.name === name)?.title ?? name;
