// One connection to the host carries all that is live. It closes in a hidden tab, so that cameras stop previewing.

import { address, get } from "./api.js";

const KINDS = ["camera", "gone", "event", "picture", "mask", "boxes", "troubles"];
const RETRY_MS = 2000;
const messages = new EventTarget();
let watched = [];
let source;
let timer;

/** Every camera by name, kept up to date. */
export const cameras = new Map();

export const can = (camera, ability) => camera?.status?.can.includes(ability) ?? false;

/** Calls back with each message of a kind. "connected" means that some may have been missed before it. */
export function on(kind, callback, signal) {
  messages.addEventListener(kind, ({ detail }) => callback(detail), { signal });
}

const announce = (kind, detail) => messages.dispatchEvent(new CustomEvent(kind, { detail }));
on("camera", (camera) => cameras.set(camera.name, camera));
on("gone", ({ name }) => cameras.delete(name));

/** Has these cameras send their live view until the signal aborts. */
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
  listed.forEach((camera) => cameras.set(camera.name, camera));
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
  source = new EventSource(address("/api/stream", { watch: watched.join() }));
  for (const kind of KINDS) source.addEventListener(kind, ({ data }) => announce(kind, JSON.parse(data)));
  source.onopen = () => announce("connected");
  source.onerror = () => {
    announce("disconnected");
    get("/session").catch(() => {}); // leads to the login if that is what is wrong
    reconnect(RETRY_MS);
  };
}
