// The studio serves only its own page, and keeps within its folder.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { Site, studioOf } from "./studio-harness.js";

const MODEL = "param x = 1\nmeasure y = x\n";
const UPGRADE = {
  Connection: "Upgrade",
  Upgrade: "websocket",
  "Sec-WebSocket-Version": 13,
  "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
};

/** A request to the test's own studio. */
function ask(site, path, headers = {}, method = "GET") {
  return new Promise((resolve, reject) => {
    const sent = request({ host: site.address.hostname, port: site.address.port, path, headers, method, agent: false });
    sent.on("upgrade", (response, socket) => {
      socket.destroy();
      resolve({ status: response.statusCode });
    });
    sent.on("response", async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: (await response.toArray()).join("") }),
    );
    sent.on("error", reject).end();
  });
}

/** The first reply to an order, over a connection of its own. */
function order(site, tab, message) {
  const exchange = ([token, text]) =>
    new Promise((resolve) => {
      const socket = new WebSocket(`ws://${location.host}/${token}/socket`);
      socket.addEventListener("open", () => socket.send(text));
      socket.addEventListener("message", ({ data }) => (socket.close(), resolve(JSON.parse(data))));
    });
  return tab.page.evaluate(exchange, [site.token, typeof message === "string" ? message : JSON.stringify(message)]);
}

test("without the token, or with another Host or Origin, nothing is served", async (t) => {
  const site = await new Site(t, { "m.situa": MODEL }).start("m.situa");
  const { host, origin, port } = site.address;
  assert.match(site.address.href, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
  const doors = (token) => [
    [`/?token=${token}`, {}, 200],
    [`/${token}/studio/web/main.js`, {}, 200],
    [`/${token}/socket`, UPGRADE, 101],
  ];
  const refused = async (...words) => {
    const { status, body } = await ask(site, ...words);
    assert.deepEqual([status, body], [403, ""], JSON.stringify(words));
  };
  for (const [path, headers, status] of doors(site.token)) {
    assert.equal((await ask(site, path, headers)).status, status);
    assert.equal((await ask(site, path, { ...headers, Origin: origin })).status, status);
    for (const Host of ["example.test", `example.test:${port}`, `localhost:${port}`, `${host}0`])
      await refused(path, { ...headers, Host });
    for (const Origin of ["null", "http://example.test", "http://127.0.0.1", `https://${host}`])
      await refused(path, { ...headers, Origin });
  }
  for (const token of ["", "0".repeat(32), site.token.slice(0, -1), `${site.token}0`]) {
    for (const [path, headers] of doors(token)) await refused(path, headers);
  }
  for (const path of ["/", "/m.situa", "/studio/web/main.js", "/favicon.ico"]) await refused(path);
  await refused("/", {}, "POST");
  for (const path of ["m.situa", "../m.situa", "studio/web/../../Cargo.toml", "%2e%2e/m.situa"]) {
    assert.equal((await ask(site, `/${site.token}/${path}`)).status, 404);
  }
  const { headers } = await ask(site, `/?token=${site.token}`);
  assert.match(headers["content-security-policy"], /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);

  const other = await new Site(t, {}).start();
  assert.notEqual(other.token, site.token);
  const taken = site.shell(`situa studio --no-open --port ${port}`);
  assert.equal(taken.status, 2);
  assert.match(taken.stderr, /cannot listen on port \d+.*leave `--port` out/s);
});

test("no path or link leads out of the folder, and only models are written", async (t) => {
  const site = new Site(t, {
    "m.situa": MODEL,
    "notes.txt": "mine",
    "../outer/secret.situa": "# the outer text\n",
    "sub/in.situa": MODEL,
  });
  const link = (target, path) => symlinkSync(target, join(site.folder, path));
  link("../outer/secret.situa", "linked.situa");
  link("../outer/nothing.situa", "dangling.situa");
  link("../outer", "door");
  link("../outer", "reservoir");
  link("notes.txt", "notes.situa");
  link("../outer/secret.situa", ".trap.unsaved.situa");
  link("sub/in.situa", "inner.situa");
  mkdirSync(join(site.folder, "folder.situa"));
  const tab = await (await site.start()).open();
  const before = readdirSync(site.folder);
  const paths = [
    [
      "../outer/secret.situa",
      "../new.situa",
      "sub/../../new.situa",
      "none/../../new.situa",
      join(site.folder, "../outer/secret.situa"),
    ],
    ["linked.situa", "dangling.situa", "door/secret.situa", "door/new.situa", "trap.situa"],
    ["notes.txt", "notes.situa", "new.sh", "folder.situa", "none/new.situa", "", "a\0.situa"],
  ].flat();
  for (const path of paths) {
    const opened = await order(site, tab, { do: "open", path });
    const edited = await order(site, tab, { do: "edit", path, text: "new", over: 0, save: true });
    assert.deepEqual([opened.type, edited.is_taken, edited.view], ["refused", false, null], path);
    assert.doesNotMatch(JSON.stringify([opened, edited]), /outer text|mine/);
  }
  for (const name of ["reservoir", "../x"])
    assert.equal((await order(site, tab, { do: "example", name })).type, "refused");
  assert.equal((await order(site, tab, "{not json")).type, "refused");
  assert.deepEqual(readdirSync(site.folder), before);
  assert.deepEqual(readdirSync(join(site.folder, "../outer")), ["secret.situa"]);
  assert.ok(!existsSync(join(site.folder, "../new.situa")));
  assert.deepEqual([site.read("../outer/secret.situa"), site.read("notes.txt")], ["# the outer text\n", "mine"]);

  assert.equal((await order(site, tab, { do: "open", path: "inner.situa" })).view.text, MODEL);
  assert.deepEqual((await order(site, tab, { do: "list" })).models, [
    "inner.situa",
    "m.situa",
    "trap.situa",
    "sub/in.situa",
  ]);
  assert.match(site.shell("situa studio --no-open linked.situa").stderr, /outside the studio's folder/);
  assert.match(site.shell("situa studio --no-open notes.txt").stderr, /does not end in `.situa`/);
});

test("a model reads nothing outside the folder", async (t) => {
  const rows = "time,level\n0,4321\n1,4321\n";
  const model = (file) =>
    `series s = read("${file}", column = "level") approx hold\nmeasure y = s\nexperiment { until 1 }\n`;
  const { site, tab } = await studioOf(t, model("in.csv"), {
    "in.csv": rows,
    "../out.csv": rows,
    "../out.situa": "let outer_name = oops(",
  });
  await tab.hasValue("y", "4321");
  symlinkSync("../out.csv", join(site.folder, "link.csv"));
  for (const text of [model("../out.csv"), model("link.csv"), 'use "../out.situa"\n']) {
    site.write("m.situa", text);
    await tab.hasText(text);
    await tab.shows(tab.region("Problems"), new RegExp(`${/"\W*(.*?)"/.exec(text)[1]}.*outside the studio's folder`));
    await tab.page.locator(".stage[data-state=old]").waitFor();
    assert.equal(await tab.region("Problems").locator(".problem").count(), 1);
  }
});

test("what a user wrote stays text", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const { tab, page } = await studioOf(
    t,
    `param \`${markup}\` = 2\nstate \`s${markup}\` = 0\nevery 1 { note "${markup}" }\nmeasure \`m${markup}\` = 1\nexperiment { until 3 }\n`,
  );
  await tab.settled();
  await tab.button("Step").click();
  await page.getByRole("tab", { name: "Log" }).click();
  for (const name of ["Knobs", "Measures", "Diagram", "Log"]) await tab.shows(tab.region(name), /<img src=x/);
  assert.equal(await page.locator("img").count(), 0);
});
