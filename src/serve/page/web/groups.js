// Every group, and one group.

import { chart, sparkline } from "./chart.js";
import { el } from "./dom.js";
import { findingList, findingTags } from "./findings.js";
import {
  emptyState,
  filters,
  HEALTHS,
  heading,
  healthBadge,
  linkTo,
  nameOf,
  noteOf,
  tabs,
  tiles,
} from "./parts.js";
import { currentRoute, href, hrefWith } from "./route.js";
import { AGE, HEALTH, LAG, numberColumn, PARTITIONS, RATES, table, toolbar } from "./table.js";
import { counted } from "./words.js";

/** @import { Column } from "./table.js" */

/** @param {GroupRow} row */
function labelTags({ labels }) {
  return labels.map((label) => [
    " ",
    el("a.tag.quiet", { href: href("groups", { label }), title: label }, label),
  ]);
}

/** @param {NonNullable<GroupRow["alarm"]>} alarm */
function toneOf({ state }) {
  return state === "CRITICAL" ? "bad" : "doubt";
}

/** @param {GroupRow} row */
function alarmTag({ alarm }) {
  const title = alarm?.reasons.join("; ");
  return alarm && [" ", el(`span.tag.${toneOf(alarm)}`, { title }, alarm.state)];
}

/** @param {GroupRow} row */
function alarmNotice({ alarm }) {
  if (!alarm) return null;
  const state = el("strong", {}, alarm.state);
  return el(`p.notice.${toneOf(alarm)}`, {}, state, " ", alarm.reasons.join("; "));
}

/** @type {Column<GroupRow>[]} */
const GROUP_COLUMNS = [
  {
    title: "Group",
    sort: "name",
    cell: (row) => [
      linkTo("group", row.name),
      alarmTag(row),
      labelTags(row),
      findingTags(row),
      noteOf(row),
    ],
  },
  HEALTH,
  LAG,
  {
    title: "Trend",
    kind: "trend",
    cell: (row) => row.health && sparkline(row.series, HEALTHS[row.health].tone),
  },
  AGE,
  ...RATES,
  numberColumn("Catch-up", undefined, (row) => row.eta, "minor"),
  numberColumn("Members", "-members", (row) => row.members ?? "unknown", "minor"),
  PARTITIONS,
];

/** @type {Column<PartitionRow>[]} */
const PARTITION_COLUMNS = [
  {
    title: "Partition",
    sort: "name",
    cell: (row) => [linkTo("topic", row.topic), el("b", {}, `-${row.partition}`), noteOf(row)],
  },
  HEALTH,
  LAG,
  AGE,
  numberColumn("Log start", undefined, (row) => row.log_start, "minor"),
  numberColumn("Committed", undefined, (row) => row.committed),
  numberColumn("Log end", undefined, (row) => row.log_end),
  ...RATES,
  {
    title: "Member",
    kind: "text",
    cell: ({ member }) =>
      member && [
        el(
          "a",
          { href: hrefWith({ tab: "members", sort: null, search: member.id }), title: member.id },
          nameOf(member.client_id),
        ),
        el("span.note.quiet", {}, member.host),
      ],
  },
];

/** @type {Column<MemberRow>[]} */
const MEMBER_COLUMNS = [
  {
    title: "Member",
    sort: "name",
    cell: (row) => [
      row.member ? el("b", {}, nameOf(row.member.client_id)) : el("em", {}, "No known member"),
      row.member && el("span.note.quiet", {}, row.member.id),
      noteOf(row),
    ],
  },
  HEALTH,
  LAG,
  AGE,
  ...RATES,
  { title: "Host", kind: "text", cell: (row) => row.member?.host },
  { title: "Assigned", sort: "-partitions", kind: "text", cell: (row) => row.assignment },
];

/**
 * For one group's share of one topic, seen from either side.
 * @param {"group" | "topic"} view
 * @returns {Column<NamedRow>[]}
 */
export function shareColumns(view) {
  const title = view === "group" ? "Group" : "Topic";
  /** @param {NamedRow} row */
  const cell = (row) => [linkTo(view, row.name), noteOf(row)];
  return [{ title, sort: "name", cell }, HEALTH, LAG, AGE, ...RATES, PARTITIONS];
}

/** @param {GroupsView} view */
export function groupsView({ healths, total, groups, causes }) {
  const chosen = currentRoute().params.get("health");
  const label = currentRoute().params.get("label");
  if (!groups) return findingList(causes);
  const lacking = chosen ? "health" : label && "label";
  const none = lacking ? `No visible group has this ${lacking}.` : "No consumer groups were found.";
  const showAll = el("a", { href: hrefWith({ label: null }) }, "Show all");
  return [
    findingList(causes),
    toolbar("Search groups and their topics", el("h1", {}, "Consumer groups")),
    label !== null && el("p.filtered", {}, "Filtered by label: ", el("b", {}, label), showAll),
    filters("health", healths, HEALTHS, total, groups),
    el("section.card", {}, table(groups, GROUP_COLUMNS, none)),
  ];
}

/**
 * Something that is missing from a round may exist but be unreadable.
 * @param {string} noun
 * @param {Round} round
 */
export function absence(noun, { coverage }) {
  const text =
    coverage === "complete"
      ? `lagprobe watches no ${noun} with this name.`
      : `This ${noun} is not among those that could be read. It may still exist; its lag is unknown.`;
  return el("section.card", {}, emptyState(text));
}

/** @param {GroupTab} view */
function groupTable(view) {
  switch (view.tab) {
    case "partitions":
      return table(view.listing, PARTITION_COLUMNS, "No commits or assignments were seen.");
    case "members":
      return table(view.listing, MEMBER_COLUMNS, "No members were seen.");
    case "topics":
      return table(view.listing, shareColumns("topic"), "No commits or assignments were seen.");
  }
}

/**
 * @param {GroupView} view
 * @param {Round} round
 */
export function groupView({ found, series, findings }, round) {
  if (!found) {
    return [
      heading("groups", currentRoute().params.get("name") ?? "", null, []),
      absence("group", round),
      series.length > 0 && chart(series),
      findingList(findings),
    ];
  }
  const { group } = found;
  return [
    heading(
      "groups",
      group.name,
      [healthBadge(group.health), labelTags(group), noteOf(group)],
      [
        group.type && `${group.type} group`,
        group.state,
        group.members !== null && counted(group.members, "member"),
        found.coordinator !== null && `coordinated by broker ${found.coordinator}`,
      ],
    ),
    alarmNotice(group),
    tiles({
      Lag: group.lag,
      Age: group.age,
      Produced: group.produced,
      Consumed: group.consumed,
      ...(group.eta && { "Catches up in": group.eta }),
    }),
    series.length > 0 && chart(series),
    findingList(findings),
    el(
      "section.card",
      { "data-key": "tables" },
      toolbar(
        `Search ${found.tab}`,
        tabs(found.tab, [
          ["partitions", "Partitions", group.partitions],
          ["members", "Members", group.members ?? "unknown"],
          ["topics", "Topics", found.topics],
        ]),
      ),
      groupTable(found),
    ),
  ];
}
