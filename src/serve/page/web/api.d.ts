// The answers of api/page/*, as the Rust beside this folder writes them.

/** Digits, `>=` and digits, or `unknown`. Text, because a double cannot hold every offset. */
type Amount = string;

type Health =
  | "stopped"
  | "stalled"
  | "rewound"
  | "rebalancing"
  | "falling_behind"
  | "unknown"
  | "catching_up"
  | "ok";
type Severity = "error" | "warning" | "note";
type Tone = "bad" | "doubt" | "good" | "info" | "quiet";

interface Status {
  version: string;
  cluster_name: string | null;
  /** How many this server reads. Of several, `cluster_name` is null if none was chosen. */
  clusters: number;
  interval_ms: number;
  stale_after_ms: number;
  /** Null until the first round ends. */
  round: Round | null;
}

interface Round {
  taken_at: number;
  age_ms: number;
  cluster_id: string | null;
  coverage: "complete" | "unverified" | "partial" | "none";
  /** Why the coverage is not complete. */
  cause: string | null;
  errors: number;
  warnings: number;
}

interface Answer<View> {
  status: Status;
  view: View | null;
}

interface Listing<Row> {
  rows: Row[];
  matching: number;
  /** Rows may be missing, since something could not be read. */
  may_be_short: boolean;
  page: number;
  page_size: number;
  sort: string;
  descending: boolean;
}

/** Of a group, or of some of its partitions. Null is "does not apply", or for a rate "not known". */
interface Figures {
  partitions: Amount;
  lag: Amount | null;
  age: string | null;
  health: Health | null;
  produced: string | null;
  consumed: string | null;
  /** `verbatim` is the part of the text that holds names. */
  note: { text: string; verbatim: string | null; tone: Tone } | null;
}

/** A round's time and lag. */
type Point = [number, Amount];

interface GroupRow extends Figures {
  name: string;
  /** Each as `NAME=VALUE`. */
  labels: string[];
  /** Its check state, if that pages. */
  alarm: { state: "WARNING" | "CRITICAL"; reasons: string[] } | null;
  type: string | null;
  state: string | null;
  members: number | null;
  eta: string | null;
  findings: [string, Severity][];
  series: Point[];
}

interface ClusterRow {
  name: string;
  /** Null without a fresh round. */
  coverage: Round["coverage"] | null;
  cause: string | null;
  /** These are null where no lag could be read. */
  groups: Amount | null;
  critical: Amount | null;
  warning: Amount | null;
  unknown: Amount | null;
  largest_lag: Amount | null;
}

interface ClustersView {
  clusters: Listing<ClusterRow>;
  /** Those that are not read whole and fresh. */
  unread: number;
}

interface GroupsView {
  total: Amount;
  healths: [Health, Amount][];
  /** Null if no group is known, and `causes` says why. */
  groups: Listing<GroupRow> | null;
  /** The findings, where there is no lag to show. */
  causes: Shortlist;
}

interface Member {
  id: string;
  client_id: string;
  host: string;
}

interface PartitionRow extends Figures {
  topic: string;
  partition: number;
  committed: Amount | null;
  log_start: Amount | null;
  log_end: Amount | null;
  member: Member | null;
}

interface MemberRow extends Figures {
  /** Null for the partitions that no member has. */
  member: Member | null;
  assignment: string;
}

interface NamedRow extends Figures {
  name: string;
}

type GroupTab =
  | { tab: "partitions"; listing: Listing<PartitionRow> }
  | { tab: "members"; listing: Listing<MemberRow> }
  | { tab: "topics"; listing: Listing<NamedRow> };

interface GroupView {
  found: ({ group: GroupRow; coordinator: number | null; topics: Amount } & GroupTab) | null;
  series: Point[];
  findings: Shortlist;
}

interface TopicRow {
  name: string;
  partitions: number | null;
  groups: Amount;
  retained: Amount;
  produced: string | null;
  largest_lag: Amount | null;
  health: Health | null;
}

interface LogRow {
  partition: number;
  leader: number | null;
  /** In sync, and in all. */
  replicas: [number, number] | null;
  log_start: Amount | null;
  log_end: Amount | null;
  retained: Amount;
  problem: string | null;
}

type TopicTab =
  { tab: "groups"; listing: Listing<NamedRow> } | { tab: "partitions"; listing: Listing<LogRow> };

interface TopicView {
  found: ({ topic: TopicRow; settings: string[] } & TopicTab) | null;
  findings: Shortlist;
}

interface BrokerRow {
  id: number;
  address: string | null;
  state: "answering" | "failing" | "absent" | "not_asked";
  problem: string | null;
  release: string | null;
  groups: Amount | null;
  partitions: Amount;
}

interface BrokersView {
  brokers: Listing<BrokerRow>;
  findings: Shortlist;
}

interface Links {
  names: string[];
  more: number;
}

interface Finding {
  code: string;
  severity: Severity;
  suspected: boolean;
  summary: string;
  meaning: string;
  groups: Links;
  topics: Links;
  evidence: string[];
  fixes: { text: string; lines: string[] }[];
}

interface Shortlist {
  rows: Finding[];
  more: number;
  unfolds_first: boolean;
}

interface FindingsView {
  severities: [Severity, number][];
  findings: Listing<Finding>;
}
