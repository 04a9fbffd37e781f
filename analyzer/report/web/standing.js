// Where a benchmark's figures come from, and whether they count as a result: it may have failed, or have
// dropped out of its suite.
import { addressOf } from "./address.js";
import { html } from "./dom.js";
import { plural } from "./format.js";
import { badge, code, dim } from "./widgets.js";

/** Under a day, so that one missed night is enough. */
const STALE_AFTER_MS = 20 * 3600e3;
const MOST_SOURCES = 3;

/** @param {Exit} exit */
export function exitText({ code, signal, timed_out }) {
  if (timed_out) return "timed out";
  return signal !== null ? `signal ${signal}` : code !== null ? `exit ${code}` : "unknown";
}

/** @param {Record<string, unknown>} tags */
export function tagsText(tags) {
  return Object.entries(tags)
    .map(([key, value]) => `${key}=${value}`)
    .join(" ");
}

/**
 * The files that runs came from, each with its tags. A tag that differs within a file is left out, when
 * there would be too many to read.
 * @param {Source[]} sources
 */
export function sourceList(sources) {
  const text = (/** @type {Source} */ { file, tags }) => `${file}\n${tagsText(tags)}`;
  let distinct = [...new Map([...new Set(sources)].map((source) => [text(source), source])).values()];
  if (distinct.length > MOST_SOURCES)
    distinct = [...Map.groupBy(distinct, ({ file }) => file)].map(([file, all]) => {
      const tags = Object.entries(all[0].tags).filter(([key, is]) =>
        all.every(({ tags }) => tags[key] === is),
      );
      return { file, tags: Object.fromEntries(tags) };
    });
  const more = distinct.length - MOST_SOURCES;
  return [
    ...distinct
      .slice(0, MOST_SOURCES)
      .flatMap(({ file, tags }, i) => [
        i > 0 && ", ",
        code(file),
        tagsText(tags) && dim(` ${tagsText(tags)}`),
      ]),
    more > 0 && ` and ${plural(more, "more file")}`,
  ];
}

/** @param {Benchmark} benchmark */
export function subjectText({ subject }) {
  return Object.values(subject).join(" · ");
}

/**
 * @param {Benchmark} benchmark
 * @param {import("./dom.js").Child} label
 * @param {string} [at] the id of an element of its view
 */
export function benchmarkLink({ name, side }, label = name, at) {
  return html("a", { href: addressOf(side ? { benchmark: name, side } : { benchmark: name }, at) }, label);
}

/**
 * Why a benchmark has no result, or "".
 * @param {Benchmark} benchmark
 */
export function faultOf({ timed, run }) {
  if (timed > 0) return "";
  if (!run.complete) return "cut short";
  return run.exit.code === 0 && !run.exit.timed_out ? "not timed" : `failed (${exitText(run.exit)})`;
}

/**
 * The metric that stands for a benchmark's time.
 * @param {Benchmark} benchmark
 */
export function timeMetric({ metrics }) {
  const measured = metrics.filter(({ kind, typical }) => kind.headline && typical !== null);
  return (
    measured.find(({ kind }) => kind.key === "simulated.instructions") ??
    measured.find(({ kind }) => kind.reported) ??
    measured.find(({ kind }) => kind.unit === "ns")
  );
}

/** @param {{failed: number, incomplete: number}} counts */
export function runBadges({ failed, incomplete }) {
  return [
    failed > 0 && badge(`${failed} failed`, "worse"),
    incomplete > 0 && badge(`${incomplete} incomplete`, "inconclusive"),
  ];
}

/**
 * What the batches of one run of a suite may have in common.
 * @param {Batch} batch
 */
function sessionsOf({ file, tags }) {
  return [
    `file ${file}`,
    `tags ${file} ${tagsText(tags)}`,
    ...(tags.commit ? [`commit ${tags.commit}`] : []),
  ];
}

/**
 * A benchmark is stale if one that it was last recorded with has been recorded since, or if it is about a day
 * older than the newest. Old commits may be measured late, so where a repository knows them, they decide.
 * @param {Benchmark[]} benchmarks
 */
export function findStale(benchmarks) {
  /** @type {Set<string>} */
  const superseded = new Set();
  let [newest, newestRank] = [0, 0];
  for (const { history, unix_ms } of benchmarks) {
    newest = Math.max(newest, unix_ms ?? 0);
    newestRank = Math.max(newestRank, history.at(-1)?.commit?.rank ?? 0);
    const latest = history.slice(-1).flatMap(sessionsOf);
    for (const session of history.slice(0, -1).flatMap(sessionsOf))
      if (!latest.includes(session)) superseded.add(session);
  }
  const isOld = (/** @type {Batch} */ { commit, unix_ms }) =>
    commit?.rank ? commit.rank < newestRank : newest - (unix_ms ?? newest) > STALE_AFTER_MS;
  for (const benchmark of benchmarks)
    benchmark.stale = benchmark.history
      .slice(-1)
      .some((batch) => isOld(batch) || sessionsOf(batch).some((key) => superseded.has(key)));
}
