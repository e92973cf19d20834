// Filter controls, which keep their state in the URL's query string.

import { buildUrl, get, here } from "../lib/api.js";
import { h, menu } from "../lib/dom.js";
import { midnight } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { navigate, parse } from "../lib/router.js";
import { bind, cameras } from "../lib/store.js";
import { placeTitle } from "./camera-state.js";
import { CHANGES, KINDS, LABELS } from "./event-card.js";
import { placeButtons } from "./place-search.js";

const FILTERS = ["camera", "zone", "line", "direction", "label", "kind", "change", "loitering", "mark", "starred", "region", "since", "until"];
const OF_ONE_CAMERA = { zone: null, line: null, direction: null, region: null };

/** The query parameters that filter events. */
export const filterFromQuery = (query) => Object.fromEntries(FILTERS.filter((name) => query[name]).map((name) => [name, query[name]]));

/** The same query, limited to today if it has no span of time. */
export const todayByDefault = (query) =>
  (query.since || query.until ? query : { ...query, since: midnight().toISOString(), until: midnight(Date.now(), 1).toISOString() });

/** The menus of one view. */
export class Filters {
  #path = parse(here()).path;
  #recorded;

  /** `recorded` is the host's list of the cameras, zones and lines that events have, which may outlive them. */
  constructor(query, recorded) {
    this.query = query;
    this.#recorded = recorded;
  }

  static async load(query, signal) {
    return new Filters(query, await get("/activity/names", {}, signal));
  }

  get cameraNames() {
    return [...new Set([...cameras.keys(), ...Object.keys(this.#recorded.cameras)])].sort();
  }

  /** The view's URL with some parameters changed, and pagination reset. */
  url(changes) {
    return buildUrl(this.#path, { ...this.query, before: null, ...changes });
  }

  /** A row of controls, redrawn as cameras, zones and lines come and go. */
  row(draw, signal) {
    return bind(h(".filters", { role: "group", "aria-label": "Filters" }), draw, signal);
  }

  /** The row of every filter but the time. */
  fullRow(signal) {
    return this.row(() => [
      this.camera(), this.zone(), this.line(), this.label(), this.kind(), this.mark(), this.starred(), placeButtons(this, signal),
    ], signal);
  }

  /** `options` are pairs of parameters and label, the default first. `alsoChanged` go with any choice. */
  choice(label, options, alsoChanged = {}) {
    const names = [...new Set(options.flatMap(([parameters]) => Object.keys(parameters)))];
    const keyOf = (parameters) => names.map((name) => parameters[name]).filter(Boolean).join(" ");
    const chosen = keyOf(this.query);
    const all = new Map(options.map(([parameters, text]) => [keyOf(parameters), { parameters, text }]));
    if (!all.has(chosen)) all.set(chosen, { parameters: this.query, text: chosen });
    const choose = (key) => navigate(this.url({ ...alsoChanged, ...Object.fromEntries(names.map((name) => [name, all.get(key).parameters[name]])) }));
    const attributes = { id: `choose-${label.toLowerCase()}`, class: chosen ? "chosen" : null, "aria-label": label };
    return menu(attributes, [...all].map(([key, { text }]) => [key, text]), chosen, choose);
  }

  camera() {
    const options = this.cameraNames.map((camera) => [{ camera }, cameras.has(camera) ? camera : `${camera} (forgotten)`]);
    return this.choice("Camera", [[{}, "All cameras"], ...options], OF_ONE_CAMERA);
  }

  zone() {
    const options = this.#places("zones").map(([zone, title]) => [{ zone }, title]);
    return (options.length > 0 || this.query.zone) && this.choice("Zone", [[{ zone: null }, "All zones"], ...options]);
  }

  line() {
    const options = this.#places("lines").flatMap(([line, title]) =>
      [[{ line }, `Crossed ${title}`], ...["in", "out"].map((direction) => [{ line, direction }, `${title} ${direction}`])]);
    const any = [{ line: null, direction: null }, "Any line"];
    return (options.length > 0 || this.query.line || this.query.direction) && this.choice("Line", [any, ...options]);
  }

  label() {
    const options = Object.entries(LABELS).map(([label, text]) => [{ label }, text]);
    return (this.#recorded.labelled || this.query.label) && this.choice("Label", [[{}, "Any object"], ...options]);
  }

  kind() {
    const [motion, ...notices] = Object.entries(KINDS).map(([kind, text]) => [{ kind }, text]);
    const changes = Object.keys(CHANGES).map((change) => [{ change }, `Something ${change}`]);
    return this.choice("Kind", [[{}, "Any kind"], motion, ...changes, [{ loitering: "true" }, "Loitering"], ...notices]);
  }

  mark() {
    return this.choice("Mark", [[{}, "Any mark"], [{ mark: "unmarked" }, "Unmarked"], [{ mark: "real" }, "Real"], [{ mark: "false" }, "False"]]);
  }

  starred() {
    const pressed = this.query.starred === "true";
    const onclick = () => navigate(this.url({ starred: pressed ? null : true }));
    return h("button", { id: "starred", "aria-pressed": pressed, onclick }, icon("star"), "Starred");
  }

  /** Pairs of name and title. */
  #places(key) {
    const shown = this.query.camera ? [this.query.camera] : this.cameraNames;
    const places = shown.flatMap((camera) => {
      const present = cameras.get(camera)?.settings?.[key]?.filter(({ kind }) => kind !== "ignore").map(({ name }) => name);
      return [...present ?? [], ...this.#recorded.cameras[camera]?.[key] ?? []].map((name) => [name, placeTitle(camera, key, name)]);
    });
    return Object.entries(Object.fromEntries(places)).sort();
  }
}
