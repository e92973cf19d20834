// What is known of one event: its figures, its objects, and what was left or taken.

import { mediaUrl } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clock, count, duration, percent } from "../lib/format.js";
import { placeTitle } from "./camera-state.js";
import { describeClip } from "./clips.js";
import { isOpen, LABELS, lazyImage, pictureVersion } from "./event-card.js";
import { definitionList, section } from "./layout.js";
import { note } from "./messages.js";

const LEAD_SECONDS = 1; // playing from a moment starts this long before it
const ENDINGS = {
  continued: "The motion went on, in the next event from this camera.",
  stopped: "Detection was stopped, or its settings were changed, during this event.",
  interrupted: "The camera was cut off during this event.",
};

const zoneTitles = ({ camera }, zones) => zones.map((zone) => placeTitle(camera, "zones", zone));
const timeOf = (event, offset) => clock(Date.parse(event.started) + 1000 * offset);

export function eventFacts(event) {
  const motion = event.kind === "motion";
  const clipNote = describeClip(event).note;
  return [
    definitionList({
      Camera: h("a", { href: `cameras/${event.camera}` }, event.camera),
      Length: motion && duration(event.duration),
      Size: motion && percent(event.size),
      Zones: zoneTitles(event, event.zones).join(", "),
      Loitering: zoneTitles(event, event.loitering).join(", "),
      Part: event.part > 1 && event.part,
    }),
    isOpen(event) && note("warn", "This is still happening."),
    event.triggered && note("", "A record command started or prolonged this event."),
    ENDINGS[event.ending] && note("", ENDINGS[event.ending]),
    clipNote && note(clipNote[0], clipNote[1]),
  ];
}

/** `playFrom` takes seconds from the event's start. */
export function objectList(event, playFrom) {
  const item = (object, index) => {
    const crossings = event.crossings.filter((crossing) => crossing.object === object.id);
    return h("button.object", { id: `object-${object.id}`, onclick: () => playFrom(object.appeared - LEAD_SECONDS) },
      h(".thumbnail", event.ending && lazyImage(mediaUrl(event, `objects/${object.id}.jpg`, { version: pictureVersion(event) }))),
      h(".stack.tight",
        h("strong", LABELS[object.label] ?? `Object ${index + 1}`, LABELS[object.label] && h("span.muted", ` ${Math.round(100 * object.score)}%`)),
        h("span.muted.small", `${timeOf(event, object.appeared)}, for ${duration(object.duration)}`),
        object.zones.length > 0 && h("span.muted.small", zoneTitles(event, object.zones).join(" → ")),
        crossings.map(({ line, direction, offset }) =>
          h("span.small", `Crossed ${placeTitle(event.camera, "lines", line)} ${direction} at ${timeOf(event, offset)}`))));
  };
  return event.objects.length > 0 && section(count(event.objects.length, "object"), h(".objects", event.objects.map(item)));
}

export function changeList(event) {
  // A change's pictures reach the host at about the same time as the change, and before the rest of the clip.
  const picture = (number, which) => mediaUrl(event, `changes/${number}/${which}.jpg`, { version: pictureVersion(event) });
  return event.changes.map(({ kind, offset, number }) => section(`Something was ${kind} at ${timeOf(event, offset)}`,
    h(".before-after", ["before", "after"].map((which) => h("figure",
      h(".thumbnail", "No picture", lazyImage(picture(number, which), `The place ${which} it was ${kind}`)),
      h("figcaption.muted.small", which))))));
}
