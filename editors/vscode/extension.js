// Starts `situa lsp` for the models that are open. All else is the server's work.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

async function start() {
  const command = vscode.workspace.getConfiguration("situa").get("command", "situa");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "situa" }));
  client = new LanguageClient("situa", "Situa", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    const remedy = 'Install Situa, or give its path in the setting "situa.command".';
    void vscode.window.showErrorMessage(`"${command} lsp" could not be started. ${remedy}`);
  }
}

async function stop() {
  if (client?.isRunning()) await client.stop();
}

async function restart() {
  await stop();
  await start();
}

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("situa.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("situa.command") && restart()),
  );
  await start();
}

module.exports = { activate, deactivate: stop };
