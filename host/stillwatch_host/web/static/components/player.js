// Plays an event: the clip with its mask and tracks overlaid, or only the overlays if there is no clip.

import { coalesced, get, mediaUrl } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { cameras } from "../lib/store.js";
import { describeClip } from "./clips.js";
import { DetectionLog } from "./detection-log.js";
import { ClipPlayback, TimedPlayback } from "./playback.js";
import { decoded, Stage } from "./stage.js";
import { Transport } from "./transport.js";

const LEAD_IN_SECONDS = 2; // a clip may begin much earlier, which seeking still reaches
const preferred = { speed: 1, Mask: true, Tracks: true, Zones: true, Sound: false }; // kept from one event to the next

/** The player loads again at once when the first changes, and when it has played to its end if only the second has. */
const mediaOf = (event) => `${event.ending} ${event.clip_start} ${event.clip_state} ${event.has_snapshot}`;
const extentOf = (event) => `${event.duration} ${event.clip_bytes}`;

export class Player {
  #event;
  #signal;
  #stage;
  #loaded = null;
  /** @type {ClipPlayback | TimedPlayback} */
  #playback = new TimedPlayback(0, 0);
  #playing = new AbortController();
  #redraw = () => {};
  #startAt;
  #switches = h(".row");
  #reload = coalesced(() => this.#load());

  /** `startAt` is in seconds from the event's start. */
  constructor(event, signal, startAt = -LEAD_IN_SECONDS) {
    this.#signal = signal;
    this.#startAt = startAt;
    this.#stage = new Stage(cameras.get(event.camera));
    const transport = new Transport(() => this.#playback, signal, preferred);
    this.element = h("section.player.card", { "aria-label": "Player" },
      h(".screen", this.#stage.element),
      h(".controls", transport.element, h(".row", transport.speedMenu, this.#switches)));
    this.#stage.element.addEventListener("click", () => transport.toggle());
    signal.addEventListener("abort", () => this.#stop());
    this.update(event);
  }

  update(event) {
    this.#event = event;
    this.#reload();
  }

  playFrom(time) {
    this.#playback.time = Math.max(time, this.#playback.start);
    this.#playback.play();
    this.element.scrollIntoView({ block: "nearest" });
  }

  #stop() {
    this.#playing.abort();
    this.#playback.close();
    this.#playback.video?.remove();
  }

  get #outdated() {
    const [loaded, event] = [this.#loaded, this.#event];
    return !loaded || mediaOf(loaded) !== mediaOf(event) || (this.#playback.ended && extentOf(loaded) !== extentOf(event));
  }

  async #load() {
    if (!this.#outdated) return;
    const event = this.#event;
    const part = (name) => get(`/events/${event.id}/${name}`, {}, this.#signal);
    const [masks, { tracks, rules }, clip, still] = await Promise.all([
      part("masks"),
      part("tracks"),
      event.clip_start !== null && part("clip").catch((error) => (error.status === 404 ? { problem: error.message } : Promise.reject(error))),
      decoded(event.has_snapshot && mediaUrl(event, "snapshot.jpg", { snapshots: event.snapshots })),
    ]);
    if (this.#signal.aborted) return;

    const earlier = this.#playback;
    const playable = clip && !clip.problem;
    const resuming = this.#loaded && Boolean(earlier.video) === Boolean(playable);
    const [time, paused] = resuming ? [earlier.time, !earlier.playing && !earlier.ended] : [this.#startAt, false];
    this.#stop();
    this.#loaded = event;
    this.#playing = new AbortController();
    const playback = playable
      ? new ClipPlayback(mediaUrl(event, "playable.mp4", { bytes: event.clip_bytes }), event.clip_start)
      : new TimedPlayback(0, Math.max(event.duration, masks.at(-1)?.offset ?? 0, 0.5));
    this.#playback = playback;

    const stage = this.#stage;
    const absence = clip?.problem?.replace(/\.$/, "") ?? describeClip(event).caption ?? "No clip";
    stage.element.classList.toggle("backdrop", !playable);
    stage.setCaption(playable ? "" : event.has_snapshot ? `${absence} · masks over a still` : "Masks only");
    if (!resuming || !playable) stage.show({ picture: still });
    if (playback.video) {
      stage.element.prepend(playback.video);
      playback.video.addEventListener("ended", this.#reload);
      playback.video.addEventListener("error", () => {
        this.#loaded = null; // the next update tries again
        stage.setCaption("The clip could not be played");
      }, { signal: this.#playing.signal });
    }

    let shownTime = null;
    const log = new DetectionLog(masks, tracks, () => playback.playing || this.#redraw());
    const draw = (frameTime) => {
      shownTime = frameTime;
      const objects = preferred.Tracks ? log.objectsAt(frameTime) : [];
      const mask = preferred.Mask && log.maskAt(frameTime);
      stage.showOverlays({ ...mask, boxes: objects.map(({ box }) => box), paths: objects.map(({ path }) => path) });
    };
    this.#redraw = () => {
      stage.setRules(preferred.Zones ? rules : null);
      if (playback.video) playback.video.muted = !preferred.Sound;
      if (shownTime !== null) draw(shownTime);
    };
    this.#redraw();
    playback.onFrames((video) => stage.showPicture(video), draw, this.#playing.signal);
    const offered = { Mask: masks.length, Tracks: tracks.length, Zones: rules?.zones.length || rules?.lines.length, Sound: playable && clip.sound };
    fill(this.#switches, Object.keys(offered).filter((name) => offered[name]).map((name) => this.#switch(name)));
    playback.speed = preferred.speed;
    playback.time = Math.max(time, playback.start);
    if (!paused) playback.play();
  }

  #switch(name) {
    const onclick = ({ currentTarget }) => {
      currentTarget.ariaPressed = preferred[name] = !preferred[name];
      this.#redraw();
    };
    return h("button.quiet", { "aria-pressed": preferred[name], onclick }, name);
  }
}
