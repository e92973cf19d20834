// The tuning card: previews a draft on the logged events, and asks the host to suggest rules.

import { get, post } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { same } from "../lib/draft.js";
import { sentence } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { whileDisabled } from "../lib/input.js";
import { freeName } from "../lib/names.js";
import { cameras, can, follow, on } from "../lib/store.js";
import { note } from "./messages.js";
import { alreadyDropped, previewDetails, previewSummary } from "./rule-preview.js";
import { SETTINGS } from "./sliders.js";

const REPLAYABLE = ["least_size", "least_duration", "quiet_time", "zones", "lines"];
const UNREPLAYABLE = { sensitivity: "another sensitivity", settle_time: "another settle time" };
const PAUSE_MS = 150;

export class Tuner {
  /** One line on the effect, to show elsewhere. */
  brief = h("span");
  #advice = h(".stack");
  #effect = h(".stack");
  /** The draft's state when the advice was given, and how many events were marked then. */
  #advised = null;
  #name;
  #draft;
  #signal;

  constructor(name, draft, signal) {
    this.#name = name;
    this.#draft = draft;
    this.#signal = signal;
    const button = h("button.push", { onclick: whileDisabled(() => this.#suggest()) }, icon("spark"), "Suggest rules");
    this.element = h("section.tuner.card.padded.stack", h(".row", h("h2", "Tuning"), button), this.#advice, this.#effect);
    this.#start();
  }

  get #state() {
    return [this.#draft.saved, this.#draft.changes];
  }

  async #start() {
    const concerns = (event) => event.camera === this.#name && event.ending !== null;
    on("event", (event) => concerns(event) && !this.#advised?.marks && this.#dropAdvice(), this.#signal);
    const refresh = await follow(() => this.#preview(), this.#signal, { concerns, pause: PAUSE_MS });
    let previous;
    this.#draft.listen(() => {
      if (same(previous, this.#state)) return;
      previous = this.#state;
      if (!same(this.#advised?.state, previous)) this.#dropAdvice();
      this.#effect.ariaBusy = this.brief.ariaBusy = true;
      refresh();
    });
  }

  #dropAdvice() {
    this.#advised = null;
    fill(this.#advice);
  }

  async #preview() {
    const state = this.#state;
    const { changes } = this.#draft;
    const rules = Object.fromEntries(Object.entries(changes).filter(([key]) => REPLAYABLE.includes(key)));
    const wanted = can(cameras.get(this.#name), "tracks") && (Object.keys(rules).length > 0 || this.#advised?.marks);
    try {
      const effect = wanted ? await post(`/cameras/${this.#name}/tuning/preview`, rules, this.#signal) : null;
      if (effect && this.#advised?.marks && !same(this.#advised.marks, marksIn(effect))) this.#dropAdvice();
      this.#show(Object.keys(rules).length ? effect : null, changes);
    } catch (error) {
      if (error.status === undefined) throw error;
      update(this.brief, h("span.alarm", sentence(error.message)));
      update(this.#effect, note("bad", `This could not be tried on the log. ${sentence(error.message)}`));
    }
    this.#effect.ariaBusy = this.brief.ariaBusy = !same(state, this.#state);
  }

  #show(effect, changes) {
    const unreplayable = Object.keys(changes).flatMap((key) => UNREPLAYABLE[key] ?? []);
    update(this.brief, effect ? previewSummary(effect, this.#draft) : "The log cannot show the effect of this.");
    update(this.#effect, previewDetails(effect, unreplayable, this.#draft) || h("p.muted",
      "Change a zone, a line or a limit to see what it would have done to the logged events. Or mark a few ",
      h("a", { href: `events?camera=${this.#name}&kind=motion&mark=unmarked` }, "events"),
      " as real and false, and ask for a suggestion."));
  }

  async #suggest() {
    let advice;
    let marks = null;
    try {
      const { rules, changes, effect } = await get(`/cameras/${this.#name}/tuning/suggestion`, {}, this.#signal);
      const kept = this.#adopt(rules).map((key) => ` Your own ${SETTINGS[key].label.toLowerCase()} is kept.`);
      marks = marksIn(effect);
      advice = changes.length
        ? note("good", `${changes.join(". ")}.`, kept, " Nothing changes until you apply it.") // the preview below says the rest
        : [note("", "No stricter rules drop more of the false events without dropping a real one."), alreadyDropped(effect)];
    } catch (error) {
      if (error.status !== 409) throw error;
      advice = note("", error.message);
    }
    this.#advised = { state: this.#state, marks };
    fill(this.#advice, advice);
  }

  /** Adds suggested rules to the draft. Returns the limits that it left alone, because the user has changed them. */
  #adopt(rules) {
    const { saved, values, changes } = this.#draft;
    const raised = ["least_size", "least_duration"].filter((key) => rules[key] !== saved[key] && rules[key] !== values[key]);
    const added = rules.zones.filter((zone) => ![...saved.zones, ...values.zones].some(({ points }) => same(points, zone.points)));
    this.#draft.edit(() => {
      for (const key of raised) if (!(key in changes)) values[key] = rules[key];
      for (const { name, kind, points } of added) values.zones.push({ name: freeName(name, values.zones), kind, points });
    });
    return raised.filter((key) => key in changes);
  }
}

const marksIn = ({ judged }) => [judged.real, judged.false];
