// Alerts shown on every view: a banner of the host's problems, and a dot on the Health link after records are lost.

import { get } from "../lib/api.js";
import { fill } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { on } from "../lib/live.js";
import { note } from "./messages.js";

const RECENT_MS = 24 * 3_600_000;
const CHECK_MS = 60_000;

export function showProblems(banner, healthLink) {
  let shown = "[]";
  on("troubles", (troubles) => {
    if (JSON.stringify(troubles) === shown) return; // a screen reader would announce them again
    shown = JSON.stringify(troubles);
    fill(banner, troubles.map((trouble) => note("bad", sentence(trouble))));
  });

  async function checkLosses() {
    const health = await get("/health").catch(() => null);
    const lost = health?.losses.some((loss) => Date.now() - Date.parse(loss.time) < RECENT_MS) ?? false;
    healthLink.classList.toggle("troubled", lost);
    healthLink.title = lost ? "Records were lost in the last day" : "";
  }
  checkLosses();
  setInterval(() => document.hidden || checkLosses(), CHECK_MS);
}
