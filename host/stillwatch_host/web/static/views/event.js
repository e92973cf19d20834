// One event: its player, its details, and buttons to mark, star, download, replay or delete it.

import { buildUrl, get, mediaUrl, patch, remove } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { clock, day } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { onKeys } from "../lib/input.js";
import { navigate } from "../lib/router.js";
import { noteOpened } from "../lib/seen.js";
import { bind, follow, on } from "../lib/store.js";
import { confirmDialog } from "../components/dialogs.js";
import { KINDS } from "../components/event-card.js";
import { changeList, eventFacts, objectList } from "../components/event-details.js";
import { filterFromQuery } from "../components/filters.js";
import { emptyState, toast } from "../components/messages.js";
import { Player } from "../components/player.js";
import { replayButton } from "../components/replay.js";

let nearby = []; // the neighbours of the event last shown, so that a step to one needs no request

export async function eventView({ name: id, query, origin, signal }) {
  const filter = filterFromQuery(query);
  const path = `/events/${id}`;
  const linkTo = (other) => other && buildUrl(`events/${other}`, filter);
  const listUrl = origin ?? buildUrl("events", filter);
  const steps = h(".row.push.steps");
  const body = h(".split");
  const content = new AbortController(); // ends when the event is deleted, here or elsewhere
  let event = nearby.find((each) => each.id === id);
  let neighbours = {};
  let show = (_event) => {};
  nearby = [];

  function showDeleted() {
    content.abort();
    fill(body, emptyState("bin", "This event has been deleted", "Its clip, pictures and tracks are gone.")).className = "stack";
  }

  async function load() {
    if (content.signal.aborted) return;
    try {
      const [latest, around] = await Promise.all([get(path, {}, signal), get(`${path}/neighbours`, filter, signal)]);
      [event, neighbours] = [latest, around];
      show(event);
    } catch (error) {
      if (error.status !== 404 || !event) throw error;
      showDeleted();
    }
    drawSteps();
    prefetch(Object.values(neighbours).filter(Boolean), signal);
  }

  function drawSteps() {
    const step = (which, ...label) => h("a.button", {
      id: which, href: linkTo(neighbours[which]), "aria-label": `${which} event`, "aria-disabled": !neighbours[which],
    }, label);
    update(steps, step("newer", icon("left"), h("span", "Newer")), step("older", h("span", "Older"), icon("right")));
  }

  async function erase() {
    if (!(await confirmDialog("Delete this event?", "Its clip, pictures and tracks go too. This cannot be undone.", "Delete"))) return;
    await remove(path);
    content.abort();
    toast("The event is deleted.");
    if (!signal.aborted) navigate(linkTo(neighbours.older ?? neighbours.newer) ?? listUrl, { replace: true });
  }

  on("deleted", ({ ids }) => ids.includes(id) && showDeleted(), signal);
  // Any event of the filter can become a neighbour, so all of them concern this view.
  const loaded = follow(load, signal, { concerns: ({ camera }) => !filter.camera || camera === filter.camera });
  if (!event) await loaded;
  const startAt = Number.parseFloat(query.at);
  show = eventPanels(body, event, erase, Number.isFinite(startAt) ? startAt : undefined, AbortSignal.any([signal, content.signal]));
  const visit = (which) => async () => {
    await loaded;
    if (neighbours[which] && !signal.aborted) navigate(linkTo(neighbours[which]));
  };
  onKeys(body, { arrowleft: visit("newer"), arrowright: visit("older") }, signal);
  drawSteps();
  noteOpened(event);
  return [
    h(".heading.one-line.event-heading",
      h("a.button.quiet.square", { href: listUrl, "data-returning": true, "aria-label": "Back" }, icon("back")),
      bind(h("h1"), () => `${day(event.started)}, ${clock(event.started)}`, signal),
      steps),
    body,
  ];
}

async function prefetch(ids, signal) {
  const found = await Promise.allSettled(ids.map((id) => get(`/events/${id}`, {}, signal)));
  if (!signal.aborted) nearby = found.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
}

/** Fills `body`, and returns a function that shows a newer state of the event. */
function eventPanels(body, first, erase, startAt, signal) {
  const motion = first.kind === "motion";
  const player = motion && new Player(first, signal, startAt);
  const [facts, downloads, happenings] = [h(".stack"), h(".contents"), h(".stack")];
  let event;
  let changing = Promise.resolve();

  /** Changes are sent one at a time, so that the last key pressed is the one that counts. */
  function change(changes) {
    const send = async () => show(await patch(`/events/${event.id}`, changes()));
    changing = changing.then(send, send);
  }

  const mark = (value) => () => change(() => ({ mark: value }));
  const toggleMark = (value) => () => change(() => ({ mark: event.mark === value ? null : value }));
  const star = () => change(() => ({ starred: !event.starred }));
  const real = h("button.good", { "data-once": true, onclick: toggleMark("real") }, icon("check"), "Real");
  const wrong = h("button.bad", { "data-once": true, onclick: toggleMark("false") }, icon("cross"), "False");
  const starred = h("button.warn", { "data-once": true, onclick: star, title: "Starred events are never deleted to make room" }, icon("star"), "Star");

  function show(latest) {
    event = latest;
    real.ariaPressed = event.mark === "real";
    wrong.ariaPressed = event.mark === "false";
    starred.ariaPressed = event.starred;
    update(facts, eventFacts(event));
    update(downloads, downloadLinks(event));
    update(happenings, changeList(event), objectList(event, (time) => player.playFrom(time)));
    if (player) player.update(event);
  }

  show(first);
  bind(facts, () => eventFacts(event), signal); // they depend on the camera too
  onKeys(body, { s: star, delete: erase, ...(motion && { r: mark("real"), f: mark("false"), u: mark(null) }) }, signal);
  fill(body,
    motion ? player.element : emptyState(first.kind === "light" ? "light" : "alert", KINDS[first.kind], "This happened to the whole view, so there is nothing to play."),
    h(".stack.beside",
      motion && h("section.card.padded.stack",
        h(".stack.tight", h("h2", "Was this worth an event?"), h("p.muted.small", "Marks teach tuning what to drop and what to keep.")),
        h(".row.even", real, wrong)),
      h("section.card.padded.stack", facts,
        h(".row.even", starred, replayButton(() => ({ id: first.id }), signal), h("button", { onclick: erase }, icon("bin"), "Delete"), downloads)),
      shortcuts()),
    happenings);
  return show;
}

function downloadLinks(event) {
  const parameters = { utc_offset: -new Date(event.started).getTimezoneOffset() };
  const link = (file, label, title) => h("a.button", { download: true, href: mediaUrl(event, file, parameters), title }, icon("download"), label);
  if (event.clip_start === null) return event.has_snapshot ? link("snapshot.jpg", "Download") : event.has_masks && link("mask.png", "Download");
  return [link("clip.mp4", "Download", "The clean clip, as the camera sent it"), link("annotated.mp4", "With boxes", "The clip with its masks and boxes drawn in")];
}

function shortcuts() {
  const keys = { "← →": "newer, older", Space: "play", "J L": "back, on", R: "real", F: "false", U: "unmark", S: "star" };
  return h("p.shortcuts.muted.small", Object.entries(keys).map(([key, action]) => h("span", h("kbd", key), ` ${action}`)));
}
