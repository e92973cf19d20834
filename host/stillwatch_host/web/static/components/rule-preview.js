// The result of replaying draft rules on the logged events, with a caveat for settings that cannot be replayed.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { EventCard } from "./event-card.js";
import { definitionList, note } from "./messages.js";

const list = new Intl.ListFormat("en");

/** One line, for the bar that stays in view. */
export function previewSummary({ judged, dropped }) {
  if (!judged.all) return "No logged events to try this on yet.";
  const line = `Would have dropped ${dropped.all ? dropped.all.toLocaleString() : "none"} of ${count(judged.all, "event")}`;
  return dropped.real ? [`${line}, `, h("strong.alarm", `including ${dropped.real} marked real`), "."] : `${line}.`;
}

/** `unreplayable` names the changed settings whose effect is not in the log. */
export function previewDetails(effect, unreplayable) {
  const notReplayable = [...(effect?.looser ?? []), ...unreplayable];
  const caveat = notReplayable.length > 0 && note("warn",
    `The log holds only what the camera reported, so it cannot show what else would have been found or lost with ${list.format(notReplayable)}.`);
  if (!effect) return caveat;
  const { judged, dropped, examples, unknown } = effect;
  const share = (part, whole) => `${part.toLocaleString()} of ${whole.toLocaleString()}`;
  const unmarked = ({ all, real, false: wrong }) => all - real - wrong;
  return [
    definitionList({
      "False dropped": share(dropped.false, judged.false),
      "Real kept": share(judged.real - dropped.real, judged.real),
      "Unmarked dropped": share(unmarked(dropped), unmarked(judged)),
    }, "large"),
    dropped.real > 0 && note("bad", `These rules would have missed ${count(dropped.real, "event")} that you marked real.`),
    caveat,
    examples.length > 0 && [
      h("h3", examples.length < dropped.all ? `${examples.length} of those dropped` : "Would have been dropped"),
      h(".event-grid.compact", examples.map(example)),
    ],
    unknown > 0 && h("p.muted.small", `Not judged: ${count(unknown, "event")} still open or without tracks.`),
  ];
}

function example(event) {
  const { element } = new EventCard(event, { dated: true });
  element.target = "_blank"; // so that the unsaved settings stay
  return element;
}
