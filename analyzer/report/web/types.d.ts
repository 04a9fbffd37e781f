// The JSON that analyzer/report/*.c embeds in the page, once load.js has unpacked it.
// A figure that was not measured is null.

/** "ns", "bytes", "count", or another that is printed after the number. */
type Unit = string;
type Figure = number | null;
type Reasons = Record<string, string>;

interface Report {
  version: string;
  /** From --title. */
  heading: string | null;
  /** Sentences about recordings that are cut short or damaged. */
  damage: string[];
  /** Why trends are not, or not wholly, in the order of their commits. */
  order_notes?: string[];
  benchmarks: Benchmark[];
  comparison?: Comparison;
  pairings: Pairing[];
}

/** A recording's path, and the tags of some of its runs. */
interface Source {
  file: string;
  tags: Record<string, unknown>;
}

interface Benchmark {
  name: string;
  /** Where names alone do not tell the two apart. */
  side?: "base" | "head";
  /** Later recordings lack it. */
  stale: boolean;
  sources: Source[];
  subject: { machine?: string; compiler?: string; options?: string };
  unix_ms: Figure;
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
  /** The position of the one that tells which code ran. */
  heat_profile: Figure;
  objects: SizedObject[];
  /** Oldest first: by commit, or else by date. */
  history: Batch[];
  /** In order. */
  changes: TrendChange[];
}

/** As `assay history` finds it. */
interface TrendChange {
  kind: "step" | "drift" | "machine" | "scope";
  key: string;
  label: string;
  unit: Unit;
  /** The first at the new level; and the two that the change is between, which may be further apart. */
  at: Batch;
  from: Batch;
  to: Batch;
  before: number;
  after: number;
  worse: boolean;
}

interface MetricKind {
  key: string;
  label: string;
  unit: Unit;
  headline: boolean;
  /** It is a property of the build. */
  exact: boolean;
  /** It is a result that the command printed. */
  reported: boolean;
  /** Why its figures are not to be judged. */
  set_aside: string | null;
  higher_is_better: boolean;
  /** Its heading, if the table of a suite has a column for it. */
  column: string | null;
  /** The scope of its figures, or why there are none. */
  scope: string;
  missing: string | null;
}

interface Metric {
  kind: MetricKind;
  /** The median, or with no timed run that of the benchmark's `run`. */
  typical: Figure;
  /** Of each timed run; empty for a minor metric. */
  values: number[];
}

interface Batch extends Source {
  unix_ms: Figure;
  /** Its rank is its place in the repository, or 0. */
  commit?: { id: string; subject: string | null; rank: number };
  cpu?: string;
  /** Counts of runs: timed, and failed or incomplete. */
  runs: number;
  left_out: number;
  quartiles: Record<string, [lower: number, median: number, upper: number]>;
  /** By label: why a metric is left out of the trend here. */
  withheld: Reasons;
}

interface Run {
  command: string[];
  tags: Record<string, unknown>;
  conditions: Record<string, unknown>;
  complete: boolean;
  /** The format, if another tool measured it. */
  imported?: string;
  duet?: true;
  simulated?: true;
  /** Why a harness's results could not be read. */
  harness_problem?: string;
  exit: Exit;
  wall_ns: Figure;
  counters: [name: string, count: string, rate: string, scope: string][];
  missing_counters: Reasons;
  regions: Region[];
  processes: Process[];
  selected_count: number;
  jobs: Jobs | null;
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
  argv: string[];
  /** The index of its nearest ancestor in the page, or -1. */
  parent: number;
  /** Since the run began. */
  start_ns: Figure;
  end_ns: Figure;
  survived?: boolean;
  exit: Exit;
  cpu_ns: Figure;
  max_rss_bytes: Figure;
  runtime?: { name: string; version: string | null; settings?: Record<string, unknown> } | null;
  gc?: Collector;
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
  /** Every instruction was counted, so `samples` means nothing. */
  simulated?: boolean;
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
  /** As a cause names it, likewise. */
  short?: string;
  /** "FILE:LINE", unless it is native. */
  place?: string;
  object: string;
  self: number;
  total: number;
  samples: number;
  bytes: Figure;
  /** If it is only ever inlined: the weight of its own lines, which is part of `self` of its hosts. */
  inlined?: number;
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
  lacks_debug_info: boolean;
  spots: Spot[];
  /** The text of the lines that were sampled. */
  lines: [place: string, text: string][];
}

/** An instruction that was sampled, with its "FILE:LINE" and the functions that were inlined there. */
type Spot = [address: string, place: string | null, weight: number, inlined: number[]];

/** A line of source, an instruction, or a number of rows that were left out. */
interface ListingRow {
  /** Of a script's line: its weight with what it calls. */
  total?: number;
  line?: string;
  address?: string;
  skipped?: number;
  text?: string | null;
}

type SizedFunction = [name: string, bytes: number, indexInHeatProfileOrMinusOne: number, ran: boolean];

interface SizedObject {
  name: string;
  /** With one, it has none of the rest. */
  reason: string | null;
  text_bytes: Figure;
  function_bytes: number;
  /** Of those, the bytes of functions that are on no stack. */
  cold_bytes: Figure;
  sections: [name: string, bytes: number][];
  functions: SizedFunction[];
}

type Verdict = "worse" | "better" | "same" | "inconclusive";

/** This and what follows are much as in `compare --json`. */
interface Comparison {
  confidence: number;
  margin: number;
  warnings: string[];
  gate: { outcome: "passed" | "undecided" | "failed"; breaches: string[]; unchecked: string[] } | null;
  unjudged: string[];
  only_in_base: string[];
  only_in_head: string[];
  geometric_mean: Record<string, (Change & { benchmarks: number }) | undefined>;
}

interface Pairing {
  name: string;
  summary: string;
  base: Benchmark;
  head: Benchmark;
  verdict: Verdict | null;
  /** The key of the metric that stands for its time. */
  time_metric: string | null;
  /** The key of the harness's result for one iteration of which its times are given. */
  iteration_of: string | null;
  /** How to decide what is open. */
  advice: string | null;
  interleaved: boolean;
  warnings: string[];
  changes: MetricChange[];
  causes: Cause[];
  causes_explain: string | null;
  causes_rest_ns: Figure;
  /** They add up to the change in wall time. */
  parts: [label: string, ns: number][];
  functions: FunctionChange[];
  /** Why the functions have none. */
  times_missing: string | null;
  sizes_missing: string | null;
  /** Why a change in peak memory has no cause. */
  memory_missing?: string;
  jobs: JobChanges | null;
  environment: { key: string; base: unknown; head: unknown }[];
}

interface Cause {
  subject: string;
  text: string;
  file: string | null;
  line: number | null;
  delta_ns: Figure;
  /** Of its function, in unified form. */
  diff?: string | null;
}

interface Change {
  ratio: Figure;
  interval: [number, number] | null;
  verdict: Verdict;
  more_runs: Figure;
}

/** If its kind is `missing`, it has no figures. */
interface MetricChange extends Change {
  kind: MetricKind;
  /** It is shown at first. */
  notable: boolean;
  limit?: "exceeded" | "undecided" | null;
  base: number;
  head: number;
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
  base_instructions?: number;
  head_instructions?: number;
  delta_instructions?: number;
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
