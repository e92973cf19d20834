// Publishing logged events on MQTT again: a dialog that says what will be replayed, and a panel for the progress.

import { buildUrl, get, post, remove } from "../lib/api.js";
import { fill, h, menu } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { on } from "../lib/store.js";
import { showDialog } from "./dialogs.js";
import { followJob, progressBar } from "./jobs.js";
import { note, toast } from "./messages.js";

const SPEEDS = [1, 2, 5, 10];
const PREFIX_KEY = `${document.baseURI} discovery prefix`;
const panel = document.getElementById("replay");
const followed = new Set();

/** `filter` gives the events to replay, when the button is pressed. */
export const replayButton = (filter, signal) =>
  h("button", { id: "start-replay", title: "Publish on MQTT again", onclick: () => askToReplay(filter(), signal) }, icon("send"), h("span", "Replay"));

async function askToReplay(filter, signal) {
  const options = { target: "replay", speed: 1 };
  const plan = h(".stack.tight");
  const start = h("button.primary", { value: "yes", "data-once": true }, "Replay");
  const prefix = h("input", { value: localStorage.getItem(PREFIX_KEY) ?? "homeassistant", required: true, autocapitalize: "none" });
  const prefixField = h("label.option", h("span.muted.small", "Discovery prefix, as set in Home Assistant"), prefix);

  async function describe(changes) {
    const asked = JSON.stringify(Object.assign(options, changes));
    start.disabled = true;
    prefixField.hidden = prefix.disabled = options.target !== "home-assistant";
    const { events, seconds, topics } = await get("/replays/plan", { ...filter, ...options }, signal);
    if (asked !== JSON.stringify(options)) return;
    start.disabled = !events;
    fill(plan,
      events ? h("p", `${count(events, "event")} will be published under `, h("code", topics), `, in about ${duration(seconds)}.`) : h("p", "No events match."),
      options.target === "live" && note("warn", "Your real automations will run, as if this were happening now."));
  }

  const field = (label, name, choices) =>
    h("label.option", h("span.muted.small", label), menu({}, choices, options[name], (value) => describe({ [name]: value })));
  await describe({});
  const fields = h(".zone-options",
    field("To", "target", [["replay", "Replay topics"], ["home-assistant", "Home Assistant"], ["live", "The live topics"]]),
    field("Speed", "speed", SPEEDS.map((speed) => [speed, `${speed}×`])));
  if (signal.aborted || !(await showDialog("Replay on MQTT", [fields, prefixField, plan], start))) return;
  const job = await post(buildUrl("/replays", { ...filter, ...options, discovery_prefix: prefix.disabled ? null : prefix.value }));
  if (!prefix.disabled) localStorage.setItem(PREFIX_KEY, prefix.value);
  showProgress(job);
}

async function showProgress(job) {
  if (followed.has(job.id)) return;
  followed.add(job.id);
  const meter = h("div");
  fill(panel, h(".card.padded.row", h("strong", "Replaying"), meter, h("button", { onclick: () => remove(`/replays/${job.id}`) }, "Stop")));
  try {
    const { state, error } = await followJob("/replays", job, ({ progress }) => fill(meter, progressBar(progress, "Replay")));
    toast(error ?? (state === "done" ? "The replay is over." : "The replay was stopped."), error ? "bad" : "");
  } finally {
    fill(panel);
  }
}

/** A replay goes on after a reload, and can then still be stopped. */
export function showRunningReplays() {
  on("resync", async () => (await get("/replays").catch(() => [])).filter(({ state }) => state === "running").map(showProgress));
}
