// A camera's live view. Until that flows, or without one, it shows the camera's latest event.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { cameras, can, on } from "../lib/live.js";
import { Stage } from "./stage.js";

const STALE_MS = 4000;

export function liveStage(name, signal, { zones = true } = {}) {
  const stage = new Stage(cameras.get(name));
  const caption = h("span.caption");
  let live = false;
  let staleness;

  function describe(text) {
    caption.textContent = text;
    caption.classList.toggle("live", live);
  }

  function onLive(kind, show) {
    on(kind, (message) => {
      if (message.camera !== name) return;
      if (!live) stage.setBoxes([]);
      live = true;
      show(message);
      const pictures = can(cameras.get(name), "pictures");
      if (!pictures) stage.picture.hidden = true;
      describe(pictures ? "Live" : "Live · pictures are off");
      clearTimeout(staleness);
      staleness = setTimeout(() => {
        live = false;
        describe("The live view has stopped");
      }, STALE_MS);
    }, signal);
  }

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

  const showZones = (camera) => zones && camera.name === name && stage.setZones(camera.settings?.zones);
  onLive("picture", ({ url }) => (stage.picture.src = url));
  onLive("mask", ({ url }) => stage.setMask(url));
  onLive("boxes", ({ boxes }) => stage.setBoxes(boxes));
  on("event", (event) => event.camera === name && !live && showLatestEvent(), signal);
  on("camera", showZones, signal);
  showZones(cameras.get(name));
  showLatestEvent();
  stage.element.append(caption);
  return stage;
}
