// The keyboard, the theme and the manual.

import { byId, el, patch, withStorage } from "./dom.js";
import { SECTIONS } from "./frame.js";
import { badge, HEALTHS } from "./parts.js";
import { href } from "./route.js";

const THEME_KEY = "lagprobe-theme";

function switchTheme() {
  const { dataset } = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (dataset.theme ?? usual) === "dark" ? "light" : "dark";
  // Switching back means following the system again.
  if (theme === usual) delete dataset.theme;
  else dataset.theme = theme;
  withStorage(() => localStorage.setItem(THEME_KEY, dataset.theme ?? ""));
}

/**
 * Puts the focus on the row's own link, or else on the row.
 * @param {Element | undefined} row
 */
function choose(row) {
  const target = row?.querySelector("td:first-child a") ?? row;
  if (!(target instanceof HTMLElement)) return null;
  target.focus();
  return target;
}

/** @param {number} step */
function focusRow(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  choose(rows[Math.max(0, Math.min(rows.length - 1, at + step))]);
}

/** The findings above a search are not among its results. */
function chooseFirstResult() {
  return choose(document.querySelector(".toolbar ~ * [data-row]") ?? undefined);
}

function openFirstResult() {
  const chosen = chooseFirstResult();
  if (chosen?.parentElement instanceof HTMLDetailsElement) chosen.parentElement.open = true;
  else chosen?.click();
}

/** @param {HTMLInputElement} search */
function leaveSearch(search) {
  byId("view").focus({ preventScroll: true });
  if (search.value === "") return;
  search.value = "";
  search.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {string} selector */
function press(selector) {
  return () => /** @type {HTMLElement | null} */ (document.querySelector(selector))?.click();
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  "/": () => document.getElementById("search")?.focus(),
  j: () => focusRow(1),
  k: () => focusRow(-1),
  "[": press("[rel=prev]"),
  "]": press("[rel=next]"),
  p: press("#pause"),
  t: press("#theme"),
  "?": press("#help"),
  ...Object.fromEntries(SECTIONS.map((view, n) => [n + 1, () => location.assign(href(view))])),
};

/** @typedef {(action: () => void) => void} AfterSearch runs it once the results of what was typed are on show */

/**
 * @param {KeyboardEvent} event
 * @param {AfterSearch} afterSearch
 */
function actionOf({ key, target }, afterSearch) {
  if (!(target instanceof HTMLInputElement)) return SHORTCUTS[key];
  return {
    Enter: () => afterSearch(openFirstResult),
    ArrowDown: () => afterSearch(chooseFirstResult),
    Escape: () => leaveSearch(target),
  }[key];
}

/**
 * @param {KeyboardEvent} event
 * @param {AfterSearch} afterSearch
 */
function onKey(event, afterSearch) {
  // Many keyboards need AltGr, which reports as Ctrl and Alt, for a bracket.
  const isChord = event.metaKey || event.ctrlKey !== event.altKey;
  if (isChord || event.isComposing || document.querySelector("dialog[open]")) return;
  const action = actionOf(event, afterSearch);
  if (!action) return;
  event.preventDefault();
  action();
}

/** @param {AfterSearch} afterSearch */
export function listenToControls(afterSearch) {
  withStorage(() => {
    const theme = localStorage.getItem(THEME_KEY);
    if (theme) document.documentElement.dataset.theme = theme;
  });
  const terms = Object.values(HEALTHS).map((health) => [
    el("dt", {}, badge(health)),
    el("dd", {}, health.meaning),
  ]);
  patch(byId("healths"), terms);
  const manual = /** @type {HTMLDialogElement} */ (byId("manual"));
  byId("help").addEventListener("click", () => manual.showModal());
  byId("theme").addEventListener("click", switchTheme);
  addEventListener("keydown", (event) => onKey(event, afterSearch));
}
