// The rows of the timeline, and how their spans look.

import { extent, grouped, leading } from "./numbers.js";
import { valueText } from "./story.js";
import { COLOURS } from "./theme.js";

const MOST_TRACK_LANES = 20;
const GROUPS = ["Director", "Notes", "Scenarios", "Processes", "Transitions", "Entities"];

/**
 * How a span looks and what it says. `paint` is the name of a colour, and `stripes` tells why a job is held up.
 * @typedef {{text: string, paint: string, strength: number, tip?: string[], isMarker?: boolean, isQuiet?: boolean, stripes?: string}} Look
 */
/** @typedef {Lane & {look: (span: Span) => Look}} Row */

/**
 * @param {Story} story
 * @returns {Look[]} one for each label. Where entities wait is pale, and where they are worked on is full.
 * Where they are held up in the middle of a job is striped, in the colours of the bottleneck's bars.
 */
export function labelLooks({ labels }) {
  /** @type {Record<string, string | undefined>} */
  const fixed = { stopped: "bad", active: "c2", deferred: "c4", instant: "c0" };
  /** @type {Record<string, string | undefined>} */
  const heldUp = { waiting: "c4", blocked: "c6", paused: "c1" };
  const taken = { pale: 0, full: 0 };
  return labels.map(([text, kind]) => {
    if (heldUp[kind]) return { text, paint: heldUp[kind], strength: 0.5, stripes: kind };
    const shade = kind === "place" ? "pale" : "full";
    return {
      text,
      paint: fixed[kind] ?? `c${taken[shade]++ % (COLOURS - 1)}`,
      strength: shade === "pale" ? 0.25 : 0.7,
    };
  });
}

/**
 * A span for each value of a step, a choice or a transition. Its label is that value.
 * @param {Track} track
 * @param {number} end
 * @returns {Row}
 */
function trackRow(track, end) {
  const { times, values, kind, exact_until: until } = track;
  const most = extent(values)[1];
  /** @type {Span[]} */
  const spans = times.map((time, at) => [time, Math.min(times[at + 1] ?? end, until ?? end), values[at] ?? 0, 0]);
  /** @type {Record<string, [string, (span: Span) => Look]>} */
  const kinds = {
    step: ["Scenarios", () => ({ text: "marked", paint: "c3", strength: 0.7, isQuiet: true })],
    choice: ["Director", ([, , at]) => ({ text: valueText(track, at), paint: `c${at % COLOURS}`, strength: 0.45 })],
    transition: [
      "Transitions",
      ([, , count]) => ({
        text: `${count} running`,
        paint: "c0",
        strength: 0.15 + (0.55 * count) / most,
        isQuiet: most === 1,
      }),
    ],
  };
  const [group, look] = kinds[kind];
  const kept = spans.filter(([from, to, value]) => from < to && (value > 0 || kind === "choice"));
  return { group, name: track.path, until, spans: kept, look };
}

/**
 * @param {Story} story
 * @returns {Row[]}
 */
export function rowsOf(story) {
  const looks = labelLooks(story);
  const entries = story.log.map((entry, position) => ({ ...entry, position }));
  /** @type {Row[]} */
  const logs = [...grouped(entries, (entry) => entry.reason !== null)].map(([isAct, own]) => ({
    group: isAct ? "Director" : "Notes",
    name: isAct ? "acts" : "notes",
    until: null,
    spans: own.map(({ time, position }) => [time, time, position, 0]),
    look: ([, , position]) => {
      const { text, reason } = story.log[position];
      return { text, tip: reason ? [reason] : [], paint: "text", strength: 1, isMarker: true };
    },
  }));
  const tracked = ["choice", "step", "transition"].flatMap((kind) => {
    const own = story.tracks.filter((track) => track.kind === kind && (kind !== "choice" || track.times.length > 1));
    return own.slice(0, MOST_TRACK_LANES).map((track) => trackRow(track, story.end));
  });
  const traced = story.lanes.map((lane) => ({ ...lane, look: (/** @type {Span} */ span) => looks[span[2]] }));
  // Firings that take no time are marks in their transition's lane, or in one below it if others take time.
  const instant = new Map(traced.filter((row) => row.group === "Firings").map((row) => [row.name, row]));
  const marked = tracked.flatMap((row) => {
    const marks = row.group === "Transitions" && instant.get(row.name);
    if (!marks) return [row];
    const own = { ...marks, group: row.group };
    return row.spans.length === 0 ? [own] : [row, { ...own, name: `${row.name}, at once` }];
  });
  return [...logs, ...marked, ...traced.filter((row) => row.group !== "Firings")].sort(
    (a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group),
  );
}

/**
 * @param {Row} row
 * @param {Pair} range
 */
export function spansWithin({ spans }, [from, to]) {
  return spans.slice(
    leading(spans, (span) => span[1] < from),
    leading(spans, (span) => span[0] <= to),
  );
}
