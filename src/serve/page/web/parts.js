// Small pieces that several views share.

import { el } from "./dom.js";
import { currentRoute, href, hrefWith } from "./route.js";
import { figure, isLowerBound } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @typedef {{ label: string, tone: Tone, meaning?: string }} Badge */

/** @type {Record<Health, Badge>} */
export const HEALTHS = {
  stopped: { label: "Stopped", tone: "bad", meaning: "Has lag, but no members and no commits" },
  stalled: { label: "Stalled", tone: "bad", meaning: "It runs, but a partition's commit is stuck" },
  rewound: { label: "Rewound", tone: "doubt", meaning: "A commit moved backwards" },
  rebalancing: { label: "Rebalancing", tone: "doubt", meaning: "In a rebalance, or has had many" },
  falling_behind: { label: "Falling behind", tone: "doubt", meaning: "Lag keeps growing" },
  unknown: {
    label: "Unknown",
    tone: "quiet",
    meaning: "No commit has been seen yet, one is late, or part could not be read",
  },
  catching_up: { label: "Catching up", tone: "info", meaning: "Lag keeps shrinking" },
  ok: { label: "OK", tone: "good", meaning: "Caught up, or keeping up" },
};

/** @param {Badge} what */
export function badge({ label, tone, meaning }) {
  return el(`span.badge.${tone}`, { title: meaning }, label);
}

/** @param {Health | null} health */
export function healthBadge(health) {
  return health && badge(HEALTHS[health]);
}

/**
 * A number, which shows if it is unknown or only a bound.
 * @param {Amount | number | null} value
 */
export function amount(value) {
  if (value === null) return el("span.none", {}, "–");
  if (value === "unknown") return el("span.unknown", {}, value);
  if (isLowerBound(String(value))) {
    return el("span.bound", { title: "At least this much: part is unknown" }, figure(value));
  }
  return el("span", {}, figure(value));
}

/** @param {string} name Kafka allows a group to have an empty one */
export function nameOf(name) {
  return name === "" ? el("em", {}, "(empty name)") : el("bdi.name", {}, name);
}

/**
 * @param {"group" | "topic"} view
 * @param {string} name
 */
export function linkTo(view, name) {
  return el("a", { href: href(view, { name }) }, nameOf(name));
}

/** @param {Figures} figures */
export function noteOf({ note }) {
  if (!note) return null;
  const { text, verbatim, tone } = note;
  const shown = verbatim ? text.split(verbatim).map(figure).join(verbatim) : figure(text);
  return el(`span.note.${tone}`, {}, shown);
}

/**
 * @param {"groups" | "topics"} section
 * @param {string} name
 * @param {Child} status
 * @param {(string | false | null)[]} facts
 */
export function heading(section, name, status, facts) {
  return el(
    "div.heading",
    {},
    el("a.back", { href: href(section) }, `All ${section}`),
    el("div.title", {}, el("h1", {}, nameOf(name)), status),
    el("p.facts", {}, facts.filter(Boolean).join(" · ")),
  );
}

/** @param {Record<string, Amount | number | null>} values by label */
export function tiles(values) {
  const each = Object.entries(values).map(([label, value]) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, amount(value))),
  );
  return el("dl.tiles", {}, each);
}

/**
 * @param {string} current
 * @param {[string, string, Amount | number | null][]} all each one's name, label and size
 */
export function tabs(current, all) {
  const links = all.map(([tab, label, size]) =>
    el(
      "a",
      {
        href: hrefWith({ tab, sort: null, search: null }),
        "aria-current": tab === current && "true",
      },
      label,
      size !== null && el("span.count", {}, figure(size)),
    ),
  );
  return el("nav.tabs", { "aria-label": "Tables" }, links);
}

/**
 * Counts that also filter the list below them. The one that is chosen stays, even with nothing in it.
 * @template {string} Kind
 * @param {string} param
 * @param {[Kind, Amount | number][]} counts
 * @param {Record<Kind, Badge>} kinds
 * @param {Amount | number} total
 * @param {Listing<unknown>} listing
 */
export function filters(param, counts, kinds, total, listing) {
  const chosen = currentRoute().params.get(param);
  /** @type {(kind: string) => Badge} */
  const badgeOf = (kind) =>
    Object.hasOwn(kinds, kind) ? kinds[/** @type {Kind} */ (kind)] : { label: kind, tone: "quiet" };
  /** @type {(kind: string | null, what: Badge, count: Amount | number) => Child} */
  const filter = (kind, { label, tone, meaning }, count) =>
    el(
      `a.${tone}`,
      {
        href: hrefWith({ [param]: kind }),
        title: meaning,
        "aria-current": kind === chosen && "true",
      },
      el("strong", {}, amount(count)),
      el("span", {}, label),
    );
  /** @type {Map<string, Amount | number>} */
  const shown = new Map(counts.filter(([, count]) => count !== 0));
  if (chosen !== null && !shown.has(chosen)) shown.set(chosen, countOf(listing));
  return [
    el(
      "nav.filters",
      { "aria-label": `Filter by ${param}` },
      filter(null, { label: "All", tone: "quiet" }, total),
      [...shown].map(([kind, count]) => filter(kind, badgeOf(kind), count)),
    ),
    chosen !== null &&
      el(
        "p.filtered",
        {},
        `Filtered by ${param}: `,
        badge(badgeOf(chosen)),
        el("a", { href: hrefWith({ [param]: null }) }, "Show all"),
      ),
  ];
}

/** @param {Listing<unknown>} listing */
export function countOf({ matching, may_be_short }) {
  return `${may_be_short ? ">=" : ""}${matching}`;
}

/** @param {Child} text */
export function emptyState(text) {
  return el("p.empty", {}, text);
}
