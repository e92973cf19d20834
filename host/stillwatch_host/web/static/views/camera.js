// One camera: its live view, its health and what it can be told to do.

import { ApiError, post, remove } from "../lib/api.js";
import { watch } from "../lib/connection.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { whileDisabled } from "../lib/input.js";
import { navigate, redraw } from "../lib/router.js";
import { cameras, can, onChange } from "../lib/store.js";
import { bindToCamera, isLive, statePill, problemNotes, systemStats } from "../components/camera-state.js";
import { confirmDialog } from "../components/dialogs.js";
import { latestEvents } from "../components/event-list.js";
import { section } from "../components/layout.js";
import { liveStage } from "../components/live-stage.js";
import { toast } from "../components/messages.js";

/** Fails if there is no such camera, and draws the view again when it comes or goes. */
export function requireCamera(name, signal) {
  onChange(() => cameras.has(name), redraw, signal);
  if (!cameras.has(name)) throw new ApiError("No camera has this name. It may have been renamed or forgotten.", 404);
}

export async function cameraView({ name, signal }) {
  requireCamera(name, signal);
  watch([name], signal);
  return [
    h(".heading",
      h("h1", name),
      bindToCamera(name, h("span"), statePill, signal),
      bindToCamera(name, h(".row.push.actions"), controls, signal)),
    h(".split",
      h(".screen.card", liveStage(name, signal).element),
      h(".stack",
        section("Health",
          bindToCamera(name, h(".stack"), (camera) => [problemNotes(camera), systemStats(camera, { all: true })], signal)),
        bindToCamera(name, h("div"), streamAddress, signal))),
    await latestEvents({ camera: name }, 12, signal),
  ];
}

function controls(camera) {
  const button = (command, symbol, label, done) => isLive(camera) && can(camera, command) && h("button", {
    id: `command-${symbol}`,
    "data-once": true,
    onclick: whileDisabled(async () => {
      await post(`/cameras/${camera.name}/commands/${command}`);
      toast(`${camera.name} ${done}.`);
    }),
  }, icon(symbol), label);
  return [
    camera.status?.armed ? button("disarm", "shield", "Disarm", "is disarmed") : button("arm", "shield", "Arm", "is armed"),
    camera.status?.armed && button("record", "film", "Record", "is recording an event"),
    button("relearn", "again", "Relearn", "is learning the background again"),
    can(camera, "set") && h("a.button", { href: `settings/${camera.name}` }, icon("settings"), "Settings"),
    !camera.online && h("button", { onclick: () => forget(camera.name) }, icon("bin"), "Forget"),
  ];
}

async function forget(name) {
  if (!(await confirmDialog(`Forget ${name}?`, "It leaves the list until it connects again. Its events stay.", "Forget"))) return;
  await remove(`/cameras/${name}`);
  navigate("./");
}

function streamAddress(camera) {
  return can(camera, "preview") && can(camera, "pictures") && section("In other programs",
    h("pre.selectable", `${document.baseURI}api/cameras/${camera.name}/live.mjpeg`),
    h("p.muted.small", "This is the live view as MJPEG. Give any user name, and as the password a token from ", h("code", "stillwatch token add"), "."));
}
