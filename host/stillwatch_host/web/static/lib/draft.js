// Unapplied changes to a camera's settings. They outlive the view, a reload and the tab, and follow the camera's settings
// by a three-way merge whose units are single settings, and single zones and lines by name.

import { freeName } from "./names.js";

const LISTS = ["zones", "lines"];

/** JSON in which neither the order of keys nor a null, which the camera fills in for what is left out, makes a difference. */
const canonical = (value) => JSON.stringify(value, (_, each) => (each?.constructor === Object
  ? Object.fromEntries(Object.entries(each).filter(([, field]) => field !== null).sort(([one], [other]) => one.localeCompare(other)))
  : each));
export const same = (one, other) => canonical(one) === canonical(other);

/** The units of merging, by ids such as "least_size" and "zones/gate". */
const flatten = (settings) => Object.fromEntries(Object.entries(settings).flatMap(([key, value]) =>
  (LISTS.includes(key) ? value.map((shape) => [`${key}/${shape.name}`, shape]) : [[key, value]])));

const differences = (one, other) => Object.keys({ ...one, ...other }).filter((id) => !same(one[id], other[id]));

export class Draft {
  /** The camera's settings. */
  saved;
  /** The settings as edited. Change them only inside `edit`. */
  values;
  /** The zone or line that is being drawn, which is not among them yet. */
  unfinished = null;
  /** Each unit as it was when editing began. It differs from `saved` only where there is a conflict. */
  #base;
  #storageKey;
  #listeners = [];

  constructor(camera, saved) {
    this.#storageKey = `${document.baseURI} draft ${camera}`;
    const stored = JSON.parse(sessionStorage.getItem(this.#storageKey) ?? localStorage.getItem(this.#storageKey));
    if (stored) sessionStorage.setItem(this.#storageKey, JSON.stringify(stored));
    this.values = stored?.values ?? structuredClone(saved);
    this.unfinished = stored?.unfinished ?? null;
    this.#base = stored?.base ?? flatten(saved);
    this.rebase(saved);
  }

  /** Calls back now, and after every change. */
  listen(listener) {
    this.#listeners.push(listener);
    listener();
  }

  edit(change = () => {}) {
    change();
    this.#store();
    for (const listener of this.#listeners) listener();
  }

  /** The settings that differ from the camera's. */
  get changes() {
    const keys = differences(flatten(this.values), flatten(this.saved)).map((id) => id.split("/")[0]);
    return structuredClone(Object.fromEntries(keys.map((key) => [key, this.values[key]])));
  }

  get changed() {
    return Object.keys(this.changes).length > 0;
  }

  /** The ids of the units that were changed both here and elsewhere, in different ways. */
  get conflicts() {
    return differences(this.#base, flatten(this.saved));
  }

  /** Takes in the camera's new settings. `sent` are the changes that it has just confirmed, if any. */
  rebase(saved, sent = {}) {
    this.edit(() => {
      this.saved = saved;
      const unsent = Object.entries(this.#base).filter(([id]) => !(id.split("/")[0] in sent));
      this.#base = { ...Object.fromEntries(unsent), ...flatten(sent) };
      for (const key of LISTS.filter((list) => list in saved)) this.#separateNamesakes(key);
      const [mine, theirs] = [flatten(this.values), flatten(saved)];
      for (const id of differences(this.#base, theirs)) {
        const untouched = same(mine[id], this.#base[id]);
        if (untouched) this.#set(id, theirs[id]);
        if (untouched || same(mine[id], theirs[id])) this.#base[id] = theirs[id];
      }
    });
  }

  /** Ends a conflict in favour of this draft, or of the camera. */
  resolve(id, keepMine) {
    this.edit(() => {
      this.#base[id] = flatten(this.saved)[id];
      if (!keepMine) this.#set(id, this.#base[id]);
    });
  }

  discard() {
    this.edit(() => {
      this.values = structuredClone(this.saved);
      this.unfinished = null;
      this.#base = flatten(this.saved);
    });
  }

  /** Each tab keeps its own draft. The latest is also kept for the browser, and a tab without one starts from that. */
  #store() {
    const [key, { values, unfinished }] = [this.#storageKey, this];
    if (unfinished || this.changed) {
      const text = JSON.stringify({ values, unfinished, base: this.#base });
      for (const storage of [sessionStorage, localStorage]) storage.setItem(key, text);
    } else {
      if (localStorage.getItem(key) === sessionStorage.getItem(key)) localStorage.removeItem(key); // not another tab's
      sessionStorage.removeItem(key);
    }
  }

  /** Two people who each add a zone get the same default name for it. Both zones are wanted. */
  #separateNamesakes(key) {
    this.values[key] ??= [];
    for (const shape of this.values[key]) {
      const other = this.saved[key].find(({ name }) => name === shape.name);
      if (!other || this.#base[`${key}/${shape.name}`] || same(shape, other)) continue;
      shape.name = freeName(shape.name, [...this.values[key], ...this.saved[key]]);
    }
  }

  #set(id, value) {
    const [key, name] = id.split("/");
    if (name === undefined) {
      this.values[key] = value;
      return;
    }
    const shapes = this.values[key];
    const index = shapes.findIndex((shape) => shape.name === name);
    shapes.splice(index < 0 ? shapes.length : index, 1, ...(value ? [structuredClone(value)] : []));
  }
}
