// Client for the host's HTTP API. URLs are relative to the page's <base>, which holds a proxy's sub-path.

const DEADLINE_SECONDS = 5; // the host refuses a change that took longer to reach it
const CHANGE_TIMEOUT_MS = 15_000; // beyond the deadline, and the host's own wait for a camera after it
let requests = new AbortController();
let hostClockOffset = null; // seconds from performance.now() to the host's clock

export class ApiError extends Error {
  /** A `status` of 0 means that no answer came. */
  constructor(message, status) {
    super(message);
    this.status = status;
    this.transient = status === 0 || status >= 500;
  }
}

/** Appends a query string to the path, omitting empty parameters. */
export function buildUrl(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, value.toISOString?.() ?? value]));
  return given.length ? `${path}?${query}` : path;
}

/** The URL of one of an event's pictures or clips. */
export const mediaUrl = (event, file, parameters) => buildUrl(`api/events/${event.id}/${file}`, parameters);

/** The current address within the dashboard, in the form that links use. */
export const here = () => location.href.slice(document.baseURI.length).replace(/#.*/, "");

/** Deadlines are set by the host's clock, since the viewer's may be wrong. The least delayed of a stream's readings counts. */
export function setHostTime(seconds, { first }) {
  const offset = seconds - performance.now() / 1000;
  hostClockOffset = first ? offset : Math.max(hostClockOffset, offset);
}

/** Fails every request under way. On a dead connection they would wait for minutes. */
export function abandonRequests() {
  requests.abort();
  requests = new AbortController();
}

async function call(method, path, body, signal) {
  const headers = new Headers(body === undefined ? {} : { "Content-Type": "application/json" });
  // A request without a signal is a change. Once the page has reported it as failed, it must not take effect.
  const limit = signal ? AbortSignal.any([signal, requests.signal]) : AbortSignal.timeout(CHANGE_TIMEOUT_MS);
  if (!signal && hostClockOffset !== null) headers.set("Stillwatch-Deadline", String(hostClockOffset + performance.now() / 1000 + DEADLINE_SECONDS));
  const unanswered = (error) => {
    throw signal?.aborted ? error : new ApiError("The host does not answer.", 0);
  };
  const response = await fetch(`api${path}`, { method, headers, body: JSON.stringify(body), signal: limit }).catch(unanswered);
  if (response.status === 401) location.assign(buildUrl("login", { next: `/${here()}` }));
  if (response.ok) return response.status === 204 ? null : response.json().catch(unanswered);
  const problem = await response.json().catch(() => ({ detail: `The host answered ${response.status}.` }));
  throw new ApiError(problem.detail, response.status);
}

export const get = (path, parameters, signal = new AbortController().signal) => call("GET", buildUrl(path, parameters), undefined, signal);
export const post = (path, body, signal) => call("POST", path, body, signal);
export const patch = (path, body) => call("PATCH", path, body);
export const remove = (path) => call("DELETE", path);

/**
 * Wraps an async function so that runs never overlap. Calls made during a run coalesce into one more run, after a
 * `pause`. A slow run lengthens that pause, up to tenfold, to spare a busy host.
 */
export function coalesced(work, pause = 0) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        const started = performance.now();
        await work();
        await sleep(Math.min(Math.max(pause, 2 * (performance.now() - started)), 10 * pause));
      }
    } finally {
      running = false;
    }
  };
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
