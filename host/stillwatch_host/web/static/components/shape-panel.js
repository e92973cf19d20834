// The controls around the shape editor: starting and finishing a zone or a line, and the fields of each.

import { h, menu, reconcileChildren, update } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { freeName, slugify } from "../lib/names.js";
import { toast } from "./messages.js";
import { SETTINGS, stepsOf } from "./sliders.js";
import { kindOf, titleOf } from "./stage.js";

const MAX_SHAPES = { zones: 32, lines: 16 };
const LOITER_TIMES = [5, 10, 15, 20, 30, 45, 60, 120, 300, 600];

/** The buttons under the picture. `idleTools` draws those for when nothing is being drawn. */
export function shapeToolbar(editor, draft, idleTools, { cancellable = true } = {}) {
  const toolbar = h(".zone-tools.row");
  draft.listen(() => update(toolbar, draft.unfinished ? drawingTools(editor, draft.unfinished, cancellable) : idleTools()));
  return toolbar;
}

const hint = (words) => h("span.muted.small.hint", words);

function drawingTools(editor, { kind, points }, cancellable) {
  const finish = !kind ? "Use the middle" : points.length >= 3 ? "Finish" : "Use a rectangle";
  return [
    h("button.primary", { id: "finish-shape", type: "button", onclick: () => editor.finish() }, finish),
    h("button", { id: "undo-corner", type: "button", disabled: !points.length, onclick: () => editor.undoCorner() }, "Undo"),
    cancellable && h("button", { type: "button", onclick: () => editor.cancel() }, "Cancel"),
    hint(kind ? "Drag a rectangle, or click or tap each corner." : "Drag across the path, where feet and wheels will cross it."),
  ];
}

export function addingTools(editor, { values }) {
  const add = (kind, key, label) => key in values && h(`button.add-zone.${kind}`, {
    id: `add-${kind}`,
    disabled: values[key].length >= MAX_SHAPES[key],
    onclick() {
      editor.begin(kind);
      document.getElementById("finish-shape").focus({ preventScroll: true });
    },
  }, icon("plus"), label);
  const { selected, canRemoveCorner } = editor;
  return [
    add("watch", "zones", "Watch zone"),
    add("ignore", "zones", "Ignore zone"),
    add("line", "lines", "Line"),
    canRemoveCorner && h("button", { "data-once": true, onclick: () => editor.removeCorner() }, icon("cross"), "Remove corner"),
    !selected && hint("With a watch zone, only motion inside one counts. Motion in an ignore zone never does."),
    selected && hint(selected.kind ? "Drag its name to move it, or a corner or a side's middle to reshape it." : "Crossing the way that the arrow points is “in”."),
  ];
}

/** A row for each of the draft's zones or lines. A row is kept while its shape is, so that it keeps the focus. */
export function shapeList(editor, draft, key, ifNone) {
  const list = h(".stack.zone-list");
  const nothing = h("p.muted.small", ifNone);
  const rows = new WeakMap();
  draft.listen(() => {
    const shapes = draft.values[key];
    for (const shape of shapes) {
      if (!rows.has(shape)) rows.set(shape, shapeRow(editor, draft, shape));
      rows.get(shape).draw();
    }
    reconcileChildren(list, shapes.length ? shapes.map((shape) => rows.get(shape).element) : [nothing]);
  });
  return list;
}

function shapeRow(editor, draft, shape) {
  const noun = shape.kind ? "Zone" : "Line";
  const modern = "lines" in draft.saved; // a camera that has no lines has no titles or loitering either
  const edit = (fields) => draft.edit(() => Object.assign(shape, fields));

  function rename() {
    const typed = name.value.trim();
    const others = editor.listOf(shape).filter((other) => other !== shape);
    const slug = freeName(slugify(typed) || shape.name, others);
    if (others.some((other) => titleOf(other) === typed)) toast(`Another ${noun.toLowerCase()} has that name.`, "bad");
    else if (typed) edit({ name: slug, ...(modern && { title: typed === slug ? null : typed }) });
    name.value = titleOf(shape);
  }

  function option(label, field, round, format, otherwise) {
    const options = [[null, otherwise], ...stepsOf(round, shape[field]).map((value) => [value, format(value)])];
    const attributes = { id: `${field}-${shape.name}` };
    return h("label.option", h("span.muted.small", label), menu(attributes, options, shape[field] ?? null, (value) => edit({ [field]: value })));
  }

  const changeKind = (kind) => edit({ kind, ...(kind === "ignore" && modern && { loiter_time: null }) });
  const name = h("input", { maxlength: 60, "aria-label": `${noun} name`, autocapitalize: "none", onchange: rename });
  const options = h(".zone-options");
  const element = h(`.zone-row.${kindOf(shape)}`, { onfocusin: () => shape === editor.selected || editor.select(shape) },
    name,
    shape.kind
      ? menu({ "aria-label": "Zone kind" }, [["watch", "Watch"], ["ignore", "Ignore"]], shape.kind, changeKind)
      : h("button", { onclick: () => edit({ points: shape.points.toReversed() }) }, icon("swap"), "Swap in and out"),
    h("button.quiet.square", { "aria-label": `Remove ${noun.toLowerCase()}`, "data-once": true, onclick: () => editor.remove(shape) }, icon("bin")),
    options);

  function draw() {
    if (document.activeElement !== name) name.value = titleOf(shape);
    element.classList.toggle("selected", shape === editor.selected);
    update(options,
      shape.kind === "watch" && option("Least size", "least_size", SETTINGS.least_size.values, SETTINGS.least_size.format, "As elsewhere"),
      shape.kind === "watch" && modern && option("Loitering after", "loiter_time", LOITER_TIMES, duration, "Never"),
      shape.title && h("p.muted.small", "In topics: ", h("code", shape.name)));
  }
  return { element, draw };
}
