// The start page: the folder's models, a new file, and the examples.

import { html, refill } from "../../page/web/dom.js";
import { themeButton } from "../../page/web/theme.js";
import { addressOf } from "./link.js";
import { field, form, logo } from "./widgets.js";

/**
 * @param {import("./link.js").Link} link
 * @param {FolderNews} folder
 */
export function startPage(link, { path, models, examples }) {
  const message = html("p", { class: "message error", role: "alert" });
  link.onNews.push((news) => {
    if (news.type === "taken") location.assign(addressOf(news.path));
    if (news.type === "refused") refill(message, news.message);
  });
  link.onLost.push(() => refill(message, "The connection to the studio is lost. If it has ended, start it again."));
  link.onOpen.push(() => refill(message));

  const name = field("Name of the new model", {
    placeholder: "name",
    required: true,
    pattern: '[^.\\/\\\\:*?"<>\\|][^\\/\\\\:*?"<>\\|]*',
  });
  const create = () => location.assign(addressOf(`${name.value.trim().replace(/\.situa$/, "")}.situa`));
  const cards = examples.map((example, at) => {
    const title = example.name.replaceAll("-", " ");
    const card = html(
      "button",
      { type: "button", class: `example c${at % 7}` },
      html("strong", {}, title),
      html("span", {}, example.summary),
    );
    card.addEventListener("click", () => link.send({ do: "example", name: example.name }));
    return card;
  });
  const links = models.map((model) => html("a", { href: addressOf(model) }, model));
  return html("div", { class: "start", role: "main" }, [
    html("div", { class: "top" }, html("h1", {}, logo(), " studio"), themeButton()),
    html("p", { class: "motto" }, "Write a model, and see it move while you write it."),
    message,
    html("h2", {}, "Your models ", html("span", { class: "unit" }, `in ${path}`)),
    html(
      "div",
      { class: "models" },
      links,
      form("new", create, name, ".situa", html("button", { class: "primary" }, "New model")),
    ),
    html("h2", {}, "Examples ", html("span", { class: "unit" }, "each is copied into the folder when you open it")),
    html("div", { class: "examples" }, cards),
  ]);
}
