// The tuning card: previews draft settings on the logged events, and asks the host to suggest rules.

import { coalesced, get, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { previewSummary, previewDetails } from "./rule-preview.js";
import { note } from "./messages.js";

const REPLAYABLE = ["least_size", "least_duration", "zones"];
const UNREPLAYABLE = { sensitivity: "another sensitivity", quiet_time: "another quiet time", settle_time: "another settle time" };
const PAUSE_MS = 150;

export class Tuner {
  /** One line on the effect, to show elsewhere. */
  brief = h("span");
  #suggestion = h(".stack");
  #effect = h(".stack");
  #changes = {};
  #shown;
  #refresh = coalesced(() => this.#preview(), PAUSE_MS);

  /** `adopt` is given the rules that the search finds. */
  constructor(camera, adopt, signal) {
    this.camera = camera;
    this.adopt = adopt;
    this.signal = signal;
    const button = h("button.push", { onclick: () => this.#search(button) }, icon("spark"), "Suggest rules");
    this.element = h("section.tuner.card.padded.stack", h(".row", h("h2", "Tuning"), button), this.#suggestion, this.#effect);
  }

  /** Takes the settings that differ from the camera's. */
  try(changes) {
    if (JSON.stringify(changes) === this.#shown) return;
    this.#shown = JSON.stringify(changes);
    this.#changes = structuredClone(changes);
    fill(this.#suggestion);
    this.#markStale(true);
    this.#refresh();
  }

  #markStale(stale) {
    this.#effect.ariaBusy = this.brief.ariaBusy = stale;
  }

  async #preview() {
    const changes = this.#changes;
    const rules = Object.fromEntries(Object.entries(changes).filter(([key]) => REPLAYABLE.includes(key)));
    const effect = Object.keys(rules).length ? await post(`/cameras/${this.camera}/tuning/preview`, rules, this.signal) : null;
    const unreplayable = Object.keys(changes).flatMap((key) => UNREPLAYABLE[key] ?? []);
    fill(this.brief, effect ? previewSummary(effect) : "The log cannot show the effect of this.");
    fill(this.#effect, previewDetails(effect, unreplayable) || h("p.muted",
      "Change a zone, the least size or the least duration to see which logged events it would have dropped. Or mark a few ",
      h("a", { href: `/events?camera=${this.camera}&kind=motion&mark=unmarked` }, "events"),
      " as real and false, and ask for a suggestion."));
    this.#markStale(changes !== this.#changes);
  }

  async #search(button) {
    button.disabled = true;
    try {
      const { rules, changes } = await get(`/cameras/${this.camera}/tuning/suggestion`, {}, this.signal);
      if (changes.length) this.adopt(Object.fromEntries(REPLAYABLE.map((key) => [key, rules[key]])));
      fill(this.#suggestion, changes.length
        ? note("good", `${changes.join(". ")}. Nothing changes until you apply it.`)
        : note("", "No stricter rules drop more of the false events and still keep every real one."));
    } catch (error) {
      if (error.status !== 409) throw error;
      fill(this.#suggestion, note("", error.message));
    } finally {
      button.disabled = false;
    }
  }
}
