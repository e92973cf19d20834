// One camera's settings: a draft that is tried on the log first, then applied and confirmed by the camera.

import { patch, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { clock, sentence } from "../lib/format.js";
import { cameras, can, on, watch } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { bindToCamera, statePill } from "../components/camera-state.js";
import { liveStage } from "../components/live-stage.js";
import { confirmDialog, emptyState, note } from "../components/messages.js";
import { SETTINGS, slider } from "../components/sliders.js";
import { Tuner } from "../components/tuner.js";
import { welcome } from "../components/welcome.js";
import { ZoneEditor } from "../components/zone-editor.js";
import { ZonePanel } from "../components/zone-panel.js";
import { requireCamera } from "./camera.js";

const KEYS = [...Object.keys(SETTINGS), "zones"];
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const isAdjustable = (camera) => can(camera, "set") && camera.settings !== null;

export function settingsView({ name: asked, signal }) {
  if (!cameras.size) return welcome(signal);
  const name = asked ?? ([...cameras.values()].find(isAdjustable) ?? cameras.values().next().value).name;
  requireCamera(name);
  const choice = h("select", { id: "choose-camera", "aria-label": "Camera", onchange: ({ target }) => navigate(`/settings/${target.value}`) },
    [...cameras.keys()].map((each) => h("option", { selected: each === name }, each)));
  const heading = h(".heading", h("h1", "Settings"), h(".row.push", bindToCamera(name, h("span"), statePill, signal), choice));
  if (isAdjustable(cameras.get(name))) return [heading, form(name, signal)];
  on("camera", (camera) => camera.name === name && isAdjustable(camera) && navigate(location.href, { replace: true }), signal);
  return [heading, emptyState("settings", "This camera cannot be set from here", "It does not offer that. Change its settings on the camera itself.")];
}

function form(name, signal) {
  let saved = cameras.get(name).settings;
  let draft;
  const changes = () => Object.fromEntries(KEYS.filter((key) => !same(draft[key], saved[key])).map((key) => [key, draft[key]]));

  const stage = liveStage(name, signal, { zones: false });
  const yardstick = h(".yardstick", h("span", "least size"));
  const editor = new ZoneEditor(stage, changed);
  const zones = new ZonePanel(editor);
  const tuner = new Tuner(name, load, signal);
  const sliders = h(".stack");
  const outcome = h("div", { role: "status" });
  const applyButton = h("button.primary", { onclick: () => send(() => patch(`/cameras/${name}/settings`, changes())) }, "Apply");
  const bar = h(".apply-bar.card", { role: "region", "aria-label": "Unapplied changes" },
    tuner.brief, h(".row.push", h("button", { onclick: () => load() }, "Discard"), applyButton));

  /** Starts a draft from the camera's settings, with these changes. */
  function load(edits = {}) {
    draft = structuredClone({ ...saved, ...edits });
    fill(sliders, Object.keys(SETTINGS).filter((key) => key in saved).map((key) => slider(key, draft, saved[key], changed)));
    editor.load(draft.zones ?? []);
  }

  function changed() {
    zones.draw();
    yardstick.style.setProperty("--area", draft.least_size ?? 0);
    bar.hidden = !Object.keys(changes()).length;
    if (!bar.hidden) fill(outcome);
    tuner.try(changes());
  }

  async function send(request) {
    applyButton.disabled = true;
    try {
      const { settings, warning } = await request();
      saved = settings ?? saved;
      load();
      const confirmation = `${name} confirmed its new settings at ${clock(Date.now())}.`;
      fill(outcome, warning ? note("warn", `${confirmation} ${sentence(warning)}`) : note("good", confirmation));
    } finally {
      applyButton.disabled = false;
    }
  }

  async function reset() {
    const question = ["Go back to the camera's file?", "Every change made from here or over MQTT is dropped, zones included.", "Go back"];
    if (await confirmDialog(...question)) await send(() => post(`/cameras/${name}/commands/reset`));
  }

  on("camera", ({ name: sender, settings }) => {
    if (sender !== name || !settings || same(settings, saved)) return;
    const edits = changes();
    saved = settings;
    load(edits);
  }, signal);
  watch([name], signal);
  stage.element.append(yardstick);
  load();

  const overrides = bindToCamera(name, h(".row"), (camera) => can(camera, "reset") && Object.keys(camera.overridden).length > 0 && [
    h("span.muted.small", "Some of these override the camera's file."),
    h("button.quiet.push", { onclick: reset }, "Reset"),
  ], signal);
  return [
    h(".settings",
      h(".card.drawing-board", h(".screen", stage.element), "zones" in saved && zones.toolbar),
      h(".stack.panels",
        "zones" in saved && h("section.card.padded.stack", h("h2", "Zones"), zones.list),
        h("section.card.padded.stack", h("h2", "Detection"), sliders, overrides)),
      can(cameras.get(name), "tracks") && tuner.element),
    h(".docked", bar, outcome),
  ];
}
