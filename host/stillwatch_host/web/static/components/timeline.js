// One day's events by the hour. Choosing a day or an hour narrows the list to it.

import { coalesced, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, day, hour, hourAndMinute, midnight } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { on } from "../lib/live.js";
import { navigate } from "../lib/router.js";
import { changed, filterFromQuery } from "./filters.js";

const HOUR_MS = 3_600_000;
const BARS_PER_HOUR = 4;

export async function timeline(query, signal) {
  const start = midnight(Date.parse(query.since) || Date.now());
  const end = midnight(start, 1);
  const wholeDay = (date) => changed(query, { since: midnight(date), until: midnight(date, 1) });
  const total = h("span.muted");
  const hours = Array.from({ length: Math.ceil((+end - +start) / HOUR_MS) }, (_, index) => {
    const since = new Date(+start + index * HOUR_MS);
    const until = new Date(+since + HOUR_MS);
    const chosen = +since === Date.parse(query.since) && +until === Date.parse(query.until);
    const bars = Array.from({ length: BARS_PER_HOUR }, () => h("i"));
    const href = chosen ? wholeDay(start) : changed(query, { since, until });
    const link = h("a.hour", { id: `hour-${index}`, href, "aria-current": chosen ? "time" : null }, bars, h("span", hour(since)));
    return { since, bars, link };
  });

  async function refresh() {
    const span = { since: start, until: new Date(+start + hours.length * HOUR_MS), bins: hours.length * BARS_PER_HOUR };
    const counts = await get("/activity/timeline", { ...filterFromQuery(query), ...span }, signal);
    const maxCount = Math.max(...counts, 2);
    total.textContent = count(sum(counts), "event");
    hours.forEach(({ since, bars, link }, index) => {
      const own = counts.slice(index * BARS_PER_HOUR, (index + 1) * BARS_PER_HOUR);
      for (const [bin, bar] of bars.entries()) bar.style.setProperty("--height", Math.sqrt(own[bin] / maxCount));
      link.title = link.ariaLabel = `${hourAndMinute(since)}: ${count(sum(own), "event")}`;
      link.tabIndex = sum(own) ? 0 : -1;
      link.classList.toggle("future", +since > Date.now());
    });
  }

  const refreshSoon = coalesced(refresh, 2000);
  on("event", refreshSoon, signal);
  on("connected", refreshSoon, signal);
  await refresh();

  const date = new Date(+start - start.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const pick = ({ target }) => target.value >= "1970" && navigate(wholeDay(`${target.value}T12:00`));
  const step = (days, symbol, label) => h("a.button.square", {
    id: `day-${symbol}`, href: wholeDay(midnight(start, days)), "aria-label": label, "aria-disabled": days > 0 && +end > Date.now(),
  }, icon(symbol));
  return h("section.timeline.card.padded.stack", { "aria-label": "Timeline" },
    h(".row",
      h("h2", day(start)), total,
      h(".row.push",
        (query.since || query.until) && h("a.button", { href: changed(query, { since: null, until: null }) }, icon("cross"), "Any time"),
        step(-1, "left", "Previous day"),
        h("input", { id: "day", type: "date", value: date, "aria-label": "Day", onchange: pick }),
        step(1, "right", "Next day"))),
    h(".hours", hours.map(({ link }) => link)));
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
