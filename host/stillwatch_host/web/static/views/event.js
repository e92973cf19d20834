// One event: its player, its details, and buttons to mark, star, download or delete it.

import { buildUrl, coalesced, get, patch, remove } from "../lib/api.js";
import { fill, h, onKeys } from "../lib/dom.js";
import { clock, day, duration, percent } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { on } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { isOpen, KINDS } from "../components/event-card.js";
import { filterFromQuery } from "../components/filters.js";
import { confirmDialog, emptyState, definitionList, note, toast } from "../components/messages.js";
import { player } from "../components/player.js";

const ENDINGS = {
  continued: "The motion went on, in the next event from this camera.",
  stopped: "Detection was stopped, or its settings were changed, during this event.",
  interrupted: "The camera was cut off during this event.",
};

export async function eventView({ name: id, query, signal }) {
  const filter = filterFromQuery(query);
  const path = `/events/${id}`;
  let [event, neighbours] = await Promise.all([get(path, {}, signal), get(`${path}/neighbours`, filter, signal)]);
  const linkTo = (other) => other && buildUrl(`/events/${other}`, filter);

  async function change(changes) {
    show(await patch(path, changes));
  }

  async function erase() {
    if (!(await confirmDialog("Delete this event?", "Its clip, pictures and tracks go too. This cannot be undone.", "Delete"))) return;
    await remove(path);
    toast("The event is deleted.");
    navigate(linkTo(neighbours.older ?? neighbours.newer) ?? buildUrl("/events", filter), { replace: true });
  }

  const mark = (value) => () => change({ mark: event.mark === value ? null : value });
  const star = () => change({ starred: !event.starred });
  const real = h("button.good", { onclick: mark("real") }, icon("check"), "Real");
  const wrong = h("button.bad", { onclick: mark("false") }, icon("cross"), "False");
  const starred = h("button.warn", { onclick: star, title: "Starred events are never deleted to make room" }, icon("star"), "Star");
  const download = h("a.button", { download: true }, icon("download"), "Download");
  const details = h(".stack");
  const screen = h("div");

  function show(latest) {
    event = latest;
    real.ariaPressed = event.mark === "real";
    wrong.ariaPressed = event.mark === "false";
    starred.ariaPressed = event.starred;
    const file = event.clip_start !== null ? "clip.mp4" : event.has_snapshot ? "snapshot.jpg" : event.has_masks && "mask.png";
    Object.assign(download, { hidden: !file, href: `/api${path}/${file}` });
    fill(details, describe(event));
  }

  // The player starts again when there is more to play: when the event ends, and when its clip arrives.
  let playing = { stop: new AbortController() };
  const loadPlayer = coalesced(async () => {
    const mediaKey = `${event.ending} ${event.clip_start} ${event.has_snapshot}`;
    if (mediaKey === playing.mediaKey) return;
    playing.stop.abort();
    playing = { mediaKey, stop: new AbortController() };
    fill(screen, event.kind === "motion"
      ? await player(event, AbortSignal.any([signal, playing.stop.signal]))
      : emptyState(event.kind === "light" ? "light" : "alert", KINDS[event.kind], "This happened to the whole view, so there is nothing to play."));
  });

  function update(latest) {
    if (latest.id !== id) return;
    show(latest);
    loadPlayer();
  }
  on("event", update, signal);
  on("connected", async () => update(await get(path, {}, signal)), signal);
  const visit = (which) => () => neighbours[which] && navigate(linkTo(neighbours[which]));
  const markKeys = event.kind === "motion" && { r: mark("real"), f: mark("false") };
  onKeys({ ArrowLeft: visit("newer"), ArrowRight: visit("older"), s: star, Delete: erase, ...markKeys }, signal);
  show(event);
  await loadPlayer();

  const step = (which, ...label) => h("a.button", {
    id: which, href: linkTo(neighbours[which]), "aria-label": `${which} event`, "aria-disabled": !neighbours[which],
  }, label);
  return [
    h(".heading.event-heading",
      h("a.button.quiet.square", { href: buildUrl("/events", filter), "aria-label": "Back to events" }, icon("back")),
      h("h1", `${day(event.started)}, ${clock(event.started)}`),
      h(".row.push.steps", step("newer", icon("left"), h("span", "Newer")), step("older", h("span", "Older"), icon("right")))),
    h(".split", screen,
      h(".stack",
        markKeys && h("section.card.padded.stack",
          h(".stack.tight", h("h2", "Was this worth an event?"), h("p.muted.small", "Marks teach tuning what to drop and what to keep.")),
          h(".row.even", real, wrong)),
        h("section.card.padded.stack", details, h(".row.even", starred, download, h("button", { onclick: erase }, icon("bin"), "Delete"))),
        shortcuts())),
  ];
}

function describe(event) {
  const motion = event.kind === "motion";
  return [
    definitionList({
      Camera: h("a", { href: `/cameras/${event.camera}` }, event.camera),
      Length: motion && duration(event.duration),
      Size: motion && percent(event.size),
      Zones: event.zones.join(", "),
      Part: event.part > 1 && event.part,
    }),
    isOpen(event) && note("warn", "This is still happening."),
    ENDINGS[event.ending] && note("", ENDINGS[event.ending]),
  ];
}

function shortcuts() {
  const keys = { "← →": "newer, older", Space: "play", "J L": "back, on", R: "real", F: "false", S: "star" };
  return h("p.shortcuts.muted.small", Object.entries(keys).map(([key, action]) => h("span", h("kbd", key), ` ${action}`)));
}
