// The page's one live store. It holds the cameras and the connection's state, and hears of every change on the host.
// Views read it through `bind`, and keep their queries fresh through `follow`, so none handles a gap by itself.

import { ApiError, coalesced, get } from "./api.js";
import { connect } from "./connection.js";
import { update } from "./dom.js";

const TICK_MS = 5000;
const RETRY_MS = 3000;
const topics = new EventTarget();

/** Every camera by name. */
export const cameras = new Map();
/** While `connected` is false, everything in the page may be out of date. */
export const host = { connected: true, synchronised: false, lastHeard: Date.now(), troubles: [] };

export const can = (camera, capability) => camera?.status?.can.includes(capability) ?? false;
export const cameraNames = () => [...cameras.keys()].sort();

/**
 * Subscribes to a kind of message from the host, or to one of the store's own topics: "state" after any change to
 * `cameras` or `host` and every few seconds, and "resync" when messages may have been missed.
 */
export function on(topic, callback, signal) {
  topics.addEventListener(topic, (event) => callback(/** @type {CustomEvent} */ (event).detail), { signal });
}

/** @type {(event: any) => boolean} */
const anyEvent = () => true;
const emit = (topic, detail) => topics.dispatchEvent(new CustomEvent(topic, { detail }));

/** Keeps `draw()` rendered in the element as the state changes and time passes. */
export function bind(element, draw, signal) {
  on("state", () => update(element, draw()), signal);
  return update(element, draw());
}

/** Calls back whenever `read()` gives a new value. */
export function onChange(read, callback, signal) {
  let last = JSON.stringify(read());
  on("state", () => {
    const now = JSON.stringify(read());
    if (now === last) return;
    last = now;
    callback();
  }, signal);
}

/**
 * Runs `load` now, and again after any deletion, any gap, and any change to an event that `concerns` it. Runs never
 * overlap, and the last always starts after the last change. Resolves after the first, to a function that asks for another.
 */
export async function follow(load, signal, { concerns = anyEvent, pause = 300 } = {}) {
  const first = load();
  const refresh = coalesced(async () => {
    await Promise.allSettled([first]);
    if (!signal.aborted) await load().catch(retryIfTransient);
  }, pause);
  function retryIfTransient(error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.transient && host.connected) setTimeout(refresh, RETRY_MS);
  }
  on("event", (event) => concerns(event) && refresh(), signal);
  for (const topic of ["deleted", "changed", "resync"]) on(topic, refresh, signal);
  await first;
  return refresh;
}

/** Fetches the cameras, unless the stream has already brought them. */
export async function loadCameras() {
  if (host.synchronised) return;
  const listed = await get("/cameras");
  if (host.synchronised) return;
  for (const camera of listed) cameras.set(camera.name, camera);
  emit("state");
}

const REDUCERS = {
  camera: (camera) => cameras.set(camera.name, camera),
  gone: ({ name }) => cameras.delete(name),
  troubles: (troubles) => Object.assign(host, { troubles }),
  lost: () => Object.assign(host, { connected: false }),
  ready({ cameras: names }) {
    for (const name of cameras.keys()) if (!names.includes(name)) cameras.delete(name);
    Object.assign(host, { connected: true, synchronised: true });
  },
};

export function startStore() {
  setInterval(() => emit("state"), TICK_MS);
  connect((kind, message) => {
    if (kind !== "lost") host.lastHeard = Date.now();
    if (REDUCERS[kind]) {
      REDUCERS[kind](message);
      emit("state");
    }
    emit(kind === "ready" ? "resync" : kind, message);
  });
}
