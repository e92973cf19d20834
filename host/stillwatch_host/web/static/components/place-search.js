// Search by place: a dialog in which to draw a region on a camera's view.

import { get } from "../lib/api.js";
import { fill, h, menu } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { navigate } from "../lib/router.js";
import { cameras } from "../lib/store.js";
import { showDialog } from "./dialogs.js";
import { stillOf } from "./live-stage.js";
import { note } from "./messages.js";
import { ShapeEditor } from "./shape-editor.js";
import { shapeToolbar } from "./shape-panel.js";
import { Stage } from "./stage.js";

/** In a URL, a region is its corners' x and y in turn, separated by commas. */
function parseRegion(text) {
  const numbers = text.split(",").map(Number);
  return Array.from({ length: numbers.length >> 1 }, (_, index) => numbers.slice(2 * index, 2 * index + 2));
}

/** As much of a `Draft` as the shape editor needs, for one region. */
class RegionDraft {
  values = { zones: [] };
  unfinished = null;
  #listeners = [];

  listen(listener) {
    this.#listeners.push(listener);
    listener();
  }

  edit(change = () => {}) {
    change();
    if (!this.values.zones.length) this.unfinished ??= { kind: "watch", title: "Region", points: [] };
    for (const listener of this.#listeners) listener();
  }

  get points() {
    return (this.values.zones[0] ?? this.unfinished)?.points ?? [];
  }
}

export function placeButtons(filters, signal) {
  const { region } = filters.query;
  return filters.cameraNames.length > 0 && [
    h("button", { id: "place", "aria-pressed": Boolean(region), onclick: () => askForRegion(filters, signal) }, icon("place"), "Place"),
    region && h("a.button.square.chosen", { href: filters.url({ region: null }), "aria-label": "Any place" }, icon("cross")),
  ];
}

async function askForRegion(filters, signal) {
  const { query, cameraNames } = filters;
  const board = h(".drawing-board.stack");
  const problem = h(".contents");
  const search = h("button.primary", { type: "button", onclick: checkAndClose }, "Search");
  let camera;
  let draft;

  /** An outline that the host refuses stays here, to be mended. */
  async function checkAndClose() {
    try {
      await get("/events", { camera, region: draft.points.join(), limit: 1 }, signal);
      search.closest("dialog")?.close("yes");
    } catch (error) {
      fill(problem, note("bad", sentence(error.message)));
    }
  }

  async function showCamera(name, region) {
    camera = name;
    draft = new RegionDraft();
    const stage = new Stage(cameras.get(name));
    const editor = new ShapeEditor(stage, draft);
    if (region) draft.values.zones.push({ kind: "watch", title: "Region", points: parseRegion(region) });
    editor.select(editor.shapes[0]);
    draft.listen(() => {
      search.disabled = draft.points.length < 3;
      fill(problem);
    });
    const again = () => h("button", { type: "button", onclick: () => editor.remove(editor.shapes[0]) }, icon("again"), "Draw again");
    fill(board, h(".screen", stage.element), shapeToolbar(editor, draft, again, { cancellable: false }));
    stage.show(await stillOf(name, signal, { empty: true }));
  }

  showCamera(query.camera ?? cameraNames[0], query.region);
  const explanation = h(".row",
    h("p.muted.hint", "Find the events in which something passed through a region, or was left or taken there."),
    cameraNames.length > 1 && menu({ "aria-label": "Camera to search" }, cameraNames.map((name) => [name, name]), camera, showCamera));
  if (!(await showDialog("Search by place", [explanation, board, problem], search, "wide"))) return;
  const sameCamera = camera === query.camera || cameraNames.length === 1;
  navigate(filters.url({ ...(!sameCamera && { zone: null, line: null, direction: null }), camera, region: draft.points.join() }));
}
