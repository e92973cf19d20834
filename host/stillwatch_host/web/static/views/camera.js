// One camera: its live view, its health and what it can be told to do.

import { ApiError, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { cameras, can, watch } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { bindToCamera, statePill, problemNotes, systemStats } from "../components/camera-state.js";
import { latestEvents } from "../components/event-list.js";
import { liveStage } from "../components/live-stage.js";
import { confirmDialog, toast } from "../components/messages.js";

export function requireCamera(name) {
  if (!cameras.has(name)) throw new ApiError("No camera has this name.", 404);
}

export async function cameraView({ name, signal }) {
  requireCamera(name);
  watch([name], signal);
  return [
    h(".heading",
      h("h1", name),
      bindToCamera(name, h("span"), statePill, signal),
      bindToCamera(name, h(".row.push.actions"), controls, signal)),
    h(".split",
      h(".screen.card", liveStage(name, signal).element),
      h(".stack",
        h("section.card.padded.stack",
          h("h2", "Health"),
          bindToCamera(name, h(".stack"), (camera) => [problemNotes(camera), systemStats(camera, { all: true })], signal)),
        bindToCamera(name, h("div"), streamAddress, signal))),
    await latestEvents({ camera: name }, 12, signal),
  ];
}

function controls(camera) {
  const button = (command, symbol, label, done) => camera.online && can(camera, command) && h("button", {
    async onclick() {
      await post(`/cameras/${camera.name}/commands/${command}`);
      toast(`${camera.name} ${done}.`);
    },
  }, icon(symbol), label);
  return [
    camera.status?.armed ? button("disarm", "shield", "Disarm", "is disarmed") : button("arm", "shield", "Arm", "is armed"),
    button("relearn", "again", "Relearn", "is learning the background again"),
    can(camera, "set") && h("a.button", { href: `/settings/${camera.name}` }, icon("settings"), "Settings"),
    !camera.online && h("button", { onclick: () => forget(camera.name) }, icon("bin"), "Forget"),
  ];
}

async function forget(name) {
  if (!(await confirmDialog(`Forget ${name}?`, "It leaves the list until it connects again. Its events stay.", "Forget"))) return;
  await remove(`/cameras/${name}`);
  navigate("/");
}

function streamAddress(camera) {
  return can(camera, "preview") && can(camera, "pictures") && h("section.card.padded.stack",
    h("h2", "In other programs"),
    h("pre.selectable", `${location.origin}/api/cameras/${camera.name}/live.mjpeg`),
    h("p.muted.small", "This is the live view as MJPEG. Give any user name, and as the password a token from ", h("code", "stillwatch token add"), "."));
}
