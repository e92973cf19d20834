// The controls of a playback: play and pause, the position, the speed, and their keys.

import { fill, h, menu } from "../lib/dom.js";
import { playbackTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { ignoreScrolling, onKeys } from "../lib/input.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const SKIP_SECONDS = 2;

export class Transport {
  #playback;
  #signal;
  #playButton = h("button.primary.square", { onclick: () => this.toggle() });
  #seek = ignoreScrolling(h("input", { type: "range", min: 0, step: "any", "aria-label": "Position" }));
  #position = h("span.position");
  element = h(".transport", this.#playButton, this.#seek, this.#position);

  /** `playback` returns the playback to control, which may change. `preferred.speed` holds the speed. */
  constructor(playback, signal, preferred = { speed: 1 }) {
    this.#playback = playback;
    this.#signal = signal;
    this.speedMenu = menu({ "aria-label": "Speed" }, SPEEDS.map((speed) => [speed, `${speed}×`]), preferred.speed,
      (speed) => (playback().speed = preferred.speed = speed));
    this.#seek.addEventListener("input", () => (playback().time = playback().start + this.#seek.valueAsNumber));
    this.#seek.addEventListener("pointerup", () => this.#seek.blur()); // or it would keep the arrow keys
    const skip = (seconds) => () => (playback().time += seconds);
    onKeys(this.element, { " ": () => this.toggle(), j: skip(-SKIP_SECONDS), l: skip(SKIP_SECONDS) }, signal);
    this.#draw();
  }

  toggle() {
    if (this.#playback().playing) this.#playback().pause();
    else this.#playback().play();
  }

  #draw(drawn) {
    if (this.#signal.aborted) return;
    const { time, start, length, playing } = this.#playback();
    const state = `${time} ${length} ${playing}`;
    requestAnimationFrame(() => this.#draw(state));
    if (state === drawn) return;
    Object.assign(this.#seek, { max: length, value: time - start });
    this.#seek.style.setProperty("--filled", (time - start) / (length || 1));
    this.#seek.ariaValueText = this.#position.textContent = `${playbackTime(time - start)} / ${playbackTime(length)}`;
    const action = playing ? "Pause" : "Play";
    if (this.#playButton.ariaLabel !== action) fill(this.#playButton, icon(action.toLowerCase())).ariaLabel = action;
  }
}
