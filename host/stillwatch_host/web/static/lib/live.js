// Live updates over one server-sent event stream. It closes while the tab is hidden, so that cameras stop their previews.

import { buildUrl, get } from "./api.js";

const KINDS = ["camera", "gone", "event", "picture", "mask", "boxes", "troubles"];
const RETRY_MS = 2000;
const messages = new EventTarget();
let watched = [];
let source;
let timer;

/** Every camera by name, kept up to date. */
export const cameras = new Map();

export const can = (camera, capability) => camera?.status?.can.includes(capability) ?? false;

/** Subscribes to one kind of message. Messages may have been missed before each "connected". */
export function on(kind, callback, signal) {
  messages.addEventListener(kind, (event) => callback(/** @type {CustomEvent} */ (event).detail), { signal });
}

const emit = (kind, detail) => messages.dispatchEvent(new CustomEvent(kind, { detail }));
on("camera", (camera) => cameras.set(camera.name, camera));
on("gone", ({ name }) => cameras.delete(name));

/** Requests these cameras' live views until the signal aborts. */
export function watch(names, signal) {
  const change = (wanted) => {
    watched = wanted;
    reconnect(0);
  };
  change(names);
  signal.addEventListener("abort", () => change([]));
}

export async function loadCameras() {
  const listed = await get("/cameras");
  cameras.clear();
  for (const camera of listed) cameras.set(camera.name, camera);
}

export function startLive() {
  document.addEventListener("visibilitychange", () => reconnect(0));
  reconnect(0);
}

function reconnect(delay) {
  source?.close();
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(connect, delay);
}

function connect() {
  source = new EventSource(buildUrl("/api/stream", { watch: watched.join() }));
  for (const kind of KINDS) source.addEventListener(kind, ({ data }) => emit(kind, JSON.parse(data)));
  source.onopen = () => emit("connected");
  source.onerror = () => {
    emit("disconnected");
    get("/session").catch(() => {}); // redirects to the login page if the session has expired
    reconnect(RETRY_MS);
  };
}
