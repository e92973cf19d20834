// An event's logged masks and tracks, looked up by time.

import { decoded } from "./stage.js";

const MAX_MASK_GAP = 1; // seconds between masks, beyond which none is held over
const MASKS_AHEAD = 8;
const MAX_BOX_AGE = 0.5; // seconds
const MAX_BOX_LAG = 0.15; // seconds behind the newest box, after which the object has left or merged with another
const TRAIL_STEP = 0.2; // seconds between the points of a trail

/** Binary search for the index of the last item at or before `time`. The items are sorted by offset. */
function indexAt(items, time) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].offset <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export class DetectionLog {
  #masks;
  #maskReach;
  #tracks;
  #images = new Map(); // by index; null while it is being decoded
  #onDecoded;

  constructor(masks, tracks, onDecoded) {
    this.#onDecoded = onDecoded;
    this.#masks = masks;
    const gaps = masks.slice(1).map(({ offset }, index) => offset - masks[index].offset).sort((one, other) => one - other);
    this.#maskReach = 0.75 * Math.min(gaps[gaps.length >> 1] ?? Infinity, MAX_MASK_GAP); // a little over half-way to the next
    this.#tracks = tracks.filter((track) => track.moving).map(({ sightings }) => ({ sightings, trail: downsample(sightings) }));
  }

  /**
   * The decoded mask nearest this time, and each object's box then and now: masks come a few times a second, and boxes
   * with every frame. A mask that is not ready is left out, rather than drawn late.
   */
  maskAt(time) {
    const distance = (index) => Math.abs((this.#masks[index]?.offset ?? Infinity) - time);
    const before = indexAt(this.#masks, time);
    const nearest = distance(before + 1) < distance(before) ? before + 1 : before;
    this.#decodeFrom(Math.max(nearest, 0));
    if (distance(nearest) > this.#maskReach) return {};
    const then = new Map(this.objectsAt(this.#masks[nearest].offset).map(({ index, box }) => [index, box]));
    const moves = this.objectsAt(time).filter(({ index }) => then.has(index)).map(({ index, box }) => [then.get(index), box]);
    return { mask: this.#images.get(nearest), moves };
  }

  #decodeFrom(first) {
    const end = Math.min(first + MASKS_AHEAD, this.#masks.length);
    for (const index of this.#images.keys()) if (index < first || index >= end) this.#images.delete(index);
    for (let index = first; index < end; index++) {
      if (this.#images.has(index)) continue;
      this.#images.set(index, null);
      decoded(this.#masks[index].url).then((image) => {
        this.#images.set(index, image);
        this.#onDecoded();
      });
    }
  }

  /** The box of each object in view, and the path of the box's bottom centre. */
  objectsAt(time) {
    const seen = this.#tracks.map(({ sightings }) => sightings[indexAt(sightings, time + 0.01)]);
    const frame = Math.max(...seen.map((sighting) => sighting?.offset ?? -Infinity));
    return this.#tracks.flatMap(({ trail }, index) => {
      const now = seen[index];
      if (!now || time - now.offset > MAX_BOX_AGE || frame - now.offset > MAX_BOX_LAG) return [];
      return { index, box: now.box, path: [...trail.filter(({ offset }) => offset < now.offset), now].map(({ box }) => bottomCentre(box)) };
    });
  }
}

const bottomCentre = ([left, , right, bottom]) => [(left + right) / 2, bottom];

function downsample(sightings) {
  const step = (sighting) => Math.floor(sighting?.offset / TRAIL_STEP);
  return sightings.filter((sighting, index) => step(sighting) !== step(sightings[index - 1]));
}
