// A day in a minute: the host renders the filter's events into one short video, in which each object opens its event.

import { buildUrl, get, post, remove } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, day, duration, hourAndMinute, isoDate, midnight, moment, sentence } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { navigate, redraw } from "../lib/router.js";
import { bind } from "../lib/store.js";
import { Filters, filterFromQuery, todayByDefault } from "../components/filters.js";
import { followJob, progressBar } from "../components/jobs.js";
import { emptyState } from "../components/messages.js";
import { ClipPlayback } from "../components/playback.js";
import { positionIn, Stage } from "../components/stage.js";
import { Transport } from "../components/transport.js";

const REACH = 0.03; // how far outside a box, in fractions of the picture, a click still counts
let previous = {}; // the last summary shown, and how far it had played, for the way back from an event

export async function summaryView({ query, returning, signal }) {
  const filters = await Filters.load(todayByDefault(query), signal);
  const filter = filterFromQuery(filters.query);
  const body = h(".stack");
  render(body, filter, returning, signal);
  const step = (days, symbol, label) => Date.parse(filter.since) > 0 && h("a.button.square", {
    id: `day-${symbol}`, href: filters.url({ since: midnight(filter.since, days), until: midnight(filter.since, days + 1) }),
    "aria-label": label, "aria-disabled": +midnight(filter.since, days) > Date.now(),
  }, icon(symbol));
  return [
    h(".heading.one-line.event-heading",
      h("a.button.quiet.square", { href: buildUrl("events", filter), "aria-label": "Back to events" }, icon("back")),
      bind(h("h1"), () => `${describeSpan(filter)} in a minute`, signal),
      h(".row.push.steps", step(-1, "left", "Previous day"), step(1, "right", "Next day"))),
    filters.fullRow(signal),
    body,
  ];
}

function describeSpan(filter) {
  const [start, end] = [filter.since, filter.until].map(Date.parse);
  if (!start || !end) return "These events";
  if (end > +midnight(start, 1)) return `${moment(start)} to ${moment(end)}`;
  return start === +midnight(start) && end === +midnight(start, 1) ? day(start) : `${day(start)}, ${hourAndMinute(start)} to ${hourAndMinute(end)},`;
}

async function render(body, filter, returning, signal) {
  const url = buildUrl("/summaries", { ...filter, time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const meter = h(".progress");
  fill(body, emptyState("film", "Making the summary", "Each object is cut out of its clip, and many are laid over the scene at once.", meter));
  try {
    const earlier = returning && previous.url === url && await get(`/summaries/${previous.id}`, {}, signal).catch(() => null);
    const kept = earlier?.state === "done"; // the host discards it when one of its events is deleted
    let job = kept ? earlier : await post(url);
    const cancel = () => job.state === "running" && remove(`/summaries/${job.id}`).catch(() => {});
    if (signal.aborted) return cancel();
    signal.addEventListener("abort", cancel);
    job = await followJob("/summaries", job, ({ progress }) => fill(meter, progressBar(progress, "Summary")), signal);
    if (job.state !== "done") return fill(body, failure(job.error ?? "It was cancelled."));
    if (!kept) previous = { url, id: job.id, time: 0 };
    fill(body, summaryPlayer(job.id, await get(`/summaries/${job.id}/objects`, {}, signal), filter, signal));
  } catch (error) {
    if (error.status === undefined) throw error;
    fill(body, failure(error.message));
  }
}

const failure = (reason) => emptyState("film", "There is no summary", sentence(reason), h("button", { onclick: redraw }, "Try again"));

function summaryPlayer(id, { rate, events, duration: seconds, appearances }, filter, signal) {
  const url = `api/summaries/${id}/video.mp4`;
  const playback = new ClipPlayback(url, 0);
  const stage = new Stage();
  const transport = new Transport(() => playback, signal);
  let pointer = null;
  let time = previous.time;

  /** The object at a point in the frame that is shown: the one with the nearest middle, where several overlap. */
  function objectAt(point) {
    const [x, y] = point;
    const shown = appearances.map(({ event, start, boxes }) => ({ event, box: boxes[Math.round((time - start) * rate)] }));
    const distance = ({ box: [left, top, right, bottom] }) => Math.hypot((left + right) / 2 - x, (top + bottom) / 2 - y);
    return shown.filter(({ box }) => box && x > box[0] - REACH && x < box[2] + REACH && y > box[1] - REACH && y < box[3] + REACH)
      .sort((one, other) => distance(one) - distance(other))[0];
  }

  function draw() {
    const object = pointer && objectAt(pointer);
    stage.showOverlays({ boxes: object ? [object.box] : [] });
  }

  // The object is chosen as the button goes down, since it has moved on by the time it comes up.
  let pressed;
  const listen = (type, listener) => stage.element.addEventListener(type, listener);
  listen("pointerdown", (event) => (pressed = objectAt(positionIn(stage.element, event))));
  listen("click", () => (pressed ? navigate(buildUrl(`events/${pressed.event}`, filter)) : transport.toggle()));
  for (const type of ["pointermove", "pointerleave"]) {
    listen(type, (event) => {
      pointer = type === "pointermove" ? positionIn(stage.element, event) : null;
      draw();
    });
  }
  playback.onFrames((video) => stage.showPicture(video), (frameTime) => {
    time = previous.time = frameTime;
    draw();
  }, signal);
  signal.addEventListener("abort", () => playback.close());
  stage.element.prepend(playback.video);
  playback.video.muted = true;
  playback.time = time;
  playback.play();

  const name = `summary-${isoDate(Date.parse(filter.since) || Date.now())}.mp4`;
  return [
    h("section.player.summary.card", { "aria-label": "Summary" },
      h(".screen", stage.element),
      h(".controls", transport.element, h(".row", transport.speedMenu, h("a.button", { href: url, download: name }, icon("download"), "Download")))),
    h("p.muted.small", `${count(events, "event")} in ${duration(seconds)}. Click or tap an object to open its event.`),
  ];
}
