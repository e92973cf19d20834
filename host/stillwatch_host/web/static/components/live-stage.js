// A camera's live view. While no frames arrive, it shows the camera's latest event, or else one picture taken for it.

import { coalesced, get, mediaUrl } from "../lib/api.js";
import { moment } from "../lib/format.js";
import { cameras, can, follow, on, onChange } from "../lib/store.js";
import { isLive } from "./camera-state.js";
import { decoded, Stage } from "./stage.js";

const STALE_MS = 4000;
const FRAME_TIMEOUT_MS = 200;
const REFRESH_MS = 1000;

/** What `Stage.show` needs to draw a camera's latest event, with a caption. `empty` asks for the view with nothing in it. */
export async function stillOf(name, signal, { empty = false } = {}) {
  const { events: [event] } = await get("/events", { camera: name, kind: "motion", limit: 1 }, signal);
  const camera = cameras.get(name);
  const canTakeOne = camera?.online && can(camera, "preview") && can(camera, "pictures");
  if (!event?.has_snapshot && canTakeOne) {
    const picture = await decoded(`api/cameras/${name}/picture.jpg?at=${Date.now()}`);
    if (picture) return { picture, caption: `At ${moment(Date.now())}` };
  }
  if (!event) return { caption: "No picture yet" };
  const fitsPicture = !empty && (event.ending || !event.has_snapshot); // an open event's only snapshot is from its start
  const [picture, mask] = await Promise.all([
    decoded(event.has_snapshot && mediaUrl(event, "snapshot.jpg", { which: empty ? "start" : "best", snapshots: event.snapshots })),
    decoded(event.has_masks && fitsPicture && mediaUrl(event, "mask.png", { peak: event.peak })),
  ]);
  return { picture, mask, boxes: fitsPicture ? event.boxes : [], caption: `Event of ${moment(event.started)}` };
}

export function liveStage(name, signal, { rules = true } = {}) {
  const stage = new Stage(cameras.get(name));
  let live = false;
  let staleTimer;

  // A frame comes as a picture, a mask and boxes, in that order. A camera may leave out the first or the last.
  let parts = {};
  let whole;
  let frameTimer;
  function collect(kind, message) {
    if (message.camera !== name) return;
    parts = kind === "picture" ? { picture: message } : { ...parts, [kind]: message };
    clearTimeout(frameTimer);
    if (kind === "boxes") finishFrame();
    else frameTimer = setTimeout(finishFrame, FRAME_TIMEOUT_MS);
  }

  function finishFrame() {
    if (parts[can(cameras.get(name), "pictures") ? "picture" : "mask"]) {
      whole = parts;
      showFrame();
    }
    parts = {};
  }

  const showFrame = coalesced(async () => {
    const frame = whole;
    const [picture, mask] = await Promise.all([decoded(frame.picture?.url), decoded(frame.mask?.url)]);
    live = true;
    stage.show({ picture, mask, boxes: frame.boxes?.boxes });
    stage.setCaption(picture ? "Live" : "Live · masks only", { live });
    clearTimeout(staleTimer);
    staleTimer = setTimeout(() => {
      live = false;
      stage.setCaption("The live view has stopped");
    }, STALE_MS);
  });

  async function showStill() {
    const still = !live && await stillOf(name, signal);
    if (live || !still) return;
    stage.show(still);
    stage.setCaption(still.caption);
  }

  const state = () => cameras.has(name) && [isLive(cameras.get(name)), cameras.get(name).settings];
  function showState() {
    const [online, settings] = state() || [];
    stage.element.classList.toggle("backdrop", !online);
    if (rules) stage.setRules(settings);
  }

  // An open event reports every second, but its pictures change only a few times.
  let lastVersion;
  function concerns(event) {
    if (event.camera !== name) return false;
    const earlier = lastVersion;
    lastVersion = [event.id, event.snapshots, event.has_masks, event.ending].join();
    return lastVersion !== earlier;
  }

  for (const kind of ["picture", "mask", "boxes"]) on(kind, (message) => collect(kind, message), signal);
  onChange(state, showState, signal);
  showState();
  follow(showStill, signal, { concerns, pause: REFRESH_MS })
    .then((refresh) => onChange(() => cameras.get(name)?.online, refresh, signal));
  return stage;
}
