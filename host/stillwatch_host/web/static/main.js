// Application shell: navigation, connection status, and the routes from URLs to views.

import { get } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { loadCameras, on, startLive } from "./lib/live.js";
import { startRouter } from "./lib/router.js";
import { emptyState, reportFailures } from "./components/messages.js";
import { showProblems } from "./components/problems.js";
import { activityView } from "./views/activity.js";
import { cameraView } from "./views/camera.js";
import { camerasView } from "./views/cameras.js";
import { eventView } from "./views/event.js";
import { eventsView } from "./views/events.js";
import { healthView } from "./views/health.js";
import { settingsView } from "./views/settings.js";

// A view takes { name, query, signal } and returns its elements. `name` is the path segment after the section.
const SECTIONS = {
  cameras: { label: "Cameras", icon: "camera", all: camerasView, one: cameraView },
  events: { label: "Events", icon: "events", all: eventsView, one: eventView },
  activity: { label: "Activity", icon: "activity", all: activityView },
  settings: { label: "Settings", icon: "settings", all: settingsView, one: settingsView },
  health: { label: "Health", icon: "health", all: healthView },
};

const main = document.querySelector("main");
const links = Object.fromEntries(Object.entries(SECTIONS).map(([key, section]) =>
  [key, h("a", { href: key === "cameras" ? "/" : `/${key}` }, icon(section.icon), section.label)]));

async function render(path, query, signal) {
  const [, first, name] = path.split("/");
  const key = first || "cameras";
  for (const [other, link] of Object.entries(links)) link.ariaCurrent = other === key ? "page" : null;
  let content;
  try {
    await loadCameras();
    signal.throwIfAborted();
    content = await SECTIONS[key][name ? "one" : "all"]({ name, query, signal });
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === undefined) reportError(error);
    content = emptyState("alert", "This cannot be shown", error.message, h("a.button", { href: `/${key}` }, `Back to ${key}`));
  }
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1")?.textContent ?? SECTIONS[key].label} · Stillwatch`;
}

fill(document.querySelector("nav"), Object.values(links));
on("connected", () => (document.getElementById("connection").hidden = true));
on("disconnected", () => (document.getElementById("connection").hidden = false));
showProblems(document.getElementById("troubles"), links.health);
reportFailures();
startRouter(render);
startLive();
document.getElementById("logout").hidden = !(await get("/session")).login;
