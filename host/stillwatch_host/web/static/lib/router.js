// Client-side router on the History API. A view stays alive until the next one replaces it in the page, so that
// input always reaches the view that is shown. Its AbortSignal then fires.

import { here } from "./api.js";

const MAX_PLACES = 50;
const scrollPositions = new Map();
let build;
let place;
let shown = { url: "", controller: new AbortController() };
let loading = null;

/** The path and query of an address within the dashboard. */
export function parse(url) {
  const [path, search] = url.split("?");
  return { path, query: Object.fromEntries(new URLSearchParams(search)) };
}

/** A dialog's question is about the view that opened it. */
function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

async function show({ returning = false } = {}) {
  closeDialogs();
  loading?.abort();
  const controller = new AbortController();
  const url = here();
  loading = controller;
  const content = await build({ ...parse(url), returning, signal: controller.signal });
  if (controller.signal.aborted) return;
  closeDialogs();

  const left = shown;
  const focused = document.activeElement?.id;
  scrollPositions.delete(left.url);
  scrollPositions.set(left.url, scrollY);
  if (scrollPositions.size > MAX_PLACES) scrollPositions.delete(scrollPositions.keys().next().value);
  left.controller.abort();
  shown = { url, controller };
  loading = null;
  place(content, url);

  const leftPath = parse(left.url).path;
  if (returning) scrollTo(0, scrollPositions.get(url) ?? 0);
  else if (leftPath !== parse(url).path) scrollTo(0, 0);
  // The focus returns to the link to the view just left, or stays on the control that changed a filter.
  const origin = returning && [...document.querySelectorAll("main a[href]")].find((link) => parse(link.getAttribute("href")).path === leftPath);
  if (origin) /** @type {HTMLElement} */ (origin).focus();
  else (document.getElementById(focused) ?? document.querySelector("main")).focus({ preventScroll: true });
}

/** With `returning`, the view is restored to where the user left it. */
export function navigate(url, { replace = false, returning = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", new URL(url, document.baseURI));
  return show({ returning });
}

/** Builds the current view again. */
export const redraw = () => show();

/** `buildView` takes { path, query, returning, signal } and resolves to content, which `placeView` puts in the page. */
export function startRouter(buildView, placeView) {
  [build, place] = [buildView, placeView];
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => show({ returning: true }));
  document.addEventListener("click", (event) => {
    const link = /** @type {HTMLAnchorElement} */ (/** @type {Element} */ (event.target).closest("a[href]:not([download], [target])"));
    if (!link?.href.startsWith(document.baseURI) || event.defaultPrevented) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(link.href, { returning: link.hasAttribute("data-returning") });
  });
  return show();
}
