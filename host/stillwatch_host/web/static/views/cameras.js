// Every camera at a glance.

import { h } from "../lib/dom.js";
import { cameras, watch } from "../lib/live.js";
import { following, statePill, troubles, vitals } from "../parts/camera-state.js";
import { latestEvents } from "../parts/event-list.js";
import { liveStage } from "../parts/live-stage.js";
import { firstCamera, redrawOnNewCamera } from "../parts/welcome.js";

const MOST_LIVE = 4; // with more cameras, each shows its latest event, and goes live on its own page

export async function camerasView({ signal }) {
  const names = [...cameras.keys()];
  if (!names.length) return firstCamera(signal);
  redrawOnNewCamera(signal);
  if (names.length <= MOST_LIVE) watch(names, signal);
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
      h(".row", h("h2", name), following(name, h("span.push"), statePill, signal)),
      following(name, h(".stack"), (camera) => [troubles(camera), vitals(camera)], signal)));
}
