// Bundles the extension into dist/, with the licences of all that is in the bundle.

const fs = require("node:fs");
const path = require("node:path");
const { buildSync } = require("esbuild");

const { metafile } = buildSync({
  entryPoints: ["extension.js"],
  outdir: "dist",
  bundle: true,
  minify: true,
  metafile: true,
  platform: "node",
  external: ["vscode"],
});

const packageOf = (/** @type {string} */ file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? "../..";
const licences = [...new Set(Object.keys(metafile.inputs).map(packageOf))].flatMap((folder) =>
  fs
    .readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map(
      (name) =>
        `${folder === "../.." ? "situa" : path.basename(folder)}\n\n${fs.readFileSync(path.join(folder, name))}`,
    ),
);
fs.writeFileSync("dist/licences.txt", licences.join("\n\n"));
