// The brokers, as the latest round found them.

import { el } from "./dom.js";
import { findingList } from "./findings.js";
import { badge } from "./parts.js";
import { numberColumn, table, toolbar } from "./table.js";

/** @type {Record<BrokerRow["state"], import("./parts.js").Badge>} */
const BROKER_STATES = {
  answering: { label: "Answering", tone: "good" },
  failing: { label: "Failing", tone: "bad" },
  absent: { label: "Absent", tone: "bad" },
  not_asked: { label: "Not checked", tone: "quiet", meaning: "It is in the cluster's metadata" },
};

/** @type {import("./table.js").Column<BrokerRow>[]} */
const BROKER_COLUMNS = [
  {
    title: "Broker",
    sort: "name",
    cell: (row) => [el("b", {}, row.id), row.problem && el("span.note.bad", {}, row.problem)],
  },
  { title: "State", kind: "health", cell: (row) => badge(BROKER_STATES[row.state]) },
  { title: "Address", kind: "text", cell: (row) => row.address },
  { title: "Likely release", kind: "text", cell: (row) => row.release },
  numberColumn("Groups coordinated", "-groups", (row) => row.groups ?? "unknown"),
  numberColumn("Watched partitions led", "-partitions", (row) => row.partitions),
];

/** @param {BrokersView} view */
export function brokersView({ brokers, findings }) {
  return [
    toolbar("Search brokers", el("h1", {}, "Brokers")),
    el("section.card", {}, table(brokers, BROKER_COLUMNS, "No broker could be reached.")),
    findingList(findings),
  ];
}
