// Shows the start page, or the workbench of the model that the address names.

import { followWindow } from "../../page/web/theme.js";
import { Link } from "./link.js";
import { startPage } from "./start.js";
import { Workbench } from "./workbench.js";

const link = new Link();
let hasBegun = false;

followWindow();
link.onOpen.push(() => hasBegun || link.send({ do: "list" }));
link.onNews.push((news) => {
  if (news.type !== "folder" || hasBegun) return;
  hasBegun = true;
  const model = new URLSearchParams(location.search).get("model") ?? news.first_model;
  document.body.append(model ? new Workbench(link, news.path, model).element : startPage(link, news));
});
// A page that comes back from the browser's cache has lost its connection and its workers.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
