// Filter controls, which keep their state in the URL's query string.

import { buildUrl } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { cameras } from "../lib/live.js";
import { navigate } from "../lib/router.js";

const FILTERS = ["camera", "zone", "kind", "mark", "starred", "since", "until"];

/** The query parameters that filter events. */
export const filterFromQuery = (query) => Object.fromEntries(FILTERS.filter((name) => query[name]).map((name) => [name, query[name]]));

/** The current URL with some parameters changed, and pagination reset. */
export const changed = (query, changes) => buildUrl(location.pathname, { ...query, before: null, after: null, ...changes });

/** A menu for one parameter. `options` are pairs of value and label, the default first. */
export function choice(query, name, label, options) {
  const value = query[name] ?? options[0][0];
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  const onchange = ({ target }) => navigate(changed(query, { [name]: target.value }));
  return h(`select${value === options[0][0] ? "" : ".chosen"}`, { id: `choose-${name}`, "aria-label": label, onchange },
    all.map(([each, text]) => h("option", { value: each, selected: each === value }, text)));
}

export const named = (names) => [...new Set(names)].sort().map((name) => [name, name]);

export function zoneChoice(query) {
  const zones = [...cameras.values()]
    .filter((camera) => !query.camera || camera.name === query.camera)
    .flatMap((camera) => camera.settings?.zones ?? [])
    .filter((zone) => zone.kind === "watch");
  return (zones.length > 0 || query.zone) && choice(query, "zone", "Zone", [["", "All zones"], ...named(zones.map((zone) => zone.name))]);
}

export const markChoice = (query) =>
  choice(query, "mark", "Mark", [["", "Any mark"], ["unmarked", "Unmarked"], ["real", "Real"], ["false", "False"]]);
