// Plays an event: the clip with its mask and tracks overlaid in sync, or only the overlays if there is no clip.

import { get } from "../lib/api.js";
import { fill, h, onKeys } from "../lib/dom.js";
import { playbackTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { cameras } from "../lib/live.js";
import { ClipPlayback, TimedPlayback } from "./playback.js";
import { DetectionLog } from "./detection-log.js";
import { Stage } from "./stage.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const preferred = { speed: 1, Mask: true, Tracks: true, Zones: true }; // kept from one event to the next

export async function player(event, signal) {
  const [masks, { tracks, rules }] = await Promise.all(["masks", "tracks"].map((part) => get(`/events/${event.id}/${part}`, {}, signal)));
  const log = new DetectionLog(masks, tracks);
  const playback = event.clip_start === null
    ? new TimedPlayback(0, Math.max(event.duration, masks.at(-1)?.offset ?? 0, 0.5))
    : new ClipPlayback(event);
  const stage = new Stage(cameras.get(event.camera), playback.video);
  const absence = event.ending ? "No clip" : "No clip yet";
  const caption = h("span.caption", { hidden: Boolean(playback.video) }, event.has_snapshot ? `${absence} · masks over a still` : "Masks only");
  stage.element.classList.toggle("backdrop", !playback.video);
  stage.element.append(caption);
  if (event.has_snapshot) stage.picture[playback.video ? "poster" : "src"] = `/api/events/${event.id}/snapshot.jpg?ending=${event.ending}`;
  playback.video?.addEventListener("error", () => Object.assign(caption, { hidden: false, textContent: "This browser cannot play the clip" }));

  const toggle = () => (playback.playing ? playback.pause() : playback.play());
  const skip = (seconds) => () => (playback.time += seconds);
  const playButton = h("button.primary.square", { onclick: toggle });
  const position = h("span.position");
  const seek = h("input", {
    type: "range", min: 0, step: "any", "aria-label": "Position",
    oninput: () => (playback.time = playback.start + seek.valueAsNumber),
  });

  let drawn;
  function draw() {
    if (signal.aborted) return playback.pause();
    requestAnimationFrame(draw);
    const { time, start, length, playing } = playback;
    const state = JSON.stringify([time, length, playing, preferred]);
    if (state === drawn) return;
    drawn = state;
    const objects = preferred.Tracks ? log.objectsAt(time) : [];
    stage.setMask(preferred.Mask ? log.maskAt(time) : null);
    stage.setBoxes(objects.map(({ box }) => box));
    stage.setTracks(objects.map(({ path }) => path));
    stage.setZones(preferred.Zones ? rules?.zones : []);
    Object.assign(seek, { max: length, value: time - start });
    seek.style.setProperty("--filled", (time - start) / (length || 1));
    seek.ariaValueText = position.textContent = `${playbackTime(time - start)} / ${playbackTime(length)}`;
    const action = playing ? "Pause" : "Play";
    if (playButton.ariaLabel !== action) fill(playButton, icon(action.toLowerCase())).ariaLabel = action;
  }

  stage.element.addEventListener("click", toggle);
  onKeys({ " ": toggle, j: skip(-2), l: skip(2) }, signal);
  playback.speed = preferred.speed;
  playback.play();
  draw();
  return h("section.player.card", { "aria-label": "Player" },
    h(".screen", stage.element),
    h(".controls",
      h(".transport", playButton, seek, position),
      h(".row",
        speedChoice(playback),
        masks.length > 0 && layerSwitch("Mask"),
        tracks.length > 0 && layerSwitch("Tracks"),
        rules?.zones.length > 0 && layerSwitch("Zones"))));
}

function speedChoice(playback) {
  const onchange = ({ target }) => (playback.speed = preferred.speed = Number(target.value));
  return h("select", { "aria-label": "Speed", onchange },
    SPEEDS.map((speed) => h("option", { value: speed, selected: speed === preferred.speed }, `${speed}×`)));
}

function layerSwitch(name) {
  const onclick = ({ currentTarget }) => (currentTarget.ariaPressed = preferred[name] = !preferred[name]);
  return h("button.quiet", { "aria-pressed": preferred[name], onclick }, name);
}
