// A diagram in motion: over the time of a replication, or step by step through the run that shows a fault.

import { timeText } from "./axes.js";
import { DiagramView } from "./diagram.js";
import { button, html, menu, refill, savable } from "./dom.js";
import { clamp, extent, grouped, leading } from "./numbers.js";
import { sourceLink } from "./source.js";
import { replicationName, trackText, valueAt, valueText } from "./story.js";

const MOST_READINGS = 3;
const SPEEDS = [1, 4, 16, 64, 0.25];

/**
 * Buttons and a slider over the positions from `first` to `last`.
 * @param {object} player
 * @param {number} player.first
 * @param {number} player.last
 * @param {number} player.pace positions in a second
 * @param {() => number} player.position
 * @param {(position: number) => void} player.go
 * @param {(direction: number) => void} player.skip
 * @param {number | "any"} player.step
 */
function controls({ first, last, pace, position, go, skip, step }) {
  let [frame, speed] = [0, 1];
  const pause = () => {
    cancelAnimationFrame(frame);
    frame = 0;
    play.textContent = "Play";
    bar.classList.remove("playing");
  };
  /** @param {number} before */
  const goOn = (before) => {
    frame = requestAnimationFrame((now) => {
      go(Math.min(position() + (pace * speed * clamp(now - before, 0, 250)) / 1000, last));
      if (position() < last) goOn(now);
      else pause();
    });
  };
  const toggle = () => {
    if (frame) return pause();
    if (position() >= last) go(first);
    play.textContent = "Pause";
    bar.classList.add("playing");
    goOn(performance.now());
  };
  const skipper = (/** @type {number} */ direction) => () => {
    pause();
    skip(direction);
  };
  const play = button("Play", toggle, { class: "play" });
  const slider = html("input", { type: "range", min: first, max: last, step, "aria-label": "Position of the replay" });
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  const readout = html("span", { class: "readout" });
  const bar = html("div", { class: "player" }, [
    play,
    button("‹", skipper(-1), { "aria-label": "Step back" }),
    button("›", skipper(1), { "aria-label": "Step on" }),
    menu(
      "Speed",
      SPEEDS.map((it) => `${it}×`),
      (chosen) => (speed = SPEEDS[chosen]),
    ),
    slider,
    readout,
  ]);
  const show = (/** @type {number} */ at, /** @type {string} */ text) => {
    slider.valueAsNumber = at;
    slider.setAttribute("aria-valuetext", text);
    readout.textContent = text;
  };
  return { bar, show };
}

/**
 * @param {import("./story.js").Cursor} cursor
 * @returns {import("./diagram.js").Readings}
 */
function storyReadings(cursor) {
  const { tracks } = cursor.story;
  const byPart = grouped(tracks, (track) => track.part);
  const nameOf = (/** @type {Track} */ track) => track.path.replace(/\[[^\]]*\]/g, "").replace(/.*\./, "");
  const rowsByPart = new Map(
    [...byPart].map(([part, own]) => {
      const rows = [...grouped(own, nameOf)].slice(0, MOST_READINGS).map(([name, instances]) => ({
        prefix: instances[0].kind === "value" ? `${name} ` : "",
        suffix: instances[0].kind === "transition" ? " running" : "",
        instances,
        range: extent(instances.flatMap((track) => extent([0, ...extent(track.values)]))),
      }));
      return [part, rows];
    }),
  );
  const rowsOf = (/** @type {Part} */ part) => rowsByPart.get(part.id) ?? [];
  /** @type {(track: Track, range: Pair) => number} */
  const shareOf = (track, [least, most]) => ((valueAt(track, cursor.time) ?? least) - least) / (most - least || 1);
  const isShown = (/** @type {{instances: Track[]}} */ row) =>
    row.instances[0].kind !== "step" || row.instances.length > 1;
  return {
    widest: (part) =>
      rowsOf(part)
        .filter(isShown)
        .map(({ prefix, suffix, instances: [track, ...others] }) => {
          if (others.length > 0) return "0".repeat(8 + others.length / 2);
          const stride = Math.ceil(track.values.length / 50);
          const some = [...extent(track.values), ...track.values.filter((_, at) => at % stride === 0)];
          const longest = some.map((value) => valueText(track, value)).sort((a, b) => b.length - a.length)[0];
          return prefix + (track.exact_until === null ? "" : "≈ ") + longest + suffix;
        }),
    now(part) {
      const [first] = rowsOf(part);
      const rows = rowsOf(part)
        .filter(isShown)
        .map(({ prefix, suffix, instances, range }) =>
          instances.length > 1
            ? instances.map((it) => shareOf(it, range))
            : prefix + trackText(instances[0], cursor.time) + suffix,
        );
      const isOn =
        ["step", "transition"].includes(part.kind) && first?.instances.some((it) => valueAt(it, cursor.time));
      const hasLevel = part.kind === "place" && first?.instances.length === 1;
      return { rows, level: hasLevel ? shareOf(first.instances[0], first.range) : 0, look: isOn ? "on" : "" };
    },
    details: (part) => (byPart.get(part.id) ?? []).map((track) => [track.path, trackText(track, cursor.time)]),
  };
}

/** @param {DiagramView} view */
function stillDiagram(view) {
  return savable(html("figure", { class: "panel" }, html("figcaption", {}, "Diagram"), view.element), "Diagram", null);
}

/**
 * @param {Diagram} diagram
 * @param {import("./story.js").Cursor | null} cursor
 */
export function modelView(diagram, cursor) {
  if (!cursor) return stillDiagram(new DiagramView(diagram, { widest: () => [], now: () => ({ rows: [] }) }));
  const { story } = cursor;
  const view = new DiagramView(diagram, storyReadings(cursor));
  const jumps = story.tracks.filter((track) => track.stepped).flatMap((track) => track.times);
  const moments = [...new Set([story.start, ...jumps, story.end])].sort((a, b) => a - b);
  // About six changes in a second at first, and no less than half a minute for the whole run.
  const early = moments.slice(0, 500);
  const pace = Math.min((6 * (early[early.length - 1] - story.start)) / early.length, (story.end - story.start) / 30);
  const { bar, show } = controls({
    first: story.start,
    last: story.end,
    pace,
    step: "any",
    position: () => cursor.time,
    go: (time) => cursor.moveTo(time),
    skip(direction) {
      const passed = leading(moments, (it) => (direction > 0 ? it <= cursor.time : it < cursor.time));
      cursor.moveTo(moments[direction > 0 ? passed : passed - 1] ?? cursor.time);
    },
  });
  const update = () => {
    show(cursor.time, timeText(story.clock, cursor.time));
    view.update();
  };
  cursor.onMove.push(update);
  update();
  const caption = html("figcaption", {}, `Replay of ${replicationName(story)}`);
  const hasOthers = story.bands.some((it) => it.replications > 1);
  const key =
    hasOthers && html("p", { class: "key" }, "These are the values of one replication, not the medians of the charts.");
  return savable(html("figure", { class: "panel replay" }, caption, key, bar, view.element), "Diagram", null);
}

/** @param {Witness} witness */
export function witnessView({ diagram, initial, steps, faulty }) {
  /** How many steps are done, with the share of the next that has passed. */
  let position = steps.length;
  let tokens = new Map(initial);
  const done = () => Math.floor(position);
  const view = new DiagramView(diagram, {
    widest: (part) => (tokens.has(part.id) ? ["0000"] : []),
    now({ id }) {
      const count = tokens.get(id);
      const isOn = count ?? steps[done() - 1]?.part === id;
      const look = done() === steps.length && faulty.includes(id) ? "faulty" : isOn ? "on" : "";
      return { rows: count ? [count > 3 ? String(count) : "●".repeat(count)] : [], look };
    },
  });
  if (steps.length === 0) return stillDiagram(view);

  const items = steps.map((step, at) =>
    html(
      "li",
      {},
      button(step.text, () => go(at + 1)),
      " ",
      sourceLink(step.lines),
    ),
  );
  const list = refill(html("ol", { class: "steps", "aria-label": "Steps of the run" }), items);
  /** @param {number} to */
  function go(to) {
    position = clamp(to, 0, steps.length);
    tokens = new Map([...initial, ...steps.slice(0, done()).flatMap((step) => step.tokens)]);
    items.forEach((item, at) => item.setAttribute("aria-current", String(at + 1 === done())));
    list.scrollTop = (items[done() - 1]?.offsetTop ?? 0) - list.clientHeight / 2;
    show(done(), `step ${done()} of ${steps.length}`);
    view.update();
  }
  const skip = (/** @type {number} */ direction) => go(done() + direction);
  const { bar, show } = controls({
    first: 0,
    last: steps.length,
    pace: 1,
    step: 1,
    position: () => position,
    go,
    skip,
  });
  go(position);
  const caption = "The run, step by step";
  const figure = html("figure", { class: "panel replay" }, html("figcaption", {}, caption), bar, view.element, list);
  return savable(figure, caption, () => [["step", "what"], ...steps.map((step, at) => [at + 1, step.text])]);
}
