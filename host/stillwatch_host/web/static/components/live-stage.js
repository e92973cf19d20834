// A camera's live view. While no frames arrive, it shows the camera's latest event.

import { coalesced, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { cameras, can, on } from "../lib/live.js";
import { decoded, Stage } from "./stage.js";

const STALE_MS = 4000;
const FRAME_TIMEOUT_MS = 100;
const REFRESH_MS = 1000;

export function liveStage(name, signal, { zones = true } = {}) {
  const stage = new Stage(cameras.get(name));
  const caption = h("span.caption");
  let live = false;
  let staleTimer;

  function describe(text) {
    caption.textContent = text;
    caption.classList.toggle("live", live);
  }

  // A frame arrives as three messages: picture, mask and boxes. They are drawn together, or the mask would lag.
  let pending = {};
  let frameTimer;
  function bufferMessage(kind, message) {
    if (message.camera !== name) return;
    pending[kind] = message;
    clearTimeout(frameTimer);
    if (kind === "boxes") showFrame();
    else frameTimer = setTimeout(showFrame, FRAME_TIMEOUT_MS);
  }

  const showFrame = coalesced(async () => {
    const frame = pending;
    pending = {};
    if (!frame.picture && !frame.mask) return;
    const [picture, mask] = await Promise.all([decoded(frame.picture?.url), decoded(frame.mask?.url)]);
    const pictures = can(cameras.get(name), "pictures");
    if (picture) stage.picture.src = picture.src;
    if (!pictures) stage.picture.hidden = true;
    stage.showMask(mask);
    stage.setBoxes(frame.boxes?.boxes ?? []);
    live = true;
    describe(pictures ? "Live" : "Live · masks only");
    clearTimeout(staleTimer);
    staleTimer = setTimeout(() => {
      live = false;
      describe("The live view has stopped");
    }, STALE_MS);
  });

  async function showLatestEvent() {
    const { events: [event] } = await get("/events", { camera: name, kind: "motion", limit: 1 }, signal);
    if (live) return;
    describe(event ? `Event of ${moment(event.started)}` : "No picture yet");
    if (!event) return;
    if (event.has_snapshot) stage.picture.src = `/api/events/${event.id}/snapshot.jpg?ending=${event.ending}`;
    else stage.picture.hidden = true;
    const matches = event.ending || !event.has_snapshot; // an open event's only snapshot is from its start
    stage.setMask(event.has_masks && matches ? `/api/events/${event.id}/mask.png?peak=${event.peak}` : null);
    stage.setBoxes(event.ending ? event.boxes : []);
  }

  function showCamera(camera) {
    if (camera.name !== name) return;
    stage.element.classList.toggle("backdrop", !camera.online);
    if (zones) stage.setZones(camera.settings?.zones);
  }

  for (const kind of ["picture", "mask", "boxes"]) on(kind, (message) => bufferMessage(kind, message), signal);
  const refresh = coalesced(showLatestEvent, REFRESH_MS);
  on("event", (event) => event.camera === name && !live && refresh(), signal);
  on("camera", showCamera, signal);
  showCamera(cameras.get(name));
  showLatestEvent();
  stage.element.append(caption);
  return stage;
}
