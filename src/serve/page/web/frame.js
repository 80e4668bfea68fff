// What surrounds every view: the sections, and how far the numbers on show can be trusted.

import { byId, el, patch, printable } from "./dom.js";
import { currentRoute, href } from "./route.js";
import { capitalised, clock, counted, figure, span } from "./words.js";

/** @import { Child } from "./dom.js" */
/**
 * @typedef {object} PageState
 * @property {Status | null} status that of the view on show
 * @property {number} receivedAt by this browser's clock, which need not agree with the server's
 * @property {string | null} fault why the last request failed
 * @property {boolean} isPaused
 * @property {boolean} isRoundLost it is paused on a round that the server no longer has
 * @property {number | null} unread on the overview, the clusters that are not read whole and fresh
 */

export const SECTIONS = ["groups", "topics", "brokers", "findings"];

/** @type {Record<Round["coverage"], { tone: Tone, label: string, title: string }>} */
const COVERAGES = {
  complete: { tone: "good", label: "Live", title: "" },
  unverified: {
    tone: "doubt",
    label: "Unverified",
    title: "Missing permissions may hide groups or topics.",
  },
  partial: { tone: "doubt", label: "Partial", title: "Part of the lag could not be read." },
  none: { tone: "bad", label: "No data", title: "No lag can be read from Kafka." },
};

/** @param {Round | null | undefined} round */
function sectionLinks(round) {
  const { view } = currentRoute();
  const serious = round ? round.errors + round.warnings : 0;
  const title = round && `${counted(round.errors, "error")}, ${counted(round.warnings, "warning")}`;
  const count = el(`span.count.${round?.errors ? "bad" : "doubt"}`, { title }, figure(serious));
  return SECTIONS.map((section) =>
    el(
      "a",
      { href: href(section), "aria-current": [view, `${view}s`].includes(section) && "page" },
      capitalised(section),
      section === "findings" && serious > 0 && count,
    ),
  );
}

/**
 * @param {Tone} tone
 * @param {string} title
 * @param {Child[]} text
 */
function notice(tone, title, ...text) {
  return el(`p.notice.${tone}`, {}, el("strong", {}, title), " ", text);
}

/** @param {Round} round */
function coverageNotice({ coverage, cause }) {
  const { tone, title } = COVERAGES[coverage];
  const link = el("a", { href: href("findings") }, "See what to change");
  return coverage !== "complete" && notice(tone, title, cause && `Cause: ${cause}. `, link);
}

/** @param {PageState} standing */
export function drawFrame({ status, receivedAt, fault, isPaused, isRoundLost, unread }) {
  const round = status?.round;
  const age = round ? round.age_ms + Date.now() - receivedAt : 0;
  const isStale = !!status && age > status.stale_after_ms;
  const asOf = round && `The last round seen was at ${clock(round.taken_at, "long")}.`;

  /** @type {{ tone: Tone, label: string, notice?: Child }} */
  let state = round ? COVERAGES[round.coverage] : { tone: "quiet", label: "Starting" };
  if (unread !== null) state = COVERAGES[unread === 0 ? "complete" : "partial"];
  if (fault) {
    const why = notice("bad", "This page cannot update.", `${fault}. Trying again. `, asOf);
    state = { tone: "bad", label: "Offline", notice: why };
  } else if (isPaused) {
    const lost =
      " lagprobe no longer has this round, so a search, sort or link will show a newer one.";
    const why = notice("info", "Paused.", asOf, isRoundLost && lost);
    state = { tone: "info", label: "Paused", notice: why };
  } else if (isStale) {
    const why = notice("bad", "These numbers are stale.", asOf, " See lagprobe's log.");
    state = { tone: "bad", label: "Stale", notice: why };
  }

  const since = round && el("span.since", {}, `${span(age)} ago`);
  patch(byId("freshness"), [el(`span.pulse.${state.tone}`, {}, state.label), since]);
  const current = unread !== null && "page";
  const all = el("a", { href: href("clusters"), "aria-current": current }, "Clusters");
  const isFleet = !!status && status.clusters > 1;
  patch(byId("sections"), [isFleet && all, unread === null && sectionLinks(round)]);
  const chosen = currentRoute().params.get("cluster");
  const query = chosen === null ? "" : `?${new URLSearchParams({ cluster: chosen })}`;
  byId("report").setAttribute("href", `api/report${query}`);
  byId("report").hidden = unread !== null;
  patch(byId("notices"), [state.notice, round && coverageNotice(round)]);
  byId("view").classList.toggle("stale", isStale && !isPaused);
  byId("pause").ariaPressed = String(isPaused);
  const place = currentRoute().params.get("name") ?? capitalised(currentRoute().view);
  const site = status?.cluster_name ?? "lagprobe";
  document.title = printable(`${place} · ${site}`);
  patch(byId("cluster"), site);
  if (!status) return;
  const cluster = round?.cluster_id ? ` · cluster ${round.cluster_id}` : "";
  const every = status.interval_ms < 1000 ? `${status.interval_ms}ms` : span(status.interval_ms);
  patch(byId("about"), `lagprobe ${status.version}${cluster} · read every ${every}`);
}
