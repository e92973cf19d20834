// Every camera at a glance.

import { h } from "../lib/dom.js";
import { cameras, watch } from "../lib/live.js";
import { bindToCamera, statePill, problemNotes, systemStats } from "../components/camera-state.js";
import { latestEvents } from "../components/event-list.js";
import { liveStage } from "../components/live-stage.js";
import { welcome, redrawOnNewCamera } from "../components/welcome.js";

const MAX_LIVE_CAMERAS = 4; // with more cameras, each shows its latest event, and goes live on its own page

export async function camerasView({ signal }) {
  const names = [...cameras.keys()];
  if (!names.length) return welcome(signal);
  redrawOnNewCamera(signal);
  if (names.length <= MAX_LIVE_CAMERAS) watch(names, signal);
  const cards = h(".camera-grid", names.map((name) => card(name, signal)));
  return [
    h(".heading", h("h1", "Cameras")),
    h(names.length === 1 ? ".one-camera" : ".stack.roomy", cards, await latestEvents({}, names.length === 1 ? 6 : 12, signal)),
  ];
}

function card(name, signal) {
  return h("article.camera.card",
    h("a.screen", { href: `/cameras/${name}`, "aria-label": `Open ${name}` }, liveStage(name, signal).element),
    h(".stack.padded",
      h(".row", h("h2", name), bindToCamera(name, h("span.push"), statePill, signal)),
      bindToCamera(name, h(".stack"), (camera) => [problemNotes(camera), systemStats(camera)], signal)));
}
