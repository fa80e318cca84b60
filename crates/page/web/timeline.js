// The Gantt chart: the director, scenarios, processes, transitions and entities on one axis. Below it, the log.

import { scale, timeLabel, timeText, timeTicks } from "./axes.js";
import { FONT, button, clipped, clippedWithin, html, penOf, savable, showTip, textWidth } from "./dom.js";
import { labelLooks, rowsOf, spansWithin } from "./lanes.js";
import { clamp, extent, grouped, leading, numberText } from "./numbers.js";
import { sourceLink } from "./source.js";
import { Zoom, replicationName } from "./story.js";
import { foldedTable } from "./table.js";
import { colour, responsive } from "./theme.js";

const LANE = 19;
const HEADING = 24;
const AXIS = 22;
const MOST_ALIKE = 3;
/** In the first view the busiest lane has about this many spans. */
const FIRST_SPANS = 40;

/** @typedef {import("./lanes.js").Row} Row */

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} paint
 */
function striped(pen, paint) {
  const tile = html("canvas", { width: 5, height: 1 });
  const own = penOf(tile);
  own.fillStyle = paint;
  own.fillRect(0, 0, 3, 1);
  const pattern = pen.createPattern(tile, "repeat");
  pattern?.setTransform(new DOMMatrix().rotate(45));
  return pattern ?? paint;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Row} row
 * @param {number} y its top
 * @param {Pair} range
 * @param {Pair} pixels
 */
function drawRow(pen, row, y, range, pixels) {
  const x = (/** @type {number} */ time) => clamp(scale(range, pixels)(time), ...pixels);
  /** @type {Record<string, string | CanvasPattern>} */
  const paints = { text: colour("text") };
  const [spans, first] = [spansWithin(row, range), leading(row.spans, (span) => span[1] < range[0])];
  spans.forEach((span, at) => {
    const { text, paint, strength, isMarker, isQuiet, stripes } = row.look(span);
    const [left, width] = [x(span[0]), x(span[1]) - x(span[0])];
    pen.fillStyle = stripes ? (paints[stripes] ??= striped(pen, colour(paint))) : (paints[paint] ??= colour(paint));
    pen.globalAlpha = span[0] === span[1] ? 1 : strength;
    if (isMarker) pen.fill(new Path2D(`M${left} ${y + 3}l5 6l-5 6l-5 -6z`));
    else if (span[0] === span[1]) pen.fillRect(left - 1, y + 3, spans.length > 150 ? 0.7 : 2.5, LANE - 6);
    else
      pen.fillRect(left, y + 2, width > 4 ? width - 1 : Math.max(width, row.group === "Scenarios" ? 1 : 0), LANE - 4);
    pen.globalAlpha = 1;
    // Entities follow each other in a row, and must not look like one.
    if (span[3] && span[3] !== row.spans[first + at - 1]?.[3] && span[0] >= range[0] && spans.length < 200) {
      pen.fillStyle = paints.text;
      pen.fillRect(left, y + 1, 1.5, LANE - 2);
    }
    const room = isMarker ? x(spans[at + 1]?.[0] ?? range[1]) - left - 16 : width - 8;
    if (isQuiet || room < 24) return;
    const short = textWidth(text, "11px") > room && !isMarker ? text.replace(/.*\./, "") : text;
    pen.fillStyle = paints.text;
    pen.fillText(clipped(short, room, "11px"), left + (isMarker ? 9 : 4), y + 13);
  });
  pen.strokeStyle = colour("line");
  pen.beginPath();
  for (let left = x(row.until ?? Infinity); left < pixels[1] - 8; left += 8) {
    pen.moveTo(left, y + LANE - 3);
    pen.lineTo(left + 8, y + 3);
  }
  pen.stroke();
}

/**
 * @param {Story} story
 * @param {Row} row
 * @param {Span} span
 */
function spanLines({ clock, end }, row, span) {
  const [[from, to, , entity], { text, tip = [] }] = [span, row.look(span)];
  const isCut = to === (row.until ?? end) ? " or more" : "";
  const length = to > from ? `, for ${numberText(to - from)} ${clock.unit ?? ""}`.trimEnd() + isCut : "";
  return [`${entity ? `entity #${entity}` : row.name}: ${text}`, ...tip, timeText(clock, from) + length];
}

/**
 * @param {Story} story
 * @param {Row} row
 * @param {number} time
 * @param {number} reach how near a span must be
 */
function spanTip(story, row, time, reach) {
  if (row.until !== null && time > row.until) return ["This lane is left out from here on."];
  const near = spansWithin(row, [time - reach, time + reach]);
  const under = near.filter((span) => span[0] <= time && time < span[1]);
  const lines = (under.length > 0 ? under : near.slice(0, 3)).flatMap((span) => spanLines(story, row, span));
  return lines.length === 0 && row.group === "Processes" ? [`${row.name}: passive`] : lines;
}

/**
 * Close enough to tell the spans apart, and around the director's first act if all the lanes reach that far.
 * @param {Story} story
 * @param {Row[]} rows
 * @returns {Pair}
 */
function firstView({ start, end, log }, rows) {
  const ends = rows.map((row) => row.spans[FIRST_SPANS]?.[0] ?? end).filter((it) => it > start);
  const [length, known] = [Math.min(end, ...ends) - start, Math.min(end, ...rows.map((row) => row.until || end))];
  const act = log.find((entry) => entry.reason !== null && entry.time < known)?.time ?? start;
  const from = clamp(act - 0.6 * length, start, known - length);
  return [from, from + length];
}

/** @param {import("./story.js").Cursor} cursor */
function logView(cursor) {
  const { log, clock } = cursor.story;
  const why = (/** @type {string | null} */ reason) => reason?.replace(/ \(line \d+\)$/, "") ?? "a note";
  const rows = log.map(({ time, text, reason, lines }) => {
    const when = button(timeText(clock, time), () => cursor.moveTo(time), { class: "when", title: "Show this moment" });
    return [when, text, why(reason), sourceLink(lines)];
  });
  const heads = ["time", "what", "why", "where"].filter((_, column) => rows.some((row) => row[column]));
  const shown = rows.map((row) => row.slice(0, heads.length));
  const caption = log.every((entry) => entry.reason === "")
    ? "The director's acts"
    : "The director's acts and the model's notes";
  const texts = () => [
    ["time", "what", "why"],
    ...log.map((it) => [timeText(clock, it.time), it.text, why(it.reason)]),
  ];
  return (
    log.length > 0 &&
    foldedTable(
      caption,
      heads.map((head) => `<${head}`),
      shown,
      texts,
    )
  );
}

/**
 * Which entities have a row, in words.
 * @param {Story} story
 */
function entitiesKey({ entities: [shown, all] }) {
  const [some, many] = [shown, all].map((count) => count.toLocaleString("en-US"));
  const choice = ` Of ${many}, the ${some} that found a free row are shown, so busy times have fewer than their share.`;
  return shown > 0 && `Each entity is shown from its start, which is a dark tick.${shown < all ? choice : ""}`;
}

/** @param {import("./story.js").Cursor} cursor */
export function timelineView(cursor) {
  const { story } = cursor;
  const rows = rowsOf(story);
  let height = AXIS;
  const tops = rows.map((row, at) => (height += (row.group === rows[at - 1]?.group ? 0 : HEADING) + LANE) - LANE);
  const zoom = new Zoom(cursor, () => draw(holder.clientWidth), firstView(story, rows));
  const { sheet, place } = zoom.overlay("Timeline");
  const canvas = html("canvas");
  const holder = responsive(html("div", { class: "gantt" }, canvas, sheet), draw);
  const axis = html("div", { class: "axis-name" });
  const readout = html("p", { class: "bar-readout", role: "status" });
  /** The positions of the row and of the span that the keys have chosen. */
  let [lane, bar] = [-1, -1];
  sheet.ariaLabel = "Timeline. Up and down choose a lane, left and right a bar in it, and plus and minus zoom.";

  /** @param {number} width */
  function draw(width) {
    const gutter = clamp(extent(rows.map((row) => textWidth(row.name, "11px")))[1] + 20, 90, width / 3);
    const pixels = /** @type {Pair} */ ([gutter, width - 16]);
    const [pen, density] = [penOf(canvas), Math.max(devicePixelRatio, 2)];
    Object.assign(canvas, { width: width * density, height: (height + 4) * density });
    canvas.style.width = `${width}px`;
    sheet.style.cssText = `left: ${gutter}px; right: 16px; top: ${AXIS}px`;
    pen.scale(density, density);
    pen.font = `11px ${FONT}`;
    for (const { at, label } of timeTicks(story.clock, zoom.range, (width - gutter) / 80)) {
      const x = scale(zoom.range, pixels)(at);
      pen.fillStyle = colour("grid");
      pen.fillRect(Math.round(x), AXIS - 4, 1, height);
      pen.fillStyle = colour("muted");
      pen.fillText(label, Math.min(x - textWidth(label, "11px") / 2, width - textWidth(label, "11px")), 12);
    }
    rows.forEach((row, at) => {
      if (row.group !== rows[at - 1]?.group) {
        pen.fillStyle = colour("line");
        pen.fillRect(0, tops[at] - HEADING + 4, pixels[1], 1);
        [pen.font, pen.fillStyle] = [`600 12px ${FONT}`, colour("text")];
        pen.fillText(row.group, 0, tops[at] - 4);
      }
      [pen.font, pen.fillStyle] = [`11px ${FONT}`, colour("muted")];
      pen.fillText(clippedWithin(row.name, gutter - 10, "11px"), 6, tops[at] + 13);
      drawRow(pen, row, tops[at], zoom.range, pixels);
    });
    if (lane >= 0) {
      const x = (/** @type {number} */ time) => clamp(scale(zoom.range, pixels)(time), ...pixels);
      const [from, to] = rows[lane].spans[bar] ?? zoom.range;
      [pen.strokeStyle, pen.lineWidth] = [colour("text"), 2];
      pen.strokeRect(x(from) - 2, tops[lane], x(to) - x(from) + 4, LANE);
    }
    axis.textContent = timeLabel(story.clock, zoom.range);
    place();
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const on = lane >= 0 && { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!(down || on) || event.altKey || rows.length === 0) return;
    event.preventDefault();
    event.stopPropagation();
    const time = rows[lane]?.spans[bar]?.[0] ?? (zoom.holds(cursor.time) ? cursor.time : zoom.range[0]);
    lane = clamp(lane + (down ?? 0), 0, rows.length - 1);
    const row = rows[lane];
    bar = clamp(on ? bar + on : leading(row.spans, (it) => it[1] < time), 0, row.spans.length - 1);
    const span = row.spans[bar];
    readout.textContent = span ? spanLines(story, row, span).join(" · ") : `${row.name}: nothing`;
    if (span && (span[1] < zoom.range[0] || span[0] > zoom.range[1]))
      zoom.show(span[0] - zoom.length / 10, zoom.length);
    if (span && on) cursor.moveTo(span[0]);
    draw(holder.clientWidth);
    const y = canvas.getBoundingClientRect().top + tops[lane];
    scrollBy(0, y - clamp(y, 80, innerHeight - 110));
  }

  /** @param {PointerEvent} event */
  function pointed(event) {
    const y = event.clientY - canvas.getBoundingClientRect().top;
    const row = rows[tops.findIndex((top) => top <= y && y < top + LANE)];
    const time =
      zoom.range[0] + (zoom.length * (event.clientX - sheet.getBoundingClientRect().left)) / sheet.clientWidth;
    return row ? spanTip(story, row, time, (5 * zoom.length) / sheet.clientWidth) : [];
  }

  holder.addEventListener("keydown", press, { capture: true });
  sheet.addEventListener("pointermove", (event) => showTip(event, pointed(event)));
  sheet.addEventListener(
    "pointerdown",
    (event) => (readout.textContent = pointed(event).join(" · ") || "No bar is there."),
  );
  sheet.addEventListener("pointerleave", (event) => showTip(event, []));
  const used = new Set(story.lanes.flatMap((it) => it.spans.map((span) => span[2])));
  const looks = labelLooks(story).filter((_, label) => used.has(label));
  // Labels that look alike share an entry, so that no colour seems to stand for only one of them.
  const keys = [...grouped(looks, (it) => it.stripes ?? `${it.paint} ${it.strength}`).values()].map((alike) => {
    const [{ paint, strength, stripes }] = alike;
    const ink = `var(--${paint})`;
    const fill = stripes ? `repeating-linear-gradient(-45deg, ${ink} 0 3px, transparent 3px 5px)` : ink;
    const names = alike.slice(0, MOST_ALIKE).map((it) => it.text);
    const text = stripes ? `${stripes} in a job` : names.join(" or ") + (alike.length > MOST_ALIKE ? " or others" : "");
    return html("span", {}, html("i", { class: "swatch", style: `background: ${fill}; opacity: ${strength}` }), text);
  });
  const lacking = story.tracks.filter(
    (it) => ["step", "transition"].includes(it.kind) && !rows.some((row) => row.name === it.path),
  );
  const figure = html("figure", { class: "panel timeline" }, [
    html("figcaption", {}, `What happens in ${replicationName(story)}`),
    html(
      "div",
      { class: "toolbar" },
      zoom.buttons(),
      html("span", { class: "hint" }, "Drag to zoom. To read a bar, point at it, tap it or use the arrow keys."),
    ),
    axis,
    holder,
    readout,
    html(
      "div",
      { class: "legend" },
      keys,
      lacking.length > 0 && `${lacking.length} more steps and transitions have no lane.`,
    ),
    html("p", { class: "key" }, entitiesKey(story)),
  ]);
  const unit = story.clock.unit ? ` (${story.clock.unit})` : "";
  savable(figure, "Timeline", () => [
    ["group", "lane", "entity", "what", `from${unit}`, `to${unit}`],
    ...rows.flatMap((row) =>
      row.spans.map((it) => [row.group, row.name, it[3] || null, row.look(it).text, it[0], it[1]]),
    ),
  ]);
  return html("div", { class: "stack" }, figure, logView(cursor));
}
