// Alerts shown on every view: a banner of the host's problems, and a dot on the Health link after records are lost.

import { get } from "../lib/api.js";
import { clock, sentence } from "../lib/format.js";
import { bind, host, on } from "../lib/store.js";
import { note } from "./messages.js";

const RECENT_MS = 24 * 3_600_000;
const CHECK_MS = 60_000;

export function showProblems(banner, healthLink) {
  bind(banner, () => (host.connected
    ? host.troubles.map((trouble) => note("bad", sentence(trouble)))
    : note("bad", `No answer from the host since ${clock(host.lastHeard)}. What you see may be out of date.`)));

  async function checkLosses() {
    const health = await get("/health").catch(() => null);
    if (!health) return;
    const lost = health.losses.some((loss) => Date.now() - Date.parse(loss.time) < RECENT_MS);
    healthLink.classList.toggle("troubled", lost);
    healthLink.title = lost ? "Records were lost in the last day" : "";
  }
  on("resync", checkLosses);
  setInterval(() => document.hidden || checkLosses(), CHECK_MS);
}
