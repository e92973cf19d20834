// Client-side router on the History API. Each view gets an AbortSignal, which fires when the user leaves it.

let render;
let viewController = new AbortController();

function show() {
  viewController.abort();
  viewController = new AbortController();
  return render(location.pathname, Object.fromEntries(new URLSearchParams(location.search)), viewController.signal);
}

export async function navigate(url, { replace = false } = {}) {
  const samePage = new URL(url, location.href).pathname === location.pathname;
  const focused = document.activeElement?.id;
  history.replaceState({ scroll: scrollY }, "");
  history[replace ? "replaceState" : "pushState"](null, "", url);
  await show();
  if (!samePage) scrollTo(0, 0);
  // Restore the focus, for someone who changed a filter with the keyboard.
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
    const link = /** @type {Element} */ (event.target).closest("a[href^='/']:not([download], [target])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(link.getAttribute("href"));
  });
  return show();
}
