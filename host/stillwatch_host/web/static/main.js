// Application shell: navigation, and the routes from URLs to views.

import { ApiError, get } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { watchInput } from "./lib/input.js";
import { parse, redraw, startRouter } from "./lib/router.js";
import { loadCameras, on, startStore } from "./lib/store.js";
import { emptyState, reportFailures } from "./components/messages.js";
import { showProblems } from "./components/problems.js";
import { showRunningReplays } from "./components/replay.js";
import { activityView } from "./views/activity.js";
import { cameraView } from "./views/camera.js";
import { camerasView } from "./views/cameras.js";
import { eventView } from "./views/event.js";
import { eventsView } from "./views/events.js";
import { healthView } from "./views/health.js";
import { settingsView } from "./views/settings.js";
import { summaryView } from "./views/summary.js";

const RETRY_MS = 5000;

// A view takes { name, query, origin, returning, signal } and returns its elements. `name` is the path segment after
// the section, and `origin` is the address of the last view that was not a single event.
const SECTIONS = {
  cameras: { label: "Cameras", icon: "camera", all: camerasView, one: cameraView },
  events: { label: "Events", icon: "events", all: eventsView, one: eventView },
  summary: { under: "events", all: summaryView },
  activity: { label: "Activity", icon: "activity", all: activityView },
  settings: { label: "Settings", icon: "settings", all: settingsView, one: settingsView },
  health: { label: "Health", icon: "health", all: healthView },
};

const main = document.querySelector("main");
const links = Object.fromEntries(Object.entries(SECTIONS).filter(([, section]) => section.label).map(([key, section]) =>
  [key, h("a", { href: key === "cameras" ? "./" : key }, icon(section.icon), section.label)]));
let origin = null;

function route(path) {
  const [first, name, ...rest] = path.split("/");
  const key = first || "cameras";
  const section = Object.hasOwn(SECTIONS, key) && !rest.length ? SECTIONS[key] : {};
  return { key: section.under ?? key, name, view: section[name ? "one" : "all"] };
}

async function build({ path, ...request }) {
  const { key, name, view } = route(path);
  try {
    if (!view) throw new ApiError("The dashboard has no page at this address.", 404);
    await loadCameras();
    request.signal.throwIfAborted();
    return await view({ ...request, name, origin });
  } catch (error) {
    return !request.signal.aborted && errorPage(error, view ? key : "cameras", request.signal);
  }
}

function errorPage(error, key, signal) {
  if (!(error instanceof ApiError)) reportError(error);
  if (error.transient) {
    const timer = setTimeout(redraw, RETRY_MS);
    signal.addEventListener("abort", () => clearTimeout(timer));
    on("resync", redraw, signal);
  }
  return emptyState("alert", "This cannot be shown", error.message,
    error.transient ? h("p.muted", "It appears as soon as it can.") : h("a.button", { href: key }, `Go to ${key}`));
}

function place(content, url) {
  const { key, view } = route(parse(url).path);
  for (const [other, link] of Object.entries(links)) link.ariaCurrent = other === key ? "page" : null;
  if (view !== eventView) origin = url || "./";
  fill(main, content);
  document.title = `${main.querySelector("h1, h2")?.textContent} · Stillwatch`;
}

fill(document.querySelector("nav"), Object.values(links));
showProblems(document.getElementById("troubles"), links.health);
showRunningReplays();
reportFailures();
watchInput();
startStore();
startRouter(build, place);
document.getElementById("logout").hidden = !(await get("/session")).login;
