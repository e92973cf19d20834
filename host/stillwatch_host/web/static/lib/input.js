// Keyboard and pointer input that acts only on what is shown, and only as often as it was meant.

const DOUBLE_TAP_MS = 700;
const DOUBLE_TAP_PIXELS = 32;
const SWIPE_PIXELS = 8;
let lastInput = Date.now();

/** Milliseconds since the user last did anything in the page. */
export const idleTime = () => Date.now() - lastInput;

/** Binds single-key shortcuts, named in lower case, for as long as `element` is in the page. */
export function onKeys(element, actions, signal) {
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || !element.isConnected || event.ctrlKey || event.metaKey || event.altKey || isForControl(event)) return;
    event.preventDefault();
    action();
  }, { signal });
}

function isForControl({ key, target }) {
  if (document.querySelector("dialog[open]") || target.matches("input:not([type=range])")) return true;
  return key === " " ? target.matches("button:not([data-clicked]), summary") : key.startsWith("Arrow") && target.matches("input");
}

/** Makes a slider ignore a finger until it slides sideways, and the wheel, so that scrolling over it changes nothing. */
export function ignoreScrolling(slider) {
  let touch = null;
  slider.addEventListener("pointerdown", ({ pointerType, clientX, clientY }) => {
    touch = pointerType === "touch" ? { clientX, clientY, value: slider.value } : null;
  });
  slider.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (touch && Math.abs(clientX - touch.clientX) > Math.max(SWIPE_PIXELS, Math.abs(clientY - touch.clientY))) touch = null;
  });
  for (const type of ["touchend", "touchcancel"]) slider.addEventListener(type, () => (touch = null));
  slider.addEventListener("input", (event) => {
    if (!touch) return;
    slider.value = touch.value;
    event.stopImmediatePropagation();
  }, { capture: true });
  slider.addEventListener("wheel", () => slider.blur(), { passive: true });
  return slider;
}

/** A click handler that disables its button until `work` is done. */
export const whileDisabled = (work) => async ({ currentTarget }) => {
  if (currentTarget.ariaDisabled === "true") return;
  currentTarget.ariaDisabled = true;
  try {
    await work();
  } finally {
    currentTarget.ariaDisabled = null;
  }
};

export function watchInput() {
  for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
    addEventListener(type, () => (lastInput = Date.now()), { capture: true, passive: true });
  }

  // A button with `data-once` is followed by its opposite, or by its neighbour, in the same place.
  let previous = null;
  addEventListener("click", (event) => {
    if (!event.detail) return; // by keyboard
    const { timeStamp, clientX, clientY } = event;
    const repeated = previous && timeStamp - previous.timeStamp < DOUBLE_TAP_MS
      && Math.hypot(clientX - previous.clientX, clientY - previous.clientY) < DOUBLE_TAP_PIXELS;
    if (repeated) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    const button = /** @type {Element} */ (event.target).closest("button");
    previous = button?.hasAttribute("data-once") ? { timeStamp, clientX, clientY } : null;
    // A clicked button keeps the focus, but Space should not press it again.
    button?.setAttribute("data-clicked", "");
    button?.addEventListener("blur", () => button.removeAttribute("data-clicked"), { once: true });
  }, { capture: true });
}
