// Where the reader was in each entry of the browser's history, so that Back and Forward lead there again.

import { withStorage } from "./dom.js";

const PLACES_KEY = "lagprobe-places";
const MOST_PLACES = 100;

/**
 * @typedef {object} Place
 * @property {number} scroll
 * @property {[string, number] | null} focus a selector, and which of its matches
 * @property {Record<string, boolean>} unfolded each finding, by its key
 */

/** @type {Map<string, Place>} by entry, the one that was left longest ago first */
let places = new Map();
/** @type {string | null} */
let shownEntry = null;

/** An entry gets its name when it is first shown. */
function currentEntry() {
  if (typeof history.state !== "string") history.replaceState(String(Math.random()), "");
  return /** @type {string} */ (history.state);
}

function findingCards() {
  return [...document.querySelectorAll("details")];
}

/**
 * Rows change places, so a link is known by where it leads.
 * @param {Element} element
 */
function selectorOf(element) {
  const link = element.getAttribute("href");
  const key = element.closest("details")?.dataset.key;
  const within = key ? `[data-key="${CSS.escape(key)}"] ` : "";
  if (element.id) return `#${element.id}`;
  if (link) return `${within}a[href="${CSS.escape(link)}"]`;
  return within + (element.matches(".plot") ? ".plot" : element.localName);
}

function notePlace() {
  if (shownEntry === null) return;
  const focused = document.activeElement ?? document.body;
  const selector = selectorOf(focused);
  const nth = [...document.querySelectorAll(selector)].indexOf(focused);
  places.delete(shownEntry);
  places.set(shownEntry, {
    scroll: scrollY,
    focus: focused === document.body ? null : [selector, nth],
    unfolded: Object.fromEntries(findingCards().map((card) => [card.dataset.key, card.open])),
  });
  places = new Map([...places].slice(-MOST_PLACES));
}

/** @param {Place} place */
function returnTo({ scroll, focus, unfolded }) {
  for (const card of findingCards()) card.open = unfolded[card.dataset.key ?? ""] ?? card.open;
  scrollTo(0, scroll);
  const matches = focus ? document.querySelectorAll(focus[0]) : [];
  const target = matches[focus?.[1] ?? 0] ?? matches[0];
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

/**
 * Runs `draw`, which puts the view of the present entry in the place of whatever is on show.
 * @param {() => void} draw
 */
export function keepingPlaces(draw) {
  const entry = currentEntry();
  if (entry === shownEntry) return draw();
  notePlace();
  draw();
  shownEntry = entry;
  const place = places.get(entry);
  if (place) returnTo(place);
}

/** The places also outlast a reload, and a visit to another page. */
export function listenToHistory() {
  // The browser would scroll before the view has arrived.
  history.scrollRestoration = "manual";
  withStorage(() => {
    places = new Map(JSON.parse(sessionStorage.getItem(PLACES_KEY) ?? "[]"));
  });
  addEventListener("pagehide", () => {
    notePlace();
    withStorage(() => sessionStorage.setItem(PLACES_KEY, JSON.stringify([...places])));
  });
}
