// The topics that groups read, and one topic's consumers.

import { el } from "./dom.js";
import { findingList } from "./findings.js";
import { absence, shareColumns } from "./groups.js";
import { heading, healthBadge, linkTo, tabs, tiles } from "./parts.js";
import { currentRoute } from "./route.js";
import { HEALTH, numberColumn, table, toolbar } from "./table.js";
import { isLowerBound } from "./words.js";

/** @import { Column } from "./table.js" */

/** @type {Column<TopicRow>[]} */
const TOPIC_COLUMNS = [
  { title: "Topic", sort: "name", cell: (row) => linkTo("topic", row.name) },
  {
    ...HEALTH,
    title: "Worst health",
    cell: ({ health, groups }) => [
      healthBadge(health),
      health && isLowerBound(groups) && el("span.note.doubt", {}, "of the groups seen"),
    ],
  },
  numberColumn("Largest lag", "-lag", (row) => row.largest_lag, "key"),
  numberColumn("Groups", "-groups", (row) => row.groups),
  numberColumn("Produced", "-produced", (row) => row.produced),
  numberColumn("Retained", "-retained", (row) => row.retained, "minor"),
  numberColumn("Partitions", "-partitions", (row) => row.partitions ?? "unknown", "minor"),
];

/** @type {Column<LogRow>[]} */
const LOG_COLUMNS = [
  {
    title: "Partition",
    sort: "name",
    cell: (row) => [
      el("b", {}, row.partition),
      row.problem && el("span.note.bad", {}, row.problem),
    ],
  },
  { title: "Leader", kind: "number", cell: (row) => row.replicas && (row.leader ?? "none") },
  {
    title: "In sync",
    kind: "number",
    cell: ({ replicas }) =>
      replicas && el(replicas[0] < replicas[1] ? "span.bound" : "span", {}, replicas.join(" of ")),
  },
  numberColumn("Log start", undefined, (row) => row.log_start),
  numberColumn("Log end", undefined, (row) => row.log_end),
  numberColumn("Retained", "-retained", (row) => row.retained, "key"),
];

/** @param {Listing<TopicRow>} topics */
export function topicsView(topics) {
  return [
    toolbar("Search topics", el("h1", {}, "Topics that groups read")),
    el("section.card", {}, table(topics, TOPIC_COLUMNS, "No group was seen to read a topic.")),
  ];
}

/**
 * @param {TopicView} view
 * @param {Round} round
 */
export function topicView({ found, findings }, round) {
  const name = currentRoute().params.get("name") ?? "";
  if (!found) {
    return [heading("topics", name, null, []), absence("topic", round), findingList(findings)];
  }
  const { topic } = found;
  const choices = tabs(found.tab, [
    ["groups", "Consumers", topic.groups],
    ["partitions", "Partitions", topic.partitions],
  ]);
  return [
    heading("topics", name, null, found.settings),
    tiles({
      "Largest lag": topic.largest_lag,
      Produced: topic.produced,
      "Offsets retained": topic.retained,
    }),
    findingList(findings),
    el(
      "section.card",
      { "data-key": "tables" },
      toolbar(`Search ${found.tab}`, choices),
      found.tab === "groups"
        ? table(found.listing, shareColumns("group"), "No group was seen to read it.")
        : table(found.listing, LOG_COLUMNS, "None of its partitions was read."),
    ),
  ];
}
