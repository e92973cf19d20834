// Which events are new since this browser last looked at their camera's events.

const KEY = `${document.baseURI} seen`;
const MAX_OPENED = 500;

// `since` is this browser's first visit, and `cameras` has the start of the newest event that a list has shown of each.
const read = () => JSON.parse(localStorage.getItem(KEY)) ?? { since: Date.now(), cameras: {}, opened: [] };
function change(changes) {
  const seen = read();
  localStorage.setItem(KEY, JSON.stringify({ ...seen, ...changes(seen) }));
}

// The marks stay for the whole of one look, which lasts until the tab is next hidden.
let lastLook = read();
change(() => ({}));
document.addEventListener("visibilitychange", () => (lastLook = read()));

export const isNew = ({ id, camera, started }) =>
  Date.parse(started) > (Object.hasOwn(lastLook.cameras, camera) ? lastLook.cameras[camera] : lastLook.since) && !lastLook.opened.includes(id);

/** Call with the events of a list that leaves none of their cameras' newer ones out. */
export function noteListed(events) {
  if (document.hidden) return;
  change(({ since, cameras }) => {
    const newest = new Map(Object.entries(cameras));
    for (const { camera, started } of events) newest.set(camera, Math.max(newest.get(camera) ?? since, Date.parse(started)));
    return { cameras: Object.fromEntries(newest) };
  });
}

export function noteOpened({ id }) {
  lastLook.opened.push(id);
  change(({ opened }) => ({ opened: [...new Set(opened).add(id)].slice(-MAX_OPENED) }));
}
