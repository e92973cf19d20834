// Every camera at a glance.

import { watch } from "../lib/connection.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/router.js";
import { bind, cameraNames, cameras, onChange } from "../lib/store.js";
import { bindToCamera, isLive, statePill, problemNotes, systemStats } from "../components/camera-state.js";
import { latestEvents } from "../components/event-list.js";
import { liveStage } from "../components/live-stage.js";
import { welcome } from "../components/welcome.js";

const MAX_LIVE_CAMERAS = 4; // with more cameras, each shows its latest event, and goes live on its own page

export async function camerasView({ signal }) {
  const names = cameraNames();
  if (!names.length) return welcome(signal);
  onChange(cameraNames, redraw, signal);
  if (names.length <= MAX_LIVE_CAMERAS) watch(names, signal);
  const cards = h(`.camera-grid${names.length > 2 ? ".many" : ""}`, names.map((name) => card(name, signal)));
  return [
    h(".heading.one-line", h("h1", "Cameras"), names.length > 2 && bind(h(".row.in-motion"), inMotion, signal)),
    h(names.length === 1 ? ".one-camera" : ".stack.roomy", cards, await latestEvents({}, names.length === 1 ? 6 : 12, signal)),
  ];
}

/** The cards keep their order, so that none moves under a finger. These links bring motion to the top instead. */
function inMotion() {
  return [...cameras.values()].filter((camera) => isLive(camera) && camera.motion).map(({ name }) =>
    h("a.pill.dotted.warn", { href: `cameras/${name}`, "aria-label": `Motion at ${name}` }, name));
}

function card(name, signal) {
  return h("a.camera.card", { href: `cameras/${name}`, "aria-label": `Open ${name}` },
    h(".screen", liveStage(name, signal).element),
    h(".stack.padded",
      h(".row", h("h2", name), bindToCamera(name, h("span.push"), statePill, signal)),
      bindToCamera(name, h(".stack.figures"), (camera) => [problemNotes(camera), systemStats(camera)], signal)));
}
