// Recording status, storage use, and the records that were lost, refused or deleted.

import { coalesced, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, bytes, count, duration, moment, sentence } from "../lib/format.js";
import { cameras, on } from "../lib/live.js";
import { statePill } from "../components/camera-state.js";
import { definitionList, note } from "../components/messages.js";

const REFRESH_MS = 3000;
const LANES = { events: "Events and masks", snapshots: "Snapshots", clips: "Pieces of clips" };
const REASONS = { user: "Deleted by hand", age: "Past their age", size: "Over the size limit", disk: "Disk nearly full" };

export async function healthView({ signal }) {
  const body = h(".stack.roomy");
  async function refresh() {
    const fresh = h("div", sections(await get("/health", {}, signal)));
    if (fresh.textContent !== body.textContent) fill(body, [...fresh.children]);
  }
  const refreshSoon = coalesced(refresh, REFRESH_MS);
  for (const kind of ["camera", "troubles"]) on(kind, refreshSoon, signal);
  await refresh();
  return [h(".heading", h("h1", "Health")), body];
}

const section = (title, ...content) => h("section.card.padded.stack", h("h2", title), content);

function table(titles, rows, ifNone) {
  if (!rows.length) return ifNone;
  return h(".scrolls", h("table",
    h("thead", h("tr", titles.map((title) => h("th", title)))),
    h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))))));
}

function sections({ broker_connected, storage, losses, refusals, deletions }) {
  const cameraRows = [...cameras.values()].map((camera) => [
    h("a", { href: `/cameras/${camera.name}` }, camera.name),
    statePill(camera),
    [
      !camera.online && camera.last_seen && `Last heard ${ago(camera.last_seen)}.`,
      camera.lacking ? `${count(camera.lacking, "record")} still to fetch.` : camera.online && "Up to date.",
      camera.status?.refused > 0 && `Refused ${count(camera.status.refused, "command")}.`,
      ...(camera.online ? camera.status?.troubles.map(sentence) ?? [] : []),
    ].filter(Boolean).join(" "),
  ]);
  return h(".halves",
    h(".stack.roomy",
      section("Recording",
        broker_connected ? note("good", "Connected to the broker.") : note("bad", "Not connected to the broker. The cameras keep their records meanwhile."),
        table(["Camera", "State", "Notes"], cameraRows, h("p.muted", "No camera has connected yet."))),
      section("Lost records",
        losses.length > 0 && h("p.muted", "The camera no longer had these when the recorder asked: its journal was full, damaged or deleted."),
        table(["Found", "Camera", "What", "Records"],
          losses.map((loss) => [moment(loss.time), loss.camera, LANES[loss.lane], loss.records.toLocaleString()]),
          h("p.muted", "Nothing has been lost."))),
      section("Refused messages",
        table(["Last", "Camera", "Why", "Messages"],
          refusals.map((refusal) => [moment(refusal.time), refusal.camera || "unknown", sentence(refusal.latest), refusal.messages.toLocaleString()]),
          h("p.muted", "None since the recorder started.")))),
    h(".stack.roomy",
      section("Storage", storage ? storageUse(storage) : note("bad", "The recordings cannot be read.")),
      section("Deletions",
        table(["Last", "Why", "Events", "Freed"],
          deletions.map((each) => [moment(each.time), REASONS[each.reason], each.events.toLocaleString(), bytes(each.bytes)]),
          h("p.muted", "Nothing has been deleted.")))));
}

function storageUse({ used, free, keep_size, keep_age }) {
  const room = Math.min(keep_size ?? Infinity, used + free);
  return [
    definitionList({
      Recorded: bytes(used),
      "Size limit": keep_size ? bytes(keep_size) : "none",
      "Kept for": keep_age ? duration(keep_age) : "ever",
      "Disk free": bytes(free),
    }, "large"),
    h(".meter", { role: "img", "aria-label": `${bytes(used)} of ${bytes(room)}` }, h("i", { style: { "--share": used / room } })),
    h("p.muted.small", "Past either limit the oldest events are deleted. Starred events never are."),
  ];
}
