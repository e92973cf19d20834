// Recording status, storage use, and the records that were lost, refused or deleted.

import { get } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { ago, bytes, count, duration, moment, sentence } from "../lib/format.js";
import { cameraNames, cameras, follow, host, on } from "../lib/store.js";
import { isLive, statePill } from "../components/camera-state.js";
import { definitionList, section, table } from "../components/layout.js";
import { note } from "../components/messages.js";

const REFRESH_MS = 3000;
const LANES = { events: "Events and masks", snapshots: "Snapshots", clips: "Pieces of clips" };
const REASONS = { user: "Deleted by hand", age: "Past their age", size: "Over the size limit", disk: "Disk nearly full" };

export async function healthView({ signal }) {
  const body = h(".stack.roomy");
  let health;
  async function load() {
    health = await get("/health", {}, signal);
    update(body, sections(health));
  }
  const refresh = await follow(load, signal, { pause: REFRESH_MS });
  on("state", () => {
    update(body, sections(health));
    if (host.connected) refresh();
  }, signal);
  return [h(".heading", h("h1", "Health")), body];
}

const tableOr = (titles, rows, ifNone) => (rows.length ? table(titles, rows) : ifNone);

function cameraRow(camera) {
  const { name, status, last_seen, lacking } = camera;
  const live = isLive(camera);
  const former = live && cameras.get(status?.formerly);
  const notes = [
    !live && last_seen && `Last heard ${ago(last_seen)}.`,
    lacking ? `${count(lacking, "record")} still to fetch.` : live && "Up to date.",
    status?.refused > 0 && `Refused ${count(status.refused, "command")}.`,
    ...(live ? status?.troubles.map(sentence) ?? [] : []),
  ];
  return [
    h("a", { href: `cameras/${name}` }, name),
    statePill(camera),
    [notes.filter(Boolean).join(" "), former && !former.online && [" To keep its history with it, run ", h("code", `stillwatch rename ${former.name} ${name}`), "."]],
  ];
}

function brokerState(connected) {
  if (!host.connected) return note("bad", "The host does not answer, so it may not be recording. The cameras keep their records meanwhile.");
  return connected ? note("good", "Connected to the broker.") : note("bad", "Not connected to the broker. The cameras keep their records meanwhile.");
}

function sections({ broker_connected, storage, losses, refusals, deletions }) {
  const cameraRows = cameraNames().map((name) => cameraRow(cameras.get(name)));
  return h(".halves",
    h(".stack.roomy",
      section("Recording",
        brokerState(broker_connected),
        tableOr(["Camera", "State", "Notes"], cameraRows, h("p.muted", "No camera has connected yet."))),
      section("Lost records",
        losses.length > 0 && h("p.muted", "The camera no longer had these when the recorder asked: its journal was full, damaged or deleted."),
        tableOr(["Found", "Camera", "What", "Records"],
          losses.map((loss) => [moment(loss.time), loss.camera, LANES[loss.lane], loss.records.toLocaleString()]),
          h("p.muted", "Nothing has been lost."))),
      section("Refused messages",
        tableOr(["Last", "Camera", "Why", "Messages"],
          refusals.map((refusal) => [moment(refusal.time), refusal.camera || "unknown", sentence(refusal.latest), refusal.messages.toLocaleString()]),
          h("p.muted", "None since the recorder started.")))),
    h(".stack.roomy",
      section("Storage", storage ? storageUse(storage) : note("bad", "The recordings cannot be read.")),
      section("Deletions",
        tableOr(["Last", "Why", "Events", "Clips only", "Freed"],
          deletions.map((each) => [moment(each.time), REASONS[each.reason], each.events.toLocaleString(), each.clips.toLocaleString(), bytes(each.bytes)]),
          h("p.muted", "Nothing has been deleted.")))));
}

function storageUse({ used, free, keep_size, keep_age, cameras: shares }) {
  const room = Math.min(keep_size ?? Infinity, used + free);
  return [
    definitionList({
      Recorded: bytes(used),
      "Size limit": keep_size ? bytes(keep_size) : "none",
      "Kept for": keep_age ? duration(keep_age) : "ever",
      "Disk free": bytes(free),
    }, "large"),
    h(".meter", { role: "img", "aria-label": `${bytes(used)} of ${bytes(room)}` }, h("i", { style: { "--share": used / room } })),
    shares.length > 0 && h(".unbroken", table(["Camera", "Events for", "Clips for", "Size"], shares.map((share) =>
      [share.camera, reach(share.oldest_event), reach(share.oldest_clip), bytes(share.bytes)]))),
    h("p.muted.small", "When space is short, the camera that uses most gives up its oldest clips first. Starred events are never deleted."),
  ];
}

/** How far back from now a camera's recordings go. */
function reach(oldest) {
  if (!oldest) return "none";
  const days = (Date.now() - Date.parse(oldest)) / 86_400_000;
  return days >= 1 ? count(+days.toFixed(days < 10 ? 1 : 0), "day") : days >= 1 / 24 ? `${Math.floor(days * 24)} h` : "< 1 h";
}
