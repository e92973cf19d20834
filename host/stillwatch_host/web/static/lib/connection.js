// The server-sent event stream. It reconnects when it breaks or falls silent.
// It closes while the tab is hidden, so that cameras stop their previews.

import { abandonRequests, buildUrl, get, setHostTime } from "./api.js";

const KINDS = ["camera", "gone", "ready", "event", "deleted", "changed", "picture", "mask", "boxes", "troubles", "heartbeat"];
const RETRY_MS = 2000;
const SILENCE_MS = 8000; // the host sends a heartbeat every two or three seconds
const watches = new Set();
let receive;
let source;
let timer;

/** `onMessage` takes each message's kind and data, and the kind "lost" whenever the stream fails. */
export function connect(onMessage) {
  receive = onMessage;
  document.addEventListener("visibilitychange", () => reopen(0));
  reopen(0);
}

/** Requests these cameras' live views until the signal aborts. */
export function watch(names, signal) {
  watches.add(names);
  reopen(0);
  signal.addEventListener("abort", () => {
    watches.delete(names);
    reopen(0);
  });
}

function reopen(delay) {
  source?.close();
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(open, delay);
}

function open() {
  source = new EventSource(buildUrl("api/stream", { watch: [...new Set([...watches].flat())].join() }));
  source.onerror = fail;
  let heartbeats = 0;
  expectMessage();
  for (const kind of KINDS) {
    source.addEventListener(kind, ({ data }) => {
      const message = JSON.parse(data);
      expectMessage();
      if (kind === "heartbeat") setHostTime(message.time, { first: heartbeats++ === 0 });
      receive(kind, message);
    });
  }
}

function expectMessage() {
  clearTimeout(timer);
  timer = setTimeout(() => {
    abandonRequests();
    fail();
  }, SILENCE_MS);
}

function fail() {
  receive("lost");
  get("/session").catch(() => {}); // redirects to the login page if the session has expired
  reopen(RETRY_MS);
}
