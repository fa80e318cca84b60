"""How soon `situa lsp` shows an error after a keystroke: from sending the change to receiving the diagnostics."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from timing import ROOT, built_situa

FLAGSHIP = ROOT / "examples/mine-and-lake/mine-and-lake.situa"

STATION = """\
object station{n} {{
  param work = {minutes} min between 1 min and 20 min
  place inbox: Job capacity 50
  place crew = 2
  state wear = 0
  let load = count(inbox) / 50
  transition serve {{
    take job from station{before}.inbox where job.size > 0 kg by job.born
    hold 1 of crew
    delay lognormal(work * (1 + wear), 1 min)
    if job.kind == urgent {{ observe stay = now - job.born }}
    wear += 0.001
    put job into inbox
  }}
  when wear > 0.5 and load < 0.1 {{ wear = 0 }}
  measure mean_stay = mean(stay)
}}
"""


def long_model(lines: int) -> str:
    head = """\
time in min
enum Kind { plain, urgent }
entity Job { size = 1 kg; kind = pick(plain: 3, urgent: 1) }
object station0 { place inbox: Job }
every exponential(5 min) { put Job into station0.inbox }
experiment { until 1 week }
"""
    count = -(-lines // STATION.count("\n"))
    return head + "".join(STATION.format(n=n + 1, before=n, minutes=2 + n % 7) for n in range(count))


class Server:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        assert process.stdout
        self.requests, self.answers = process.stdin, process.stdout

    def send(self, method: str, params: object, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.requests.flush()

    def receive(self) -> Any:  # noqa: ANN401
        length = int(self.answers.readline().split(b":")[1])
        self.answers.readline()
        return json.loads(self.answers.read(length))


def delays(situa: Path, path: Path, text: str) -> list[float]:
    """Types a new first line, a character at a time. Some of its prefixes are whole, and most have an error."""
    typed = "let typed_in_the_benchmark = 2 * (3 + 4)"
    with subprocess.Popen([situa, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        server, uri, found = Server(process), path.as_uri(), []
        server.send("initialize", {"capabilities": {}}, id=0)
        server.receive()
        server.send("initialized", {})
        document = {"uri": uri, "languageId": "situa", "version": 0, "text": "\n" + text}
        server.send("textDocument/didOpen", {"textDocument": document})
        assert server.receive()["params"]["diagnostics"] == []
        for column, character in enumerate(typed):
            at = {"line": 0, "character": column}
            change = {"range": {"start": at, "end": at}, "text": character}
            start = time.perf_counter()
            document = {"uri": uri, "version": column + 1}
            server.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
            told = server.receive()["params"]
            found.append(time.perf_counter() - start)
            assert told["version"] == column + 1
            assert told["diagnostics"], "each prefix has an error, or a formula that nothing uses"
        return found


def main() -> None:
    situa = built_situa()
    models = [
        ("mine-and-lake", FLAGSHIP.read_text(encoding="utf-8")),
        ("stations", long_model(5_000)),
        ("stations", long_model(50_000)),
    ]
    print("| model | lines | median | slowest |\n| --- | --- | --- | --- |")
    for name, text in models:
        times = [1000 * delay for delay in delays(situa, FLAGSHIP, text)]
        print(f"| {name} | {len(text.splitlines()):,} | {statistics.median(times):.0f} ms | {max(times):.0f} ms |")


if __name__ == "__main__":
    main()
