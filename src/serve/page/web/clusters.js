// All clusters at a glance.

import { el } from "./dom.js";
import { amount, badge, nameOf } from "./parts.js";
import { currentRoute, href } from "./route.js";
import { numberColumn, table, toolbar } from "./table.js";
import { capitalised } from "./words.js";

/** @param {Amount | null} count */
function isSome(count) {
  return /[1-9]/.test(count ?? "");
}

/**
 * @param {ClusterRow} row
 * @returns {import("./parts.js").Badge}
 */
function clusterState({ coverage, critical, warning, unknown }) {
  if (coverage === null || coverage === "none") return { label: "No data", tone: "bad" };
  if (isSome(critical)) return { label: "Critical", tone: "bad" };
  if (coverage !== "complete") return { label: capitalised(coverage), tone: "doubt" };
  if (isSome(unknown)) return { label: "Unknown", tone: "doubt" };
  return isSome(warning) ? { label: "Warning", tone: "doubt" } : { label: "OK", tone: "good" };
}

/** @type {import("./table.js").Column<ClusterRow>[]} */
const CLUSTER_COLUMNS = [
  {
    title: "Cluster",
    sort: "name",
    cell: ({ name, cause }) => [
      el(
        "a",
        { href: href("groups", { cluster: name, label: currentRoute().params.get("label") }) },
        nameOf(name),
      ),
      cause && el("span.note.doubt", {}, cause),
    ],
  },
  { title: "State", sort: "-health", kind: "health", cell: (row) => badge(clusterState(row)) },
  {
    title: "Largest lag",
    kind: "number",
    cell: (row) => amount(row.groups === null ? "unknown" : row.largest_lag),
  },
  numberColumn("Groups", undefined, (row) => row.groups ?? "unknown"),
  numberColumn("Critical", undefined, (row) => row.critical ?? "unknown"),
  numberColumn("Warning", undefined, (row) => row.warning ?? "unknown"),
  numberColumn("Unknown", undefined, (row) => row.unknown ?? "unknown", "minor"),
];

/** @param {ClustersView} view */
export function clustersView({ clusters }) {
  return [
    toolbar("Search clusters", el("h1", {}, "Clusters")),
    el("section.card", {}, table(clusters, CLUSTER_COLUMNS, "There is no cluster.")),
  ];
}
