// Playback clocks for an event: its video clip, or a timer if it has none. Times are seconds from the event's start.

import { h } from "../lib/dom.js";

const MAX_COPIES = 4; // of one frame, while the video keeps moving on during the copy

export class ClipPlayback {
  constructor(url, start) {
    this.video = h("video", { src: url, playsinline: true, preload: "auto" });
    this.start = start;
  }

  get length() { return Number.isFinite(this.video.duration) ? this.video.duration : 0; }
  get ended() { return this.video.ended; }
  get playing() { return !this.video.paused && !this.video.ended; }
  get time() { return this.start + this.video.currentTime; }
  set time(seconds) { this.video.currentTime = seconds - this.start; }
  set speed(factor) { this.video.playbackRate = factor; }
  play() { this.video.play().catch(() => {}); } // a browser may refuse; the button then still offers to play
  pause() { this.video.pause(); }

  /**
   * For each new frame, gives `copy` the video, and then `callback` the time of the frame that was copied.
   * A busy browser lets a <video> run ahead of scripts, so overlays stay in step only on a copy.
   */
  onFrames(copy, callback, signal) {
    const next = () => this.video.requestVideoFrameCallback((_, { mediaTime }) => {
      if (signal.aborted) return;
      next();
      let before;
      let after = this.#frameTime(mediaTime);
      for (let tries = 0; before !== after && tries < MAX_COPIES; tries++) {
        before = after;
        copy(this.video);
        after = this.#frameTime(mediaTime);
      }
      callback(this.start + before);
    });
    next();
  }

  /** The time of the video's current frame, which may be later than the one that was announced. */
  #frameTime(announced) {
    if (!window.VideoFrame || this.video.readyState < HTMLMediaElement.HAVE_CURRENT_DATA) return announced;
    const frame = new VideoFrame(this.video);
    const { timestamp } = frame;
    frame.close();
    return Math.max(announced, timestamp / 1e6);
  }

  /** Gives up the connection and the decoder at once. */
  close() {
    this.video.removeAttribute("src");
    this.video.load();
  }
}

export class TimedPlayback {
  /** @type {undefined} */
  video;
  #speed = 1;
  #from;
  #since = null;

  constructor(start, end) {
    this.start = this.#from = start;
    this.length = end - start;
  }

  get playing() { return this.#since !== null && !this.ended; }
  get ended() { return this.time >= this.start + this.length; }

  get time() {
    const elapsed = this.#since === null ? 0 : (performance.now() - this.#since) / 1000;
    return Math.min(this.#from + elapsed * this.#speed, this.start + this.length);
  }

  set time(seconds) {
    if (!this.playing) this.#since = null;
    this.#from = Math.max(seconds, this.start);
    if (this.#since !== null) this.#since = performance.now();
  }

  set speed(factor) {
    this.time = this.time; // restart the timer from here, so that the new speed applies only from now on
    this.#speed = factor;
  }

  play() {
    this.#from = this.ended ? this.start : this.time;
    this.#since = performance.now();
  }

  pause() {
    this.#from = this.time;
    this.#since = null;
  }

  onFrames(_copy, callback, signal) {
    let last;
    const step = () => {
      if (signal.aborted) return;
      requestAnimationFrame(step);
      const { time } = this;
      if (time !== last) callback(time);
      last = time;
    };
    step();
  }

  close() {}
}
