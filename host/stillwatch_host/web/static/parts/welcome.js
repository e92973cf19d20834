// What a view shows until there is a camera.

import { h } from "../lib/dom.js";
import { cameras, on } from "../lib/live.js";
import { go } from "../lib/router.js";

export function redrawOnNewCamera(signal) {
  const known = new Set(cameras.keys());
  const redraw = () => go(location.href, { replace: true });
  on("camera", ({ name }) => known.has(name) || redraw(), signal);
  on("gone", redraw, signal);
}

export function firstCamera(signal) {
  redrawOnNewCamera(signal);
  const step = (words, command) => h("li", h("p", words), command && h("pre", command));
  return h("section.welcome.card.padded.stack",
    h("h1", "Add your first camera"),
    h("ol.stack",
      step("On this host, give the camera a name and a login for the broker:", "stillwatch pair porch"),
      step("Run the command that it prints on the Raspberry Pi."),
      step("The camera appears here as soon as it connects.")),
    h("p.muted", "No Pi at hand? ", h("code", "stillwatch demo"), " shows everything with a simulated camera."));
}
