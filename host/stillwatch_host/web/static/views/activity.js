// Where and when one camera's events happen.

import { buildUrl, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { hour, hourAndMinute, midnight, shortDate } from "../lib/format.js";
import { cameras } from "../lib/live.js";
import { barChart, weekChart } from "../components/charts.js";
import { choice, markChoice, named, zoneChoice } from "../components/filters.js";
import { heatMap } from "../components/heat-map.js";
import { definitionList } from "../components/messages.js";
import { welcome } from "../components/welcome.js";

const HOUR_MS = 3_600_000;
const PERIODS = [["7", "Last 7 days"], ["1", "Today"], ["30", "Last 30 days"], ["90", "Last 90 days"]];

export async function activityView({ query: given, signal }) {
  if (!cameras.size) return welcome(signal);
  const names = named(cameras.keys());
  const query = { camera: names[0][0], ...given };
  const days = Number((PERIODS.find(([value]) => value === query.days) ?? PERIODS[0])[0]);
  const since = midnight(Date.now(), 1 - days);
  const bins = Math.ceil((+midnight(Date.now(), 1) - +since) / HOUR_MS);
  const kept = { camera: query.camera, zone: query.zone, mark: query.mark, kind: "motion" };
  const filter = { ...kept, since, until: new Date(+since + bins * HOUR_MS) };
  const [where, counts] = await Promise.all([heatMap(filter, signal), get("/activity/timeline", { ...filter, bins }, signal)]);

  const hours = counts.map((count, index) => ({ start: new Date(+since + index * HOUR_MS), count }));
  const bar = (label, from, until) => ({
    label,
    count: total(hours.filter(({ start }) => start >= from && start < until)),
    href: buildUrl("/events", { ...kept, since: from, until }),
  });
  const bars = days === 1
    ? hours.map(({ start }) => bar(hour(start), start, new Date(+start + HOUR_MS)))
    : Array.from({ length: days }, (_, index) => bar(shortDate(midnight(since, index)), midnight(since, index), midnight(since, index + 1)));

  return [
    h(".heading", h("h1", "Activity"),
      h(".row.push.actions", choice(query, "camera", "Camera", names), choice(query, "days", "Period", PERIODS), zoneChoice(query), markChoice(query))),
    h(".halves", where,
      h(".stack.roomy",
        h("section.card.padded.stack", h("h2", "When"), summary(hours, days), barChart(bars)),
        days > 1 && h("section.card.padded.stack", h("h2", "Through the week"), weekChart(hours)))),
  ];
}

const total = (hours) => hours.reduce((sum, { count }) => sum + count, 0);

function summary(hours, days) {
  const byHour = Array.from({ length: 24 }, (_, index) => hours.filter(({ start }) => start.getHours() === index));
  const busiest = byHour.reduce((best, each) => (total(each) > total(best) ? each : best));
  return definitionList({
    Events: total(hours).toLocaleString(),
    "A day": days > 1 && (total(hours) / days).toLocaleString(undefined, { maximumFractionDigits: 1 }),
    "Busiest hour": total(busiest) > 0 && hourAndMinute(busiest[0].start),
  }, "large");
}
