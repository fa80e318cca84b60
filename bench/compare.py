#!/usr/bin/env python3
"""Situa's CPU time beside that of plain Rust and of other simulators: compare.py [MODEL...]"""

import math
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from timing import ROOT, ROUNDS, Command, best_of, built_situa

RIVALS = ROOT / "bench/rivals"
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "rivals")
# SimPy would take minutes for each turn, so it runs this share of the model's time and its figure is scaled up.
SIMPY_SHARE = 0.1


class Model(NamedTuple):
    answer: float
    margin: float
    peers: tuple[str, ...]


MODELS = {
    "queue": Model(10.0, 0.3, ("NeXosim", "SimPy")),
    "line": Model(800 / 9, 2.5, ("NeXosim", "SimPy")),
    "crowd": Model(1.0, 0.002, ("NeXosim", "SimPy")),
    "ward": Model(1.586, 0.015, ("SimPy",)),
    # It starts empty, so SimPy's shorter run answers about 23.
    "shop": Model(24.75, 0.75, ("SimPy",)),
    "cascade": Model(1.0, 0.02, ()),
    "thermostat": Model(5 * math.log(11 / 9 * 3 / 2), 1e-4, ("diffsol",)),
    "site": Model(2784.0, 60.0, ()),
}


def build_rivals() -> None:
    steps: list[Command] = [
        ["cargo", "build", "--quiet", "--release", "--examples", "--locked", "--target-dir", BUILT],
        [sys.executable, "-m", "venv", BUILT / "venv"],
        [BUILT / "venv/bin/pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt"],
    ]
    for step in steps:
        subprocess.run([str(word) for word in step], cwd=RIVALS, check=True)


def compare(situa: Path, name: str, model: Model) -> str:
    commands: dict[str, Command] = {
        "plain Rust": [BUILT / "release/examples/plain", name],
        "Situa": [situa, "run", ROOT / f"bench/models/{name}.situa", "--threads=1", "--json"],
        "NeXosim": [BUILT / "release/examples/nexosim", name],
        "diffsol": [BUILT / "release/examples/diffsol"],
        "SimPy": [BUILT / "venv/bin/python", RIVALS / "in_simpy.py", name, SIMPY_SHARE],
    }
    entrants = ("plain Rust", "Situa", *model.peers)
    timings = best_of(ROUNDS, *(commands[entrant] for entrant in entrants))
    figures = []
    for entrant, timing in zip(entrants, timings, strict=True):
        share = SIMPY_SHARE if entrant == "SimPy" else 1
        answer = timing.measure("answer") if entrant == "Situa" else float(timing.output)
        if abs(answer - model.answer) > model.margin / math.sqrt(share):
            raise SystemExit(f"{name}: {entrant} answers {answer}, not {model.answer}")
        figures.append(f"{entrant} {timing.cpu / share / timings[0].cpu:.3g}")
    return f"{name:11}plain Rust {timings[0].cpu:.2f} s; as multiples of that: {', '.join(figures[1:])}"


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(MODELS):
        sys.exit(f"{__doc__}\nThe models are: {', '.join(MODELS)}")
    command = built_situa()
    build_rivals()
    for chosen in sys.argv[1:] or MODELS:
        print(compare(command, chosen, MODELS[chosen]), flush=True)
