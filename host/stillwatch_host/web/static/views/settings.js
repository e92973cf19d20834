// One camera's settings: a draft that is tried on the log first, then applied and confirmed by the camera.

import { watch } from "../lib/connection.js";
import { h, menu } from "../lib/dom.js";
import { Draft } from "../lib/draft.js";
import { navigate, redraw } from "../lib/router.js";
import { cameraNames, cameras, can, onChange } from "../lib/store.js";
import { ApplyBar } from "../components/apply-bar.js";
import { bindToCamera, statePill } from "../components/camera-state.js";
import { confirmDialog } from "../components/dialogs.js";
import { section } from "../components/layout.js";
import { liveStage } from "../components/live-stage.js";
import { emptyState } from "../components/messages.js";
import { ShapeEditor } from "../components/shape-editor.js";
import { addingTools, shapeList, shapeToolbar } from "../components/shape-panel.js";
import { SETTINGS, slider } from "../components/sliders.js";
import { Tuner } from "../components/tuner.js";
import { welcome } from "../components/welcome.js";
import { requireCamera } from "./camera.js";

const isAdjustable = (name) => can(cameras.get(name), "set") && cameras.get(name).settings !== null;

export function settingsView({ name: asked, signal }) {
  if (!cameras.size) return welcome(signal);
  const names = cameraNames();
  const name = asked ?? names.find(isAdjustable) ?? names[0];
  if (!asked) history.replaceState(null, "", `settings/${name}`); // so that a new camera cannot take this one's place
  requireCamera(name, signal);
  onChange(() => [cameraNames(), isAdjustable(name), Object.keys(cameras.get(name)?.settings ?? {})], redraw, signal);
  const choice = menu({ id: "choose-camera", "aria-label": "Camera" }, names.map((each) => [each, each]), name, (each) => navigate(`settings/${each}`));
  return [
    h(".heading", h("h1", "Settings"), h(".row.push", bindToCamera(name, h("span"), statePill, signal), choice)),
    isAdjustable(name)
      ? form(name, signal)
      : emptyState("settings", "This camera cannot be set from here", "It does not offer that. Change its settings on the camera itself."),
  ];
}

function form(name, signal) {
  const { settings } = cameras.get(name);
  const draft = new Draft(name, settings);
  const stage = liveStage(name, signal, { rules: false });
  const editor = new ShapeEditor(stage, draft);
  const tuner = new Tuner(name, draft, signal);
  const bar = new ApplyBar(name, draft, tuner.brief, signal);
  const yardstick = h(".yardstick", h("span", "least size"));
  draft.listen(() => yardstick.style.setProperty("--area", draft.values.least_size ?? 0));
  stage.element.append(yardstick);
  watch([name], signal);

  async function reset() {
    const explanation = "Every change applied from here or over MQTT is dropped, zones and lines included.";
    if (await confirmDialog("Go back to the camera's file?", explanation, "Go back")) await bar.reset();
  }

  const overrides = bindToCamera(name, h(".row"), (camera) => can(camera, "reset") && Object.keys(camera.overridden).length > 0 && [
    h("span.muted.small", "Some of these override the camera's file."),
    h("button.quiet.push", { onclick: reset }, "Reset"),
  ], signal);
  return [
    h(".settings",
      h(".card.drawing-board", h(".screen", stage.element), "zones" in settings && shapeToolbar(editor, draft, () => addingTools(editor, draft))),
      h(".stack.panels",
        "zones" in settings && section("Zones", shapeList(editor, draft, "zones", "None, so the whole view is watched.")),
        "lines" in settings && section("Lines", shapeList(editor, draft, "lines", "None. A line counts what crosses it, in and out.")),
        section("Detection", Object.keys(SETTINGS).filter((key) => key in settings).map((key) => slider(key, draft)), overrides)),
      can(cameras.get(name), "tracks") && tuner.element),
    bar.element,
  ];
}
