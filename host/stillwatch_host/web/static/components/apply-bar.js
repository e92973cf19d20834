// Sends a draft to its camera, and keeps the draft in step with the camera's settings. Conflicts are settled here first.

import { get, patch, post } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { same } from "../lib/draft.js";
import { clock, sentence } from "../lib/format.js";
import { cameras, onChange } from "../lib/store.js";
import { note } from "./messages.js";
import { SETTINGS } from "./sliders.js";

const STALE_SETTINGS = 412;

export class ApplyBar {
  #name;
  #draft;
  #waiting = false;
  #heardWhileWaiting = false;
  /** The last answer, which is shown for as long as the draft and the camera's settings stay as it left them. */
  #outcome = null;
  #notes = h(".stack.tight", { role: "status" });
  #apply = h("button.primary", { onclick: () => this.#sendChanges() });
  #discard = h("button", { onclick: () => this.#draft.discard() }, "Discard");
  #bar;

  /** `summary` is an element that says what the draft would do. */
  constructor(name, draft, summary, signal) {
    this.#name = name;
    this.#draft = draft;
    this.#bar = h(".apply-bar.card", { role: "region", "aria-label": "Unapplied changes" }, summary, h(".row.push", this.#discard, this.#apply));
    this.element = h(".docked.stack.tight", this.#notes, this.#bar);
    onChange(() => cameras.get(name)?.settings, () => this.#takeCameraSettings(), signal);
    draft.listen(() => this.#draw());
  }

  /** Gives every setting back to the camera's file. */
  reset() {
    return this.#send(() => post(`/cameras/${this.#name}/commands/reset`), {});
  }

  /** While a request waits, the new settings may be its own, which must not be merged as someone else's. */
  #takeCameraSettings() {
    const settings = cameras.get(this.#name)?.settings;
    this.#heardWhileWaiting = this.#waiting;
    if (settings && !this.#waiting) this.#draft.rebase(settings);
  }

  #sendChanges() {
    const { changes, saved } = this.#draft;
    const expected = Object.fromEntries(Object.keys(changes).map((key) => [key, saved[key]]));
    return this.#send(() => patch(`/cameras/${this.#name}/settings`, { ...changes, expected }), changes);
  }

  async #send(request, sent) {
    if (this.#waiting) return;
    const draft = this.#draft;
    this.#waiting = true;
    this.#outcome = null;
    this.#draw();
    let message;
    try {
      const { settings, warning } = await request();
      draft.rebase(settings ?? { ...draft.saved, ...sent }, sent);
      const confirmation = `${this.#name} confirmed its new settings at ${clock(Date.now())}.`;
      message = warning ? ["warn", `${confirmation} ${sentence(warning)}`] : ["good", confirmation];
    } catch (error) {
      message = await this.#explain(error);
    } finally {
      this.#waiting = false;
    }
    if (this.#heardWhileWaiting) this.#takeCameraSettings();
    this.#outcome = { message, state: structuredClone([draft.saved, draft.changes]) };
    this.#draw();
  }

  async #explain(error) {
    if (error.status !== STALE_SETTINGS) return ["bad", `Not confirmed. ${sentence(error.message)}`];
    const camera = await get(`/cameras/${this.#name}`).catch(() => null);
    if (camera) this.#draft.rebase(camera.settings);
    return ["warn", "Not applied: the settings had just been changed elsewhere. That is now merged with your draft; check it and apply again."];
  }

  #draw() {
    const { saved, changes, changed, conflicts } = this.#draft;
    if (!same(this.#outcome?.state, [saved, changes])) this.#outcome = null;
    update(this.#notes, this.#outcome && note(this.#outcome.message[0], this.#outcome.message[1]), conflicts.map((id) => this.#conflict(id)));
    this.#bar.hidden = !changed && !conflicts.length;
    this.#apply.textContent = this.#waiting ? "Applying…" : "Apply";
    this.#apply.disabled = this.#waiting || conflicts.length > 0;
    this.#discard.disabled = this.#waiting;
  }

  #conflict(id) {
    const [key, name] = id.split("/");
    const { saved } = this.#draft;
    const what = name
      ? `The ${key === "zones" ? "zone" : "line"} “${name}” was ${saved[key].some((shape) => shape.name === name) ? "changed" : "removed"} elsewhere`
      : `${SETTINGS[key].label} was set to ${SETTINGS[key].format(saved[key])} elsewhere`;
    const choice = (label, keepMine) => h("button", { "data-once": true, onclick: () => this.#draft.resolve(id, keepMine) }, label);
    return note("warn", `${what} while you edited it.`, h("span.row", choice("Keep mine", true), choice("Take theirs", false)));
  }
}
