// A slider for each detection setting, stepping through round values.

import { h } from "../lib/dom.js";
import { duration, percent } from "../lib/format.js";
import { ignoreScrolling } from "../lib/input.js";

const MANTISSAS = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];

export const SETTINGS = {
  least_size: {
    label: "Least size",
    description: "How much of the picture an object must cover.",
    format: percent,
    values: [0, ...[-4, -3, -2].flatMap((power) => MANTISSAS.map((each) => Number(`${each}e${power}`))), 0.1, 0.15, 0.2, 0.25],
  },
  least_duration: {
    label: "Least duration",
    description: "How long it must be seen.",
    format: duration,
    values: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20, 30],
  },
  sensitivity: {
    label: "Sensitivity",
    description: "Higher finds fainter objects.",
    format: percent,
    values: Array.from({ length: 21 }, (_, step) => step / 20),
  },
  quiet_time: {
    label: "Quiet time",
    description: "How long without motion ends an event.",
    format: duration,
    values: [0.5, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60, 90, 120],
  },
  settle_time: {
    label: "Settle time",
    description: "When a still object becomes background.",
    format: duration,
    values: [5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1200, 1800, 3600],
  },
};

/** The round values of a setting, with these others among them. */
export const stepsOf = (round, ...others) => [...new Set([...round, ...others.filter((value) => value != null)])].sort((one, other) => one - other);

/** A slider for `key` in the draft. The camera's own value is always one of its steps. */
export function slider(key, draft) {
  const { label, description, format, values: round } = SETTINGS[key];
  const reading = h("output");
  const was = h("s.muted.small");
  const input = ignoreScrolling(h("input", { id: key, type: "range", "aria-describedby": `${key}-description` }));
  let values;
  input.addEventListener("input", () => draft.edit(() => (draft.values[key] = values[input.valueAsNumber])));
  function draw() {
    const [value, saved] = [draft.values[key], draft.saved[key]];
    values = stepsOf(values ?? round, saved, value);
    Object.assign(input, { max: values.length - 1, value: values.indexOf(value) });
    input.ariaValueText = reading.textContent = format(value);
    input.style.setProperty("--filled", input.value / input.max);
    was.textContent = value === saved ? "" : format(saved);
  }
  draft.listen(draw);
  return h(".slider",
    h(".row", h("label", { for: key }, label), h("span.push"), was, reading),
    h("p.muted.small", { id: `${key}-description` }, description),
    input);
}
