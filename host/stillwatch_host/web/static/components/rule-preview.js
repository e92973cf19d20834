// The result of replaying a draft on the logged events, with a caveat for settings that cannot be replayed.

import { buildUrl } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { same } from "../lib/draft.js";
import { count, duration, moment } from "../lib/format.js";
import { EventCard, lazyImage } from "./event-card.js";
import { definitionList } from "./layout.js";
import { note } from "./messages.js";
import { titleOf } from "./stage.js";

const list = new Intl.ListFormat("en");

/** The draft's lines and loitering zones that are new or changed, each with how often it would have fired. */
function triggers({ crossings, loitering }, { saved, values }) {
  const changed = (key) => (values[key] ?? []).filter((shape) => !saved[key].some((other) => same(other, shape)));
  const none = { in: 0, out: 0, times: 0, examples: [] };
  return [
    ...changed("lines").map((line) => {
      const found = crossings.find(({ name }) => name === line.name) ?? none;
      return { words: `${titleOf(line)} would have counted ${found.in.toLocaleString()} in and ${found.out.toLocaleString()} out`, ...found };
    }),
    ...changed("zones").filter((zone) => zone.loiter_time).map((zone) => {
      const found = loitering.find(({ name }) => name === zone.name) ?? none;
      return { words: `Something stayed ${duration(zone.loiter_time)} in ${titleOf(zone)} ${count(found.times, "time")}`, ...found };
    }),
  ];
}

/** A line or two, for the bar that stays in view. */
export function previewSummary(effect, draft) {
  const { judged, dropped, split } = effect;
  if (!judged.all) return "No logged events to try this on yet.";
  const fired = triggers(effect, draft).map(({ words }) => `${words}. `);
  if (fired.length && !dropped.all && !split) return fired;
  return [
    fired,
    `Would have dropped ${dropped.all ? dropped.all.toLocaleString() : "none"} of ${count(judged.all, "event")}`,
    dropped.real > 0 && [", ", h("strong.alarm", `including ${dropped.real} marked real`)],
    split > 0 && `, and split ${split.toLocaleString()}`,
    ".",
  ];
}

/** Events logged under earlier, looser rules, for which a draft is not to blame. */
export function alreadyDropped({ already_dropped: { all, real } }) {
  const words = `The camera's present rules already drop ${count(all, "logged event")}`;
  return all > 0 && (real ? note("warn", `${words}, including ${real} marked real.`) : note("", `${words}.`));
}

/** `unreplayable` names the changed settings whose effect is not in the log. */
export function previewDetails(effect, unreplayable, draft) {
  const notReplayable = [...(effect?.looser ?? []), ...unreplayable];
  const caveat = notReplayable.length > 0 && note("warn",
    `The log holds only what the camera reported, so it cannot show what else would have been found or lost with ${list.format(notReplayable)}.`);
  if (!effect) return caveat;
  const { judged, dropped, already_dropped, split, examples, unknown } = effect;
  const share = (part, whole) => `${part.toLocaleString()} of ${whole.toLocaleString()}`;
  const unmarked = ({ all, real, false: wrong }) => all - real - wrong;
  return [
    triggers(effect, draft).map(({ words, examples: moments }) => [h("h3", words), moments.length > 0 && h(".event-grid.compact", moments.map(momentCard))]),
    Object.keys(draft.changes).some((key) => key !== "lines") && definitionList({
      "False dropped": share(dropped.false, judged.false),
      "Real kept": share(judged.real - dropped.real - already_dropped.real, judged.real),
      "Unmarked dropped": share(unmarked(dropped), unmarked(judged)),
    }, "large"),
    dropped.real > 0 && note("bad", `These changes would have missed ${count(dropped.real, "event")} that you marked real.`),
    split > 0 && note("warn", `These changes would have split ${count(split, "visit")} into several events.`),
    alreadyDropped(effect),
    caveat,
    examples.length > 0 && [
      h("h3", examples.length < dropped.all ? `${examples.length} of those dropped` : "Would have been dropped"),
      h(".event-grid.compact", examples.map((event) => new EventCard(event, { dated: true }).element)),
    ],
    unknown > 0 && h("p.muted.small", `Not judged: ${count(unknown, "event")} still open or without tracks.`),
  ];
}

function momentCard({ event, time, offset, box, direction }) {
  return h("a.event-card", { href: buildUrl(`events/${event}`, { at: (offset - 1).toFixed(1) }) },
    h(".thumbnail", lazyImage(buildUrl(`api/events/${event}/frame.jpg`, { offset, box: box.join() })), direction && h("span.caption", direction)),
    h(".words", h("strong", moment(time))));
}
