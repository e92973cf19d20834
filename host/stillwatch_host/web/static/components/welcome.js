// What a view shows until there is a camera.

import { h } from "../lib/dom.js";
import { cameras, on } from "../lib/live.js";
import { navigate } from "../lib/router.js";

export function redrawOnNewCamera(signal) {
  const known = new Set(cameras.keys());
  const redraw = () => navigate(location.href, { replace: true });
  on("camera", ({ name }) => known.has(name) || redraw(), signal);
  on("gone", redraw, signal);
}

export function welcome(signal) {
  redrawOnNewCamera(signal);
  const step = (words, command) => h("li", h("p", words), command && h("pre", command));
  return h("section.welcome.card.padded.stack",
    h("h1", "Add your first camera"),
    h("ol.stack",
      step("On this host, make a login for it. With a broker of your own, make one there instead.", "stillwatch pair porch"),
      step("On the Raspberry Pi, in a clone of Stillwatch:", "sudo ./install.sh"),
      step("Paste the name and login into its settings, and restart it. It appears here as soon as it connects.",
        "sudoedit /etc/stillwatch/edge.yaml\nsudo systemctl restart stillwatch-edge")),
    h("p.muted", "No Pi at hand? ", h("code", "stillwatch demo"), " shows everything with a simulated camera."));
}
