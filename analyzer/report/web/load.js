// Unpacks the page's JSON. There, what many benchmarks have alike is a position in "shared", and figures
// are rows without keys; types.d.ts describes the result.

/** In the order of `enum verdict`. @type {Verdict[]} */
const VERDICT_NAMES = ["inconclusive", "same", "better", "worse"];

/**
 * @param {any} object
 * @param {string[]} keys
 * @param {any[]} shared
 */
function unshare(object, keys, shared) {
  for (const key of keys) if (key in object) object[key] = shared[object[key]];
}

/**
 * @param {any} benchmark
 * @param {any[]} shared
 */
function unpackBenchmark(benchmark, shared) {
  unshare(benchmark, ["subject", "sources"], shared);
  unshare(benchmark.run, ["tags", "conditions", "missing_counters"], shared);
  for (const process of benchmark.run.processes) unshare(process, ["runtime"], shared);
  for (const batch of (benchmark.history ??= [])) unshare(batch, ["commit"], shared);
  for (const change of (benchmark.changes ??= [])) unshare(change, ["at", "from", "to"], benchmark.history);
  benchmark.objects = benchmark.objects.map((/** @type {number} */ position) => shared[position]);
  benchmark.metrics = benchmark.metrics.map((/** @type {number[]} */ row) => ({
    kind: shared[row[0]],
    typical: row[1],
    values: row.slice(2),
  }));
}

/**
 * @param {any} pairing
 * @param {any} report
 */
function unpackPairing(pairing, { shared, benchmarks }) {
  unshare(pairing, ["base", "head"], benchmarks);
  unshare(pairing, ["functions", "environment"], shared);
  pairing.changes = pairing.changes.map(
    (/** @type {any[]} */ [kind, notable, verdict, base, head, ratio, low, high, more_runs, limit]) => ({
      kind: shared[kind],
      notable,
      verdict: VERDICT_NAMES[verdict],
      base,
      head,
      ratio,
      interval: typeof low === "number" && typeof high === "number" ? [low, high] : null,
      more_runs,
      limit,
    }),
  );
}

/**
 * Drops the folders that all the recordings have in common.
 * @param {Benchmark[]} benchmarks
 */
function shortenPaths(benchmarks) {
  const sources = new Set(benchmarks.flatMap(({ sources, history }) => [...sources, ...history]));
  let folder = benchmarks[0].sources[0].file.replace(/[^/]*$/, "");
  for (const { file } of sources) while (!file.startsWith(folder)) folder = folder.replace(/[^/]*\/$/, "");
  for (const source of sources) source.file = source.file.slice(folder.length);
}

/**
 * @param {string} json
 * @returns {Report}
 */
export function loadReport(json) {
  const report = JSON.parse(json);
  const hasSides = report.first_head < report.benchmarks.length;
  for (const [position, benchmark] of report.benchmarks.entries()) {
    unpackBenchmark(benchmark, report.shared);
    if (hasSides) benchmark.side = position < report.first_head ? "base" : "head";
  }
  for (const pairing of (report.pairings ??= [])) unpackPairing(pairing, report);
  shortenPaths(report.benchmarks);
  return report;
}
