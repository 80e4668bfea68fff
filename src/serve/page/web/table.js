// A page of a list. The server searches, sorts and cuts it; each control here is only a link.

import { el } from "./dom.js";
import { amount, countOf, emptyState, healthBadge } from "./parts.js";
import { currentRoute, hrefWith } from "./route.js";
import { figure } from "./words.js";

/** @import { Child } from "./dom.js" */
/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {string} [sort] as in the address: `-lag` starts with the largest
 * @property {string} [kind] its classes. On a phone `key` stands beside the name, and `minor` is left out
 */

/**
 * @template Row
 * @param {string} title
 * @param {string | undefined} sort
 * @param {(row: Row) => Amount | number | null} value
 * @param {string} kind
 * @returns {Column<Row>}
 */
export function numberColumn(title, sort, value, kind = "") {
  return { title, sort, kind: `number.${kind}`, cell: (row) => amount(value(row)) };
}

/** @type {Column<{ health: Health | null }>} */
export const HEALTH = {
  title: "Health",
  sort: "-health",
  kind: "health",
  cell: (row) => healthBadge(row.health),
};
/** @type {Column<Figures>} */
export const LAG = numberColumn("Lag", "-lag", (row) => row.lag, "key");
/** @type {Column<Figures>} */
export const AGE = numberColumn("Age", "-age", (row) => row.age);
/** @type {Column<Figures>[]} */
export const RATES = [
  numberColumn("Produced", "-produced", (row) => row.produced, "minor"),
  numberColumn("Consumed", "-consumed", (row) => row.consumed, "minor"),
];
/** @type {Column<Figures>} */
export const PARTITIONS = numberColumn("Partitions", "-partitions", (r) => r.partitions, "minor");

/**
 * @param {string} label
 * @param {Child} lead
 */
export function toolbar(label, lead) {
  const search = el("input", {
    id: "search",
    type: "search",
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  return el("div.toolbar", {}, lead, el("div.search", {}, search, el("kbd", {}, "/")));
}

/**
 * @template Row
 * @param {Listing<Row>} listing
 * @param {Column<Row>[]} columns
 * @param {string} none what to say if there are no rows, and no search is active
 */
export function table(listing, columns, none) {
  if (listing.rows.length === 0) return nothingListed(listing, none);
  /** @param {Row} row */
  const cells = (row) =>
    columns.map(({ title, kind = "", cell }) =>
      el(`td.${kind}`, { "data-label": title }, cell(row)),
    );
  const head = columns.map((column) => columnHead(listing, column));
  const body = listing.rows.map((row) => el("tr", { tabindex: -1, "data-row": "" }, cells(row)));
  const grid = el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body));
  return [el("div.scroller", {}, grid), pager(listing)];
}

/**
 * @param {Listing<unknown>} listing
 * @param {string} none
 */
export function nothingListed({ may_be_short }, none) {
  const { params } = currentRoute();
  const search = params.get("search");
  const filter = params.has("health") || params.has("severity") ? " and the filter" : "";
  return emptyState([
    search ? `Nothing here matches “${search}”${filter}.` : none,
    may_be_short && " There may be some that could not be read.",
  ]);
}

/**
 * @template Row
 * @param {Listing<Row>} listing
 * @param {Column<Row>} column
 */
function columnHead(listing, { title, sort, kind = "" }) {
  if (!sort) return el(`th.${kind}`, { scope: "col" }, el("span", {}, title));
  const key = sort.replace("-", "");
  const isSorted = key === listing.sort;
  const reversed = listing.descending ? key : `-${key}`;
  return el(
    `th.${kind}`,
    { scope: "col", "aria-sort": isSorted && (listing.descending ? "descending" : "ascending") },
    el("a", { href: hrefWith({ sort: isSorted ? reversed : sort }) }, title),
  );
}

/** @param {Listing<unknown>} listing */
export function pager(listing) {
  const { rows, matching, page, page_size } = listing;
  if (matching <= page_size) return null;
  const before = (page - 1) * page_size;
  const last = before + rows.length;
  /** @type {(label: string, rel: string, to: number | false) => Child} */
  const step = (label, rel, to) =>
    el("a.button", { rel, href: to && hrefWith({ page: to }) }, label);
  return el(
    "nav.pager",
    { "aria-label": "Pages" },
    el("span", {}, `${figure(before + 1)}–${figure(last)} of ${figure(countOf(listing))}`),
    step("Previous", "prev", page > 1 && page - 1),
    step("Next", "next", last < matching && page + 1),
  );
}
