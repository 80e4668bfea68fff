// Keeps the view that the address names in step with the server.

import { brokersView } from "./brokers.js";
import { listenToChart } from "./chart.js";
import { clustersView } from "./clusters.js";
import { listenToControls } from "./controls.js";
import { byId, el, patch } from "./dom.js";
import { findingsView, listenToCopy } from "./findings.js";
import { drawFrame } from "./frame.js";
import { groupsView, groupView } from "./groups.js";
import { emptyState } from "./parts.js";
import { keepingPlaces, listenToHistory } from "./places.js";
import { currentRoute, href, hrefWith } from "./route.js";
import { topicsView, topicView } from "./topics.js";

const POLL_MS = 1000;
const TYPING_PAUSE_MS = 120;
const PATIENCE_MS = 15_000;

/** @typedef {(view: never, round: Round) => import("./dom.js").Child} Draw */
const VIEWS = new Map(
  /** @type {[string, Draw][]} */ ([
    ["clusters", clustersView],
    ["groups", groupsView],
    ["group", groupView],
    ["topics", topicsView],
    ["topic", topicView],
    ["brokers", brokersView],
    ["findings", findingsView],
  ]),
);

/** @type {import("./frame.js").PageState} */
const standing = {
  status: null,
  receivedAt: 0,
  fault: null,
  isPaused: false,
  isRoundLost: false,
  unread: null,
};
/** What is on show: a view and a name. Searching, sorting and paging stay within it. */
let shownPlace = "";
let shownPage = "";
let latestLoad = 0;
let typingTimer = 0;
/** @type {{ hash: string, action: () => void } | null} a key that waits for the results of a search */
let waitingKey = null;

/**
 * @param {string} path
 * @returns {Promise<Answer<never>>}
 */
async function ask(path) {
  // Relative, for a proxy that adds a prefix; and without any user:password@, which fetch refuses.
  const url = new URL(`api/page/${path}`, location.origin + location.pathname);
  const cluster = currentRoute().params.get("cluster");
  if (cluster !== null) url.searchParams.set("cluster", cluster);
  const shown = standing.status?.round;
  if (standing.isPaused && shown) url.searchParams.set("round", String(shown.taken_at));
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error("lagprobe does not answer: check that it is running");
  });
  if (response.status === 401) throw new Error("lagprobe needs its token: reload the page");
  if (response.status === 404 && cluster !== null) {
    throw new Error(`This lagprobe reads no cluster named “${cluster}”: check the link`);
  }
  if (!response.ok) throw new Error(`The answer was HTTP ${response.status}`);
  return response.json().catch(() => {
    throw new Error("The answer was cut short, or came from a proxy: reload the page");
  });
}

function currentPlace() {
  const { view, params } = currentRoute();
  return href(view, { name: params.get("name") });
}

/** @param {import("./dom.js").Child} content */
function show(content) {
  const main = byId("view");
  const isNewPlace = currentPlace() !== shownPlace;
  const focused = document.activeElement;
  const link = focused?.matches("td a") && focused.getAttribute("href");
  if (isNewPlace) main.replaceChildren();
  patch(main, content);

  const page = currentRoute().params.get("page") ?? "";
  if (!isNewPlace && page !== shownPage) document.querySelector(".toolbar")?.scrollIntoView();
  shownPage = page;
  if (isNewPlace) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (link && document.activeElement?.getAttribute("href") !== link) {
    // Rows change places, and Enter must still open the one that was chosen.
    const moved = [...main.querySelectorAll("a")].find((a) => a.getAttribute("href") === link);
    (moved ?? main).focus({ preventScroll: true });
  }
  shownPlace = currentPlace();
  if (document.activeElement?.id !== "search") fillSearch();
}

function fillSearch() {
  const search = document.getElementById("search");
  if (search instanceof HTMLInputElement) search.value = currentRoute().params.get("search") ?? "";
}

/** @param {unknown} error */
function fail(error) {
  standing.fault = error instanceof Error ? error.message : String(error);
  waitingKey = null;
  // One group's numbers must not be shown at another's URL.
  if (currentPlace() !== shownPlace) keepingPlaces(() => show(null));
}

async function load() {
  clearTimeout(typingTimer);
  const turn = ++latestLoad;
  const { hash } = location;
  const { view, params } = currentRoute();
  const draw = VIEWS.get(view);
  if (!draw) return location.replace(href("groups"));
  try {
    const answer = await ask(`${view}?${params}`);
    // Whatever changed the address has asked again, or is about to.
    if (turn !== latestLoad || hash !== location.hash) return;
    const { round, version } = answer.status;
    // A page left open through an upgrade may not understand the new answers.
    if (version !== (standing.status?.version ?? version)) return location.reload();
    const { status } = answer;
    const isOverview = status.clusters > 1 && status.cluster_name === null;
    if (isOverview !== (view === "clusters")) {
      return location.replace(
        href(isOverview ? "clusters" : "groups", { label: params.get("label") }),
      );
    }
    const overview = isOverview ? /** @type {ClustersView | null} */ (answer.view) : null;
    const waiting = el("div.card", {}, emptyState("Reading Kafka for the first time…"));
    const ofCluster = round && answer.view !== null ? draw(answer.view, round) : waiting;
    const content = overview ? clustersView(overview) : ofCluster;
    standing.unread = overview?.unread ?? null;
    Object.assign(standing, { status, receivedAt: Date.now(), fault: null, isRoundLost: false });
    keepingPlaces(() => {
      show(content);
      // The notices move the view, so they are drawn before it is scrolled.
      drawFrame(standing);
    });
    const key = waitingKey;
    waitingKey = null;
    if (key?.hash === hash) key.action();
  } catch (error) {
    if (turn === latestLoad) fail(error);
    drawFrame(standing);
  }
}

/** @param {() => void} action */
function afterSearch(action) {
  waitingKey = { hash: location.hash, action };
  void load();
}

/** Asks only for the status, which is tiny, until there is a new round. While paused, that keeps its round held. */
async function refresh() {
  if (document.hidden && !standing.isPaused) return;
  // The overview has no round of its own, and is small.
  if (standing.unread !== null) return standing.isPaused ? undefined : load();
  const turn = latestLoad;
  try {
    const { status } = await ask("status");
    if (turn !== latestLoad) return;
    const shown = standing.status?.round;
    const isNews = status.round?.taken_at !== shown?.taken_at;
    if (standing.isPaused && shown && !standing.fault) standing.isRoundLost = isNews;
    else if (isNews || standing.fault) await load();
  } catch (error) {
    fail(error);
  }
}

async function poll() {
  await refresh();
  setTimeout(poll, POLL_MS);
}

addEventListener("hashchange", () => {
  fillSearch();
  void load();
});
addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  history.replaceState(history.state, "", hrefWith({ search: target.value || null }));
  clearTimeout(typingTimer);
  typingTimer = setTimeout(load, TYPING_PAUSE_MS);
});
byId("pause").addEventListener("click", () => {
  standing.isPaused = !standing.isPaused;
  drawFrame(standing);
  void load();
});
document.addEventListener("visibilitychange", refresh);
listenToChart();
listenToControls(afterSearch);
listenToCopy();
listenToHistory();
drawFrame(standing);
setInterval(() => drawFrame(standing), POLL_MS);
void load().then(poll);
