// Findings: cause, evidence, and fixes to copy.

import { el } from "./dom.js";
import { badge, filters, linkTo } from "./parts.js";
import { currentRoute, href } from "./route.js";
import { nothingListed, pager, toolbar } from "./table.js";
import { counted, figure } from "./words.js";

/** @type {Record<Severity, import("./parts.js").Badge>} */
const SEVERITIES = {
  error: { label: "Error", tone: "bad" },
  warning: { label: "Warning", tone: "doubt" },
  note: { label: "Note", tone: "info" },
};
const TOLD_BY_HEALTH = new Set([
  "no-members",
  "stalled",
  "rewound",
  "rebalancing",
  "falling-behind",
]);
const COPIED_FOR_MS = 1500;

/** @param {Finding["fixes"][number]} fix */
function fixItem({ text, lines }) {
  const code = lines.map((line, index) => [index > 0 && document.createTextNode("\n"), line]);
  const copy = el("button.button.copy", { type: "button" }, "Copy");
  return el("li", {}, text, lines.length > 0 && el("div.code", {}, el("pre", {}, code), copy));
}

/**
 * @param {"group" | "topic"} view
 * @param {Links} links
 */
function linksTo(view, { names, more }) {
  const each = names.map((name) => el("span", {}, `${view} `, linkTo(view, name)));
  return more > 0 ? [...each, el("span", {}, `and ${counted(more, `more ${view}`)}`)] : each;
}

/**
 * @param {Finding} finding
 * @param {boolean} isOpen at first
 */
function findingCard(finding, isOpen) {
  const { code, groups, topics } = finding;
  /** @type {(title: string, content: import("./dom.js").Child) => Element[]} */
  const part = (title, content) => [el("dt", {}, title), el("dd", {}, content)];
  const evidence = finding.evidence.map((line) => el("li", {}, line));
  const links = [...linksTo("group", groups), ...linksTo("topic", topics)];
  // It stays unfolded while the groups that it affects come and go.
  const subject = [groups, topics].map(({ names }) => (names.length === 1 ? names[0] : null));
  return el(
    "details.card.finding",
    { open: isOpen && "", "data-key": JSON.stringify([code, ...subject]) },
    el(
      "summary",
      { "data-row": "" },
      badge(SEVERITIES[finding.severity]),
      el("span.gist", {}, finding.summary, finding.suspected && el("em", {}, " (suspected)")),
      el("code", { title: finding.meaning }, code),
    ),
    el(
      "dl",
      {},
      evidence.length > 0 && part("Evidence", el("ul", {}, evidence)),
      finding.fixes.length > 0 && part("Fix", el("ul.fixes", {}, finding.fixes.map(fixItem))),
      links.length > 0 && part("About", el("div.links", {}, links)),
    ),
  );
}

/** @param {Shortlist} findings */
export function findingList({ rows, more, unfolds_first }) {
  const cards = rows.map((each, n) => findingCard(each, n === 0 && unfolds_first));
  const search = currentRoute().params.get("name");
  const rest = el("a", { href: href("findings", { search }) }, `and ${figure(more)} more`);
  return el(
    "section.findings",
    { "aria-label": "Findings", "data-key": "findings" },
    cards,
    more > 0 && rest,
  );
}

/** @param {GroupRow} group */
export function findingTags({ findings }) {
  return findings
    .filter(([code]) => !TOLD_BY_HEALTH.has(code))
    .map(([code, severity]) => [" ", el(`span.tag.${SEVERITIES[severity].tone}`, {}, code)]);
}

/** @param {FindingsView} view */
export function findingsView({ severities, findings }) {
  const chosen = currentRoute().params.get("severity");
  const { rows } = findings;
  const total = severities.reduce((sum, [, count]) => sum + count, 0);
  return [
    toolbar("Search findings", el("h1", {}, "Findings")),
    filters("severity", severities, SEVERITIES, total, findings),
    findingList({ rows, more: 0, unfolds_first: rows[0]?.severity !== "note" }),
    rows.length === 0 && el("div.card", {}, nothingListed(findings, `No ${chosen ?? "finding"}s.`)),
    pager(findings),
  ];
}

/** @param {Element} button */
async function copyFix(button) {
  const code = /** @type {Element} */ (button.previousElementSibling);
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Browsers keep the clipboard API from plain HTTP, except on loopback.
    getSelection()?.selectAllChildren(code);
    isCopied = document.execCommand("copy");
  }
  button.textContent = isCopied ? "Copied" : "Selected";
  setTimeout(() => button.replaceChildren("Copy"), COPIED_FOR_MS);
}

export function listenToCopy() {
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.matches(".copy")) void copyFix(target);
  });
}
