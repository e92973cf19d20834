// What a view shows until there is a camera.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/router.js";
import { cameraNames, onChange } from "../lib/store.js";

export async function welcome(signal) {
  onChange(cameraNames, redraw, signal);
  const { pair, broker, prefix } = await get("/session", {}, signal);
  const step = (words, command) => h("li", h("p", words), command && h("pre", command));
  const [first, third] = pair
    ? [step("On this host, make a login for it.", pair), "Paste what that printed into its settings"]
    : [step("If your broker needs logins, make one there for the camera."), `Give it a name, the prefix “${prefix}” and the broker that this host reaches at ${broker}`];
  return h("section.welcome.card.padded.stack",
    h("h1", "Add your first camera"),
    h("ol.stack",
      first,
      step("On the Raspberry Pi, in a clone of Stillwatch:", "sudo ./install.sh"),
      step(`${third}, and restart it. It appears here as soon as it connects.`,
        "sudoedit /etc/stillwatch/edge.yaml\nsudo systemctl restart stillwatch-edge")),
    h("p.muted", "No Pi at hand? ", h("code", "stillwatch demo"), " shows everything with a simulated camera."));
}
