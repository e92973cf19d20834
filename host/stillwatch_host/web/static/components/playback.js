// Playback clocks for an event: its video clip, or a timer if it has none. Times are seconds from the event's start.

import { h } from "../lib/dom.js";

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

  /** Calls back with the time of each frame as it becomes the video's current one. `time` can be frames away from it. */
  onFrames(callback, signal) {
    const next = () => this.video.requestVideoFrameCallback((_, { mediaTime }) => {
      if (signal.aborted) return;
      callback(this.start + mediaTime);
      next();
    });
    next();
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

  onFrames(callback, signal) {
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
