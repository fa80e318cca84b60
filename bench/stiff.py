#!/usr/bin/env python3
"""The CPU time of one solution of each public stiff problem, in Situa and in diffsol: stiff.py [PROBLEM...]

The error is the greatest relative one at the end, against diffsol's BDF at its finest. Situa runs at a coarse tolerance
and at its default. diffsol then gets the coarsest tolerance at which it errs no more, and the quicker of its methods.
Compiling is left out for both.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from compare import BUILT, RIVALS
from timing import ROOT, ROUNDS, Command, best_of, built_situa, timed

PROBLEMS = ("robertson", "hires", "van-der-pol", "oregonator", "pollution", "brusselator")
OUR_TOLERANCES = (1e-5, 1e-8)
THEIR_TOLERANCES = [10 ** (-quarters / 4) for quarters in range(12, 50)]
FINEST = 1e-14
# Above this, a method of diffsol has lost, and is not tried further.
HOPELESS_S = 0.5
SAMPLE_S = 0.1


def built_diffsol() -> Path:
    """The program that DIFFSOL names, or else a fresh release build."""
    if named := os.environ.get("DIFFSOL"):
        return Path(named)
    build = ["cargo", "build", "--quiet", "--release", "--example", "diffsol_stiff", "--locked"]
    subprocess.run([*build, "--target-dir", BUILT], cwd=RIVALS, check=True)
    return BUILT / "release/examples/diffsol_stiff"


def time_of_one(command: Callable[[int], Command]) -> float:
    """`command` is given the number of solutions."""
    alone, few = best_of(1, command(2), command(6))
    repeats = max(4, round(SAMPLE_S / max((few.cpu - alone.cpu) / 4, 5e-4)))
    alone, many = best_of(ROUNDS, command(2), command(2 + repeats))
    return (many.cpu - alone.cpu) / repeats


def compare(situa: Path, diffsol: Path, problem: str, tolerance: float, folder: Path) -> str:
    text = (ROOT / f"bench/stiff/{problem}.situa").read_text(encoding="utf-8")
    model = folder / f"{problem}.situa"
    # A model with no draw is run only once.
    model.write_text(
        text.replace("experiment {", f"param draw = uniform(0, 1)\nexperiment {{ tolerance {tolerance};"), "utf-8"
    )

    def ours(repeats: int) -> Command:
        return [situa, "run", model, f"--replications={repeats}", "--threads=1", "--json"]

    measures = json.loads(timed(ours(1)).output)["measures"]
    found = {int(name.removeprefix("end")) - 1: measure["mean"] for name, measure in measures.items()}
    exact = json.loads(timed([diffsol, problem, "bdf", FINEST, 1]).output)

    def error(end: list[float] | dict[int, float]) -> float:
        return float(max(abs(end[state] / exact[state] - 1) for state in found))

    def theirs(method: str) -> tuple[float, str]:
        for tried in THEIR_TOLERANCES:
            once = timed([diffsol, problem, method, tried, 1])
            reached = error(json.loads(once.output))
            if reached <= error(found) or once.cpu > HOPELESS_S:
                break
        time = (
            once.cpu if once.cpu > HOPELESS_S else time_of_one(lambda count: [diffsol, problem, method, tried, count])
        )
        return time, f"{method} at {tried:.0e}, error {reached:.0e}"

    our_time, (their_time, how) = time_of_one(ours), min(theirs("bdf"), theirs("esdirk"))
    return (
        f"{problem:12} Situa {1e3 * our_time:6.2f} ms (at {tolerance:.0e}, error {error(found):.0e})"
        f"   diffsol {1e3 * their_time:6.2f} ms ({how})   ratio {our_time / their_time:.2f}"
    )


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PROBLEMS):
        sys.exit(f"{__doc__}\nThe problems are: {', '.join(PROBLEMS)}")
    programs = built_situa(), built_diffsol()
    with TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or PROBLEMS:
            for own in OUR_TOLERANCES:
                print(compare(*programs, chosen, own, Path(scratch)), flush=True)
