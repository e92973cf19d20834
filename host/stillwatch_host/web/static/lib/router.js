// Gives every view a real address, and ends a view's work when the visitor leaves it.

let render;
let leaving = new AbortController();

function show() {
  leaving.abort();
  leaving = new AbortController();
  return render(location.pathname, Object.fromEntries(new URLSearchParams(location.search)), leaving.signal);
}

export async function go(url, { replace = false } = {}) {
  const samePage = new URL(url, location.href).pathname === location.pathname;
  const focused = document.activeElement?.id;
  history.replaceState({ scroll: scrollY }, "");
  history[replace ? "replaceState" : "pushState"](null, "", url);
  await show();
  if (!samePage) scrollTo(0, 0);
  // Someone who changed a filter with the keyboard keeps their place.
  (document.getElementById(focused) ?? document.querySelector("main")).focus({ preventScroll: true });
}

export function startRouter(renderView) {
  render = renderView;
  history.scrollRestoration = "manual";
  addEventListener("popstate", async ({ state }) => {
    await show();
    scrollTo(0, state?.scroll ?? 0);
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([download], [target])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.href);
  });
  return show();
}
