// The JSON that analyzer/report/*.c embeds in the page. A figure that was not measured is null.

/** "ns", "bytes", "count", or another that is printed after the number. */
type Unit = string;
type Figure = number | null;
type Reasons = Record<string, string>;

interface Report {
  version: string;
  title: string;
  /** From --title. */
  heading?: string;
  benchmarks: Benchmark[];
  comparison?: Comparison;
  /** One for each of the comparison's benchmarks. */
  pairings: PairingLayout[];
}

interface Benchmark {
  name: string;
  subject: { machine?: string; compiler?: string; options?: string };
  unix_ms: number;
  /** Counts of runs. */
  timed: number;
  failed: number;
  incomplete: number;
  warnings: string[];
  metrics: Metric[];
  /** The one nearest the median wall time. */
  run: Run;
  /** One for each stream. */
  profiles: Profile[];
  objects: SizedObject[];
  /** Oldest first. */
  history: Batch[];
}

interface Metric {
  key: string;
  label: string;
  unit: Unit;
  headline: boolean;
  /** Its heading, if the table of a suite has a column for it. */
  column?: string;
  /** Of each timed run; empty for a minor metric. */
  values: number[];
  median: Figure;
  min: Figure;
  max: Figure;
  /** The median, or with no timed run that of the benchmark's `run`; and its scope, or why there is none. */
  typical: Figure;
  scope: string;
  missing: string | null;
}

interface Batch {
  unix_ms: number;
  file: string;
  tags: Record<string, unknown>;
  cpu?: string;
  runs: number;
  quartiles: Record<string, [lower: number, median: number, upper: number]>;
  /** By label: why a metric is left out of the trend here. */
  withheld: Reasons;
}

/** As in `show --json`, with the keys that run.c adds. */
interface Run {
  command: string[];
  tags: Record<string, unknown>;
  conditions: Record<string, unknown>;
  complete: boolean;
  exit: Exit;
  wall_ns: Figure;
  counters: Record<string, Figure>;
  counter_rows: CounterRow[];
  unavailable: Reasons;
  regions: Region[];
  processes: Process[];
  selected_count: number;
  jobs?: Jobs;
}

interface Jobs {
  count: number;
  wall_ns: number;
  untimed_processes: number;
  critical_path: Job[];
  slowest: Job[];
  /** The means over equal slices of the run. */
  jobs_running: number[];
  cpus_busy: Figure[];
  estimated: Reasons;
  unavailable: Reasons;
}

interface Job {
  name: string;
  pid: Figure;
  children: number;
  start_ns: number;
  end_ns: Figure;
  own_ns: number;
  cpu_ns: Figure;
  path_ns: number;
  failed: boolean;
}

interface JobChanges {
  matched: number;
  base_running: number;
  head_running: number;
  changed: JobChange[];
  overlaps: { first: string; second: string; overlap_in: "base" | "head" }[];
}

interface JobChange {
  name: string;
  change: "slower" | "faster" | "added" | "removed";
  measure: "cpu" | "wall";
  base_ns: Figure;
  head_ns: Figure;
  delta_ns: number;
  noise_ns: Figure;
  path_delta_ns: number;
}

interface CounterRow {
  name: string;
  count: string;
  rate: string;
  scope: string;
}

interface Exit {
  code: Figure;
  signal: Figure;
  timed_out?: boolean;
}

interface Region {
  name: string;
  count: number;
  wall_ns: number;
  counters: Record<string, Figure>;
}

interface Process {
  pid: number;
  label: string;
  argv: string[] | null;
  /** The index of its nearest ancestor in the page, or -1. */
  parent: number;
  /** Since the run began. */
  start_ns: Figure;
  end_ns: Figure;
  survived?: boolean;
  exit: Exit;
  user_ns: Figure;
  sys_ns: Figure;
  max_rss_bytes: Figure;
  runtime: { name: string; version: string | null; settings?: Record<string, unknown> } | null;
  gc: Collector | null;
}

interface Collector {
  collections?: Figure;
  pause_total_ns?: Figure;
  pause_max_ns?: Figure;
  allocated_bytes?: Figure;
  peak_heap_bytes?: Figure;
  native?: Record<string, unknown>;
  unavailable?: Reasons;
}

/** Weights are in its unit, and for one run; counts of samples are of all runs. */
interface Profile {
  /** Its position among its benchmark's. */
  ordinal: number;
  kind: string;
  /** What its weights are of: "CPU time", "allocations", "page-faults". */
  quantity: string;
  event: string;
  unit: Unit;
  runs: number;
  total: number;
  samples: number;
  lost: number;
  truncated: number;
  unsampled_ns: Figure;
  /** Why it cannot be set against the base's. */
  unlike_base: string | null;
  notes: string[];
  warnings: string[];
  functions: ProfileFunction[];
  listings: Listing[];
  tree: CallTree;
}

interface ProfileFunction {
  name: string;
  /** Across builds, where that is not its name. */
  identity?: string;
  /** "FILE:LINE", unless it is native. */
  place?: string;
  object: string;
  self: number;
  total: number;
  samples: number;
  bytes: Figure;
  inlined?: boolean;
}

/** Columns, with a row for each node. A parent comes before its children, and is -1 at the top. */
interface CallTree {
  parent: number[];
  function: number[];
  self: number[];
  /** Only in the tree that flame_diff.js makes. */
  base_self?: number[];
  /** If rare stacks were dropped, their self weights by function; the last function stands for them. */
  rare: number[];
}

interface Listing {
  function: number;
  rows: ListingRow[];
  reason: string | null;
  notes: string[];
}

/** A line of source, an instruction, or a number of rows that were left out. */
interface ListingRow {
  /** Of a script's line: its weight with what it calls. */
  total?: number;
  line?: string;
  address?: string;
  skipped?: number;
  text?: string | null;
  self?: number;
}

type SizedFunction = [name: string, bytes: number, indexInProfileOrMinusOne: number];

interface SizedObject {
  name: string;
  reason: string | null;
  text_bytes: Figure;
  sections: [name: string, bytes: number][];
  functions: SizedFunction[];
}

type Verdict = "worse" | "better" | "same" | "inconclusive";

interface PairingLayout {
  /** Indices of benchmarks. */
  base: number;
  head: number;
  verdict: Verdict;
  /** Keys of the metrics to show at first. */
  notable: string[];
  /** Keys of those that were not compared. */
  missing: string[];
  parts: [label: string, ns: number][];
}

/** This and what follows are as in `compare --json`. */
interface Comparison {
  confidence: number;
  margin: number;
  warnings: string[];
  benchmarks: Pairing[];
  geometric_mean: Record<string, Change | undefined>;
  only_in_base: string[];
  only_in_head: string[];
}

interface Side {
  name: string;
  runs: number;
  failed: number;
  incomplete: number;
}

interface Pairing {
  name: string;
  summary: string;
  base: Side;
  head: Side;
  interleaved: boolean;
  warnings: string[];
  metrics: Record<string, Change>;
  unavailable: Reasons;
  causes: { text: string; file: string | null; line: number | null }[];
  causes_explain: string | null;
  causes_rest_ns: Figure;
  functions: FunctionChange[];
  jobs: JobChanges | null;
  environment: { key: string; base: unknown; head: unknown }[];
}

interface Change {
  base?: number;
  head?: number;
  delta?: Figure;
  ratio: Figure;
  interval: [number, number] | null;
  verdict: Verdict;
  more_runs: Figure;
  /** How many a mean is of. */
  benchmarks?: number;
}

interface FunctionChange {
  name: string;
  object: string;
  caller: string | null;
  presence: "both" | "added" | "removed";
  base_ns: Figure;
  head_ns: Figure;
  delta_ns: Figure;
  noise_ns: Figure;
  time_changed: boolean;
  base_bytes: Figure;
  head_bytes: Figure;
  delta_bytes: Figure;
  pulled_in_by: string[];
  instructions: InstructionPair[];
}

/** With neither side, it stands for instructions that were left out. */
interface InstructionPair {
  base: string | null;
  head: string | null;
  base_ns: Figure;
  head_ns: Figure;
  differs: boolean;
}
