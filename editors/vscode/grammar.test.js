// The grammar, as the tokenizer of VS Code reads it.

const assert = require("node:assert");
const fs = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

/** Each piece of a line that has a colour, as its text and the first two words of its scope. */
async function coloured(/** @type {string} */ line) {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => JSON.parse(fs.readFileSync("situa.tmLanguage.json", "utf8")),
  });
  const grammar = await registry.loadGrammar("source.situa");
  const tokens = grammar?.tokenizeLine(line, textmate.INITIAL).tokens.filter((token) => token.scopes.length > 1);
  const kind = (/** @type {string} */ scope) => scope.split(".").slice(0, 2).join(".");
  return tokens?.map((token) => `${line.slice(token.startIndex, token.endIndex)} ${kind(token.scopes[1])}`);
}

test("keywords, names, numbers and units are told apart", async () => {
  assert.deepStrictEqual(await coloured('at 2.5 m^3/s { take größe from q; rate = f("#") } # done'), [
    "at keyword.control",
    "2.5 constant.numeric",
    "m^3/s support.type",
    "take keyword.control",
    "größe variable.other",
    "from keyword.control",
    "q variable.other",
    "rate variable.other",
    "= keyword.operator",
    "f entity.name",
    '"#" string.quoted',
    "# done comment.line",
  ]);
});

test("the word after a number is no unit if it starts a clause", async () => {
  assert.deepStrictEqual(await coloured("hold 1 of crew"), [
    "hold keyword.control",
    "1 constant.numeric",
    "of keyword.control",
    "crew variable.other",
  ]);
});
