// Where and when events happen, for one camera or for all, and how often each line is crossed.

import { buildUrl, get } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { count, hour, hourAndMinute, hoursOf, isoDate, midnight, shortDate, sum } from "../lib/format.js";
import { redraw } from "../lib/router.js";
import { cameraNames, follow, onChange } from "../lib/store.js";
import { placeTitle } from "../components/camera-state.js";
import { barChart, weekChart } from "../components/charts.js";
import { Filters, filterFromQuery } from "../components/filters.js";
import { HeatMap } from "../components/heat-map.js";
import { definitionList, section, table } from "../components/layout.js";
import { welcome } from "../components/welcome.js";

const REFRESH_MS = 5000;
const USUAL_DAYS = 7;
const PERIODS = [[{}, "Last 7 days"], [{ days: "1" }, "Today"], [{ days: "30" }, "Last 30 days"], [{ days: "90" }, "Last 90 days"]];

export async function activityView({ query: { days: period, ...query }, signal }) {
  const days = ["1", "30", "90"].includes(period) ? Number(period) : USUAL_DAYS;
  const filters = await Filters.load({ ...query, days: days === USUAL_DAYS ? null : period }, signal);
  if (!filters.cameraNames.length) return welcome(signal);
  onChange(cameraNames, redraw, signal);
  const maps = (query.camera ? [query.camera] : filters.cameraNames).map((camera) => new HeatMap(camera, signal));
  const charts = h(".stack.roomy.charts");

  async function load() {
    const edges = hoursOf(midnight(Date.now(), 1 - days), days);
    const filter = { ...filterFromQuery(query), kind: "motion", since: edges[0], until: edges.at(-1) };
    const [counts, lines] = await Promise.all([
      get("/activity/timeline", { ...filter, bins: edges.length - 1 }, signal),
      get("/activity/crossings", filter, signal),
      ...maps.map((map) => map.load(filter, signal)),
    ]);
    const hours = counts.map((number, index) => ({ start: edges[index], end: edges[index + 1], count: number }));
    update(charts,
      section("When", summary(hours, days), barChart(bars(hours, days, filter), days === 1 ? "Hour" : "Day")),
      lines.length > 0 && section("Lines", lineCounts(lines, filter)),
      days > 1 && section("Through the week", weekChart(hours)));
  }

  const concerns = (event) => event.ending !== null && (!query.camera || event.camera === query.camera);
  const refresh = await follow(load, signal, { concerns, pause: REFRESH_MS });
  onChange(() => isoDate(Date.now()), refresh, signal);
  return [
    h(".heading", h("h1", "Activity")),
    filters.row(() => [filters.camera(), filters.choice("Period", PERIODS), filters.zone(), filters.label(), filters.mark()], signal),
    h(".halves", h(`.heat-maps${maps.length > 1 ? ".several" : ""}`, maps.map((map) => map.element)), charts),
  ];
}

const total = (hours) => sum(hours.map((each) => each.count));

function bars(hours, days, filter) {
  const bar = (label, since, until) => ({
    label,
    count: total(hours.filter(({ start }) => start >= since && start < until)),
    href: buildUrl("events", { ...filter, since, until }),
  });
  if (days === 1) return hours.map(({ start, end }) => bar(hour(start), start, end));
  return Array.from({ length: days }, (_, index) => midnight(filter.since, index)).map((start) => bar(shortDate(start), start, midnight(start, 1)));
}

function summary(hours, days) {
  const byHour = Array.from({ length: 24 }, (_, index) => hours.filter(({ start }) => start.getHours() === index));
  const busiest = byHour.reduce((best, each) => (total(each) > total(best) ? each : best));
  const facts = definitionList({
    Events: total(hours).toLocaleString(),
    "A day": days > 1 && (total(hours) / days).toLocaleString(undefined, { maximumFractionDigits: 1 }),
    "Busiest hour": total(busiest) > 0 && hourAndMinute(busiest[0].start),
  }, "large");
  const summed = days > 1 && total(busiest) > 0;
  return [facts, summed && h("p.muted.small", `That hour had ${count(total(busiest), "event")}, summed over all ${days} days.`)];
}

function lineCounts(lines, filter) {
  return table(["Line", "Camera", "In", "Out"], lines.map(({ camera, line, ...counts }) => [
    placeTitle(camera, "lines", line),
    camera,
    ...["in", "out"].map((direction) => h("a", { href: buildUrl("events", { ...filter, camera, line, direction }) }, counts[direction].toLocaleString())),
  ]));
}
