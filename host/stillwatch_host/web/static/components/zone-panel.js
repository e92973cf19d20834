// The controls beside the zone editor: starting and finishing a zone, and each zone's name and kind.

import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { toast } from "./messages.js";

const MAX_ZONES = 32;

export class ZonePanel {
  toolbar = h(".zone-tools.row.padded");
  list = h(".stack.zone-list");
  #editor;
  #drawn = {};

  constructor(editor) {
    this.#editor = editor;
  }

  /** Rebuilds only what has changed, so that a control keeps the focus while it is in use. */
  draw() {
    const { zones, draft, selected } = this.#editor;
    const mode = `${draft?.kind} ${draft?.points.length >= 3} ${Boolean(selected)} ${zones.length}`;
    if (mode !== this.#drawn.mode) fill(this.toolbar, draft ? this.#drawingTools(draft) : this.#idleTools());
    if (zones !== this.#drawn.zones || zones.length !== this.#drawn.count) {
      fill(this.list, zones.length ? zones.map((zone) => this.#row(zone)) : h("p.muted.small", "None, so the whole view is watched."));
    }
    for (const [index, zone] of zones.entries()) this.list.children[index].classList.toggle("selected", zone === selected);
    this.#drawn = { mode, zones, count: zones.length };
  }

  #idleTools() {
    const { zones, selected } = this.#editor;
    const add = (kind, label) => h(`button.add-zone.${kind}`, {
      disabled: zones.length >= MAX_ZONES,
      onclick: () => {
        this.#editor.begin(kind);
        this.toolbar.querySelector("button").focus({ preventScroll: true });
      },
    }, icon("plus"), label);
    const hint = selected
      ? "Drag the zone, a corner or the middle of a side. Arrows move a corner; Delete removes it."
      : "With a watch zone, only motion inside one counts. Motion in an ignore zone never does.";
    return [add("watch", "Watch zone"), add("ignore", "Ignore zone"), h("span.muted.small.hint", hint)];
  }

  #drawingTools(draft) {
    return [
      h("button.primary", { onclick: () => this.#editor.finish() }, draft.points.length >= 3 ? "Finish" : "Use a rectangle"),
      h("button", { onclick: () => this.#editor.cancel() }, "Cancel"),
      h("span.muted.small.hint", `Click or tap the corners of the area to ${draft.kind}.`),
    ];
  }

  #row(zone) {
    const editor = this.#editor;
    const rename = ({ target }) => {
      const name = slugify(target.value);
      if (editor.zones.some((other) => other !== zone && other.name === name)) toast("Another zone has that name.", "bad");
      else if (name) zone.name = name;
      target.value = zone.name;
      editor.select(zone);
    };
    const changeKind = ({ target }) => {
      zone.kind = target.value;
      editor.select(zone);
    };
    return h(".zone-row", { onfocusin: () => zone === editor.selected || editor.select(zone) },
      h("input", { value: zone.name, maxlength: 40, "aria-label": "Zone name", autocapitalize: "none", onchange: rename }),
      h("select", { "aria-label": "Zone kind", onchange: changeKind },
        [["watch", "Watch"], ["ignore", "Ignore"]].map(([value, label]) => h("option", { value, selected: value === zone.kind }, label))),
      h("button.quiet.square", { "aria-label": "Remove zone", onclick: () => editor.remove(zone) }, icon("bin")));
  }
}

/** A zone's name becomes part of a topic, so "Allée Nord" has to be "allee-nord". */
const slugify = (typed) =>
  typed.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[^a-z0-9_]+/g, "-").replace(/^[-_]+|-+$/g, "");
