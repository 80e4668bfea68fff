// Lag over time. A round with no lag is a gap, and one with only a lower bound is dashed.

import { el, patch } from "./dom.js";
import { emptyState } from "./parts.js";
import { clock, figure, isLowerBound, magnitude, span } from "./words.js";

/** Everything is drawn in percent, and stretched to fit. */
const CANVAS = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" };
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10800, 21600, 86400];
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @typedef {{ time: number, lag: Amount, x: number, y: number }} Spot y is NaN if unknown */

/** @type {Spot[]} */
let chartSpots = [];
/** @type {number | null} the time of the round that is being read */
let cursorTime = null;

/** @param {Point[]} series */
function knownLags(series) {
  return series.map(([, lag]) => magnitude(lag)).filter(Number.isFinite);
}

/**
 * @param {Point[]} series
 * @param {number} bottom
 * @param {number} top
 * @returns {Spot[]}
 */
function plot(series, bottom, top) {
  const start = series[0]?.[0] ?? 0;
  const length = (series.at(-1)?.[0] ?? 0) - start || 1;
  return series.map(([time, lag]) => ({
    time,
    lag,
    x: (100 * (time - start)) / length,
    y: (100 * (top - magnitude(lag))) / (top - bottom),
  }));
}

/** @param {Spot[]} spots */
function shapes(spots) {
  const paths = { gap: "", area: "", line: "", partial: "" };
  spots.forEach((to, index) => {
    const before = spots[index - 1] ?? to;
    if (Number.isNaN(to.y)) {
      paths.gap += `M${before.x} 0H${(spots[index + 1] ?? to).x}V100H${before.x}z`;
      return;
    }
    const from = Number.isNaN(before.y) ? to : before;
    const kind = isLowerBound(from.lag) || isLowerBound(to.lag) ? "partial" : "line";
    const joins = paths[kind].endsWith(`L${from.x} ${from.y}`);
    paths[kind] += `${joins ? "" : `M${from.x} ${from.y}`}L${to.x} ${to.y}`;
    if (kind === "line") paths.area += `M${from.x} 100V${from.y}L${to.x} ${to.y}V100z`;
  });
  return Object.entries(paths).map(([kind, d]) => d !== "" && el(`path.${kind}`, { d }));
}

/**
 * @param {Point[]} series
 * @param {Tone} tone
 */
export function sparkline(series, tone) {
  const lags = knownLags(series);
  const top = Math.max(1, ...lags);
  // It shows the direction of a large lag, without magnifying its noise.
  const spots = plot(series, Math.min(0.9 * top, ...lags), top);
  return series.length > 1 && el(`svg.spark.${tone}`, CANVAS, shapes(spots));
}

/** @param {number} peak */
function lagTicks(peak) {
  const least = Math.max(1, peak / 4);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(peak / step)) + 1 }, (_, n) => n * step);
}

/**
 * @param {number} start
 * @param {number} end
 */
function timeTicks(start, end) {
  const fitting = TICK_SECONDS.find((seconds) => seconds * 5000 >= end - start);
  const step = fitting ? fitting * 1000 : (end - start) / 4;
  const ticks = [];
  // A label at the very end would stick out of the card.
  const last = end - 0.03 * (end - start);
  for (let time = Math.ceil(start / step) * step; time <= last; time += step) {
    const style = `left: ${(100 * (time - start)) / (end - start)}%`;
    ticks.push(el("span.time-tick", { style }, clock(time, step < 60_000 ? "medium" : "short")));
  }
  return ticks;
}

/** @param {Point[]} series */
export function chart(series) {
  const [start, end] = [series[0]?.[0] ?? 0, series.at(-1)?.[0] ?? 0];
  if (end <= start)
    return el("section.card", {}, emptyState("The chart starts with the next round."));
  const ticks = lagTicks(Math.max(0, ...knownLags(series)));
  const top = ticks.at(-1) ?? 1;
  chartSpots = plot(series, 0, top);
  const title = `Lag in the last ${span(end - start)}`;
  const legend = [
    series.some(([, lag]) => isLowerBound(lag)) && el("span.legend.partial", {}, "at least"),
    series.some(([, lag]) => lag === "unknown") && el("span.legend.gap", {}, "unknown"),
  ];
  const rules = ticks.map((lag) =>
    el("div.rule", { style: `bottom: ${(100 * lag) / top}%` }, el("span", {}, COMPACT.format(lag))),
  );
  return el(
    "section.card.chart",
    {},
    el("div.caption", {}, el("h2", {}, title), legend),
    el(
      "div.plot",
      { tabindex: 0, role: "group", "aria-label": `${title}. The arrow keys read each round.` },
      rules,
      el("svg", CANVAS, shapes(chartSpots)),
      el("div", { "aria-hidden": "true" }, timeTicks(start, end)),
      el("div", { id: "cursor", "aria-live": "polite" }, cursor()),
    ),
  );
}

function cursor() {
  const spot = chartSpots.find(({ time }) => time === cursorTime);
  if (!spot) return null;
  return el(
    `div.cursor.${spot.x > 50 ? "late" : ""}`,
    { style: `left: ${spot.x}%` },
    el("output", {}, el("strong", {}, figure(spot.lag)), " ", clock(spot.time, "long")),
    !Number.isNaN(spot.y) && el("i", { style: `top: ${spot.y}%` }),
  );
}

/** @param {Spot | undefined} spot */
function moveCursor(spot) {
  cursorTime = spot?.time ?? null;
  const holder = document.getElementById("cursor");
  if (holder) patch(holder, cursor());
}

/** @param {Event} event */
function plotOf({ target }) {
  return target instanceof Element ? target.closest(".plot") : null;
}

/** @param {PointerEvent} event */
function followPointer(event) {
  const box = plotOf(event)?.getBoundingClientRect();
  if (!box) return moveCursor(undefined);
  const x = (100 * (event.clientX - box.left)) / box.width;
  moveCursor(chartSpots.reduce((a, b) => (Math.abs(a.x - x) <= Math.abs(b.x - x) ? a : b)));
}

/** @param {KeyboardEvent} event */
function followKeys(event) {
  const last = chartSpots.length - 1;
  const at = chartSpots.findIndex(({ time }) => time === cursorTime);
  const to = { ArrowLeft: at < 0 ? last : at - 1, ArrowRight: at + 1, Home: 0, End: last }[
    event.key
  ];
  if (to === undefined || event.altKey || event.metaKey || !plotOf(event)) return;
  event.preventDefault();
  moveCursor(chartSpots[Math.max(0, Math.min(last, to))]);
}

export function listenToChart() {
  addEventListener("pointermove", followPointer);
  addEventListener("pointerdown", followPointer);
  addEventListener("keydown", followKeys);
}
