// Client for the host's HTTP API.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Appends a query string to the path, omitting empty parameters. */
export function buildUrl(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, value.toISOString?.() ?? value]));
  return given.length ? `${path}?${query}` : path;
}

async function call(method, path, body, signal) {
  const headers = body === undefined ? {} : { "Content-Type": "application/json" };
  const response = await fetch(`/api${path}`, { method, headers, body: JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : new ApiError("The host does not answer.", 0);
  });
  if (response.status === 401) location.assign(buildUrl("/login", { next: location.pathname + location.search }));
  if (response.ok) return response.status === 204 ? null : response.json();
  const problem = await response.json().catch(() => ({ detail: `The host answered ${response.status}.` }));
  throw new ApiError(problem.detail, response.status);
}

export const get = (path, parameters, signal) => call("GET", buildUrl(path, parameters), undefined, signal);
export const post = (path, body, signal) => call("POST", path, body, signal);
export const patch = (path, body) => call("PATCH", path, body);
export const remove = (path) => call("DELETE", path);

/** Wraps an async function so that runs never overlap. Calls made during a run coalesce into one more run. */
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
        await work();
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    } finally {
      running = false;
    }
  };
}
