// What the detector logged of an event, looked up by time.

const MASK_LASTS = 0.6; // seconds; masks come a few times a second, and a missing one must not leave its elder up
const BOX_LASTS = 0.5;
const BOX_LAGS = 0.15; // behind the others; by then its object has left, or merged with another
const TRAIL_STEP = 0.2;

/** The last of these items, which are in order of time, that is not after `time`. */
function latest(items, time) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].offset <= time) low = middle + 1;
    else high = middle;
  }
  return items[low - 1];
}

export class Recording {
  #masks;
  #tracks;

  constructor(masks, tracks) {
    this.#masks = masks;
    this.#tracks = tracks.filter((track) => track.moving).map(({ sightings }) => ({ sightings, trail: thinned(sightings) }));
  }

  maskAt(time) {
    const mask = latest(this.#masks, time + 0.1); // the nearest, rather than one that is always behind
    return mask && time - mask.offset < MASK_LASTS ? mask.url : null;
  }

  /** The box of each object in view, and the path that its feet have taken. */
  objectsAt(time) {
    const seen = this.#tracks.map(({ sightings }) => latest(sightings, time + 0.01));
    const frame = Math.max(...seen.map((sighting) => sighting?.offset ?? -Infinity));
    return this.#tracks.flatMap(({ trail }, index) => {
      const now = seen[index];
      if (!now || time - now.offset > BOX_LASTS || frame - now.offset > BOX_LAGS) return [];
      return { box: now.box, path: [...trail.filter(({ offset }) => offset < now.offset), now].map(({ box }) => feet(box)) };
    });
  }
}

const feet = ([left, , right, bottom]) => [(left + right) / 2, bottom];

function thinned(sightings) {
  const step = (sighting) => Math.floor(sighting?.offset / TRAIL_STEP);
  return sightings.filter((sighting, index) => step(sighting) !== step(sightings[index - 1]));
}
