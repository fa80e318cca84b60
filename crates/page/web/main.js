// Draws the page from its data.

import { chartsView } from "./charts.js";
import { html, onSavable, visit } from "./dom.js";
import { cardView, intervalsView, sharesView } from "./figures.js";
import { plotView } from "./plot.js";
import { modelView, witnessView } from "./replay.js";
import { sankeyView } from "./sankey.js";
import { offerSaving } from "./save.js";
import { keepSources, sourcesView } from "./source.js";
import { Cursor } from "./story.js";
import { Dial, controlsView, sweptView } from "./sweep.js";
import { tableView } from "./table.js";
import { followWindow, themeButton } from "./theme.js";
import { timelineView } from "./timeline.js";

/**
 * @param {Block} block
 * @param {Cursor | null} cursor
 * @param {Dial | null} dial
 * @returns {HTMLElement | null}
 */
function blockView(block, cursor, dial) {
  switch (block.type) {
    case "answer": {
      const details = block.details.map((sentence) => html("p", {}, sentence));
      return html("div", { class: `answer ${block.tone}` }, html("p", { class: "conclusion" }, block.text), details);
    }
    case "text":
      return html("p", { class: "text" }, block.text);
    case "prose":
      return html("p", { class: "prose" }, block.text);
    case "remark": {
      const notes = block.notes.map((note) => html("p", { class: "text" }, note));
      const whole =
        block.rendered && html("details", {}, html("summary", {}, "In full"), html("pre", {}, block.rendered));
      return html(
        "div",
        { class: `answer remark ${block.tone}` },
        html("p", { class: "headline" }, block.text),
        notes,
        whole,
      );
    }
    case "shares":
      return sharesView(block);
    case "controls":
      return dial && controlsView(dial);
    case "swept":
      return dial && sweptView(dial, block);
    case "list": {
      const items = block.items.map((item) => html("li", {}, item));
      return html("div", { class: "list" }, block.caption && html("h3", {}, block.caption), html("ul", {}, items));
    }
    case "code":
      return html(
        "figure",
        { class: "panel" },
        block.caption && html("figcaption", {}, block.caption),
        html("pre", {}, block.text),
      );
    case "cards":
      return html("div", { class: "cards" }, block.cards.map(cardView));
    case "table":
      return tableView(block);
    case "intervals":
      return intervalsView(block);
    case "plot":
      return plotView(block);
    case "grid":
      return html(
        "div",
        { class: "side-by-side" },
        block.blocks.map((inner) => blockView(inner, cursor, dial)),
      );
    case "model":
      return modelView(block, cursor);
    case "sankey":
      return sankeyView(block);
    case "witness":
      return witnessView(block);
    case "charts":
      return cursor && chartsView(cursor, block, dial);
    case "timeline":
      return cursor && timelineView(cursor);
    case "sources":
      return sourcesView();
  }
}

/** @param {Page} page */
function drawPage({ title, kind, facts, sections, story, sweep }) {
  const [cursor, dial] = [story && new Cursor(story), sweep && new Dial(sweep)];
  onSavable.push(offerSaving);
  keepSources(sections.flatMap((it) => it.blocks).flatMap((block) => (block.type === "sources" ? block.files : [])));
  const views = sections.map((section) => {
    const blocks = section.blocks.map((block) => blockView(block, cursor, dial));
    return html(
      "section",
      { class: "stack", "aria-label": section.title, tabindex: -1 },
      html("h2", {}, section.title),
      blocks,
    );
  });
  // A notebook shows the page in a frame with no address of its own, where a plain link would leave it.
  const links = views.map((view, position) => {
    const link = html("a", { href: "#" }, sections[position].title);
    link.addEventListener("click", (event) => {
      event.preventDefault();
      visit(view);
    });
    return link;
  });
  const remarks = sections.flatMap((it) => it.blocks).filter((block) => block.type === "remark");
  const errors = remarks.filter((it) => it.tone === "bad").length;
  const counts = [
    [errors, "error", "bad"],
    [remarks.length - errors, "warning", "open"],
  ].map(
    ([count, noun, tone]) =>
      count !== 0 && html("span", { class: `badge ${tone}` }, `${count} ${noun}${count === 1 ? "" : "s"} below`),
  );
  document.title = `${title}: ${kind.toLowerCase()}`;
  document.body.append(
    html("nav", { "aria-label": "Sections" }, html("div", {}, links, themeButton())),
    html(
      "main",
      {},
      html(
        "header",
        {},
        html("p", { class: "kind" }, kind),
        html("h1", {}, title),
        html("p", {}, facts.join(" · "), counts),
      ),
      views,
    ),
  );
  followWindow();
}

drawPage(JSON.parse(document.getElementById("data")?.textContent ?? ""));
