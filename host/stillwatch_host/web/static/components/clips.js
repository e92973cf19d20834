// What can be said of an event's clip in each of its states.

import { cameras, can } from "../lib/store.js";

const SETTLING_MS = 60_000; // after an event's last motion, by when its clip has usually come

const STATES = {
  growing: { note: ["", "The clip is still arriving. What has come so far plays."] },
  partial: { badge: "Cut off", note: ["warn", "The clip is cut off: this is all that reached the host. The rest follows if the camera still has it."] },
  missing: { caption: "The clip's file is gone", badge: "Clip lost", note: ["bad", "The clip's file is no longer in the host's data folder."] },
  deleted: { caption: "The clip was deleted", note: ["", "The clip was deleted to make room. Starring an event keeps its clip."] },
  awaited: { caption: "No clip yet" },
  lost: { caption: "No clip", note: ["warn", "No clip of this event reached the host. Health lists the records that were lost."] },
  none: { caption: "No clip" },
};

/** A `caption` for a player that has no video, and perhaps a `badge` for a card and a `note` as tone and words. */
export function describeClip({ camera: name, kind, started, duration, ending, clip_state }) {
  const camera = cameras.get(name);
  const recent = !ending || Date.now() < Date.parse(started) + 1000 * duration + SETTLING_MS;
  const expected = camera?.online && ending !== "interrupted" && (recent || camera.lacking > 0);
  if (clip_state === "partial" && expected) return STATES.growing;
  if (clip_state) return STATES[clip_state] ?? {};
  return kind !== "motion" || !can(camera, "clips") ? STATES.none : expected ? STATES.awaited : STATES.lost;
}
