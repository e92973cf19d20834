// An event's logged masks and tracks, looked up by time.

const MAX_MASK_AGE = 0.6; // seconds; masks come a few times a second, so an older one is stale
const MAX_BOX_AGE = 0.5; // seconds
const MAX_BOX_LAG = 0.15; // seconds behind the newest box, after which the object has left or merged with another
const TRAIL_STEP = 0.2; // seconds between the points of a trail

/** Binary search for the last item at or before `time`. The items are sorted by offset. */
function latest(items, time) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].offset <= time) low = middle + 1;
    else high = middle;
  }
  return items[low - 1];
}

export class DetectionLog {
  #masks;
  #tracks;

  constructor(masks, tracks) {
    this.#masks = masks;
    this.#tracks = tracks.filter((track) => track.moving).map(({ sightings }) => ({ sightings, trail: downsample(sightings) }));
  }

  maskAt(time) {
    const mask = latest(this.#masks, time + 0.1); // the nearest, rather than one that is always behind
    return mask && time - mask.offset < MAX_MASK_AGE ? mask.url : null;
  }

  /** The box of each object in view, and the path of the box's bottom centre. */
  objectsAt(time) {
    const seen = this.#tracks.map(({ sightings }) => latest(sightings, time + 0.01));
    const frame = Math.max(...seen.map((sighting) => sighting?.offset ?? -Infinity));
    return this.#tracks.flatMap(({ trail }, index) => {
      const now = seen[index];
      if (!now || time - now.offset > MAX_BOX_AGE || frame - now.offset > MAX_BOX_LAG) return [];
      return { box: now.box, path: [...trail.filter(({ offset }) => offset < now.offset), now].map(({ box }) => bottomCentre(box)) };
    });
  }
}

const bottomCentre = ([left, , right, bottom]) => [(left + right) / 2, bottom];

function downsample(sightings) {
  const step = (sighting) => Math.floor(sighting?.offset / TRAIL_STEP);
  return sightings.filter((sighting, index) => step(sighting) !== step(sightings[index - 1]));
}
