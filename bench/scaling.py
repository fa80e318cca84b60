#!/usr/bin/env python3
"""How Situa's cost grows with features and size: scaling.py [TOPIC...]"""

import random
import shutil
import sys
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import ROOT, ROUNDS, Command, Timing, best_of, built_situa

situa = cache(built_situa)


def run(model: str, *flags: object, **params: object) -> Command:
    settings = [f"--set={name}={value}" for name, value in params.items()]
    return [situa(), "run", ROOT / f"bench/scaling/{model}.situa", "--json", "--threads=1", *flags, *settings]


def nanoseconds(timing: Timing) -> float:
    return timing.cpu / timing.measure("work") * 1e9


def show(label: str, figure: float, unit: str) -> None:
    print(f"{label:58}{figure:10.4g} {unit}", flush=True)


def show_each(commands: dict[str, Command], unit: str) -> None:
    for label, timing in zip(commands, best_of(ROUNDS, *commands.values()), strict=True):
        show(label, nanoseconds(timing), f"ns {unit}")


def lines() -> None:
    commands = {
        "line of 20 stations": run("line"),
        "with by, hold, preemption and breakdowns": run("rich-line"),
        "line of 2,000 stations": run("line", "--until=10000", stations=2000),
    }
    show_each(commands, "a service")


def waiting() -> None:
    for model, label in ("ordered", "take by"), ("patience", "take after"), ("matching", "matching on a key"):
        show_each({f"{label}, {size:,} waiting": run(model, waiting=size) for size in (100, 10**4, 10**6)}, "a take")


def growth() -> None:
    for model in sorted((ROOT / "bench/scaling/waits").glob("*.situa")):
        small, large = best_of(ROUNDS, *(run(f"waits/{model.stem}", size=size) for size in (10**4, 10**5)))
        show(f"{model.stem.replace('-', ' ')}, ten times the size", large.cpu / small.cpu, "times as long")


def calendar() -> None:
    kinds = ("spread", "tied", "far_apart")
    commands = {f"100,000 pending, delays {kind.replace('_', ' ')}": run("crowd", delays=kind) for kind in kinds}
    show_each(commands, "an event")
    show_each({"queue whose time-outs are all cancelled": run("cancelled")}, "a service")


def size() -> None:
    sizes = (10**4, 10**5, 10**6, 10**7)
    timings = best_of(ROUNDS, *(run("crowd", f"--until={max(2, 5 * 10**6 // size)}", size=size) for size in sizes))
    for size, timing in zip(sizes, timings, strict=True):
        show(f"{size:,} pending", nanoseconds(timing), "ns an event")
    show("a pending activity", (timings[-1].peak_bytes - timings[0].peak_bytes) / (sizes[-1] - sizes[0]), "bytes")


def replications() -> None:
    (tiny,) = best_of(ROUNDS, run("tiny", "-n1000000"))
    show("a million tiny replications", tiny.cpu, "µs each")
    command = [situa(), "run", ROOT / "bench/scaling/line.situa", "--json", "--until=5000", "-n200"]
    one, two = best_of(ROUNDS, [*command, "--threads=1"], [*command, "--threads=2"])
    show("two threads against one", one.wall / two.wall, "times as fast")


def stiff() -> None:
    for model, least in ("hubs", 100), ("shared-mean", 200), ("ring", 200), ("plate", 400):
        sizes = (least, 10 * least)
        for size, timing in zip(sizes, best_of(ROUNDS, *(run(model, size=size) for size in sizes)), strict=True):
            show(f"stiff {model.replace('-', ' ')} of size {size:,}", timing.cpu * 1e3, "ms")


def start() -> None:
    flagship = ROOT / "examples/mine-and-lake/mine-and-lake.situa"
    commands = {
        "small model, from start to answer": run("tiny"),
        "flagship, compiled and started": [situa(), "run", flagship, "--json", "-n1", "--warmup=0", "--until=1e-6"],
        "process of 10 instances, compiled and started": run("tanks", size=10),
        "process of 100,000 instances, compiled and started": run("tanks", size=100_000),
    }
    for label, timing in zip(commands, best_of(3 * ROUNDS, *commands.values()), strict=True):
        show(label, timing.wall * 1e3, "ms")


def copies() -> None:
    sizes = {4: 2000, 400: 200, 40_000: 3}
    commands = {f"look-ahead, {n:,} pending": run("look-ahead", f"--until={end}", size=n) for n, end in sizes.items()}
    for end in 1000, 10_000:
        commands[f"look-ahead, {100 * end:,} jobs collected"] = run("collecting", f"--until={end}")
    show_each(commands, "a copy")


def sums() -> None:
    for model, label, unit in ("place-sum", "a place", "an event"), ("array-sum", "an array", "a job"):
        show_each({f"folds over {label} of {size:,}": run(model, size=size) for size in (20, 1000, 100_000)}, unit)


def compilation() -> None:
    sizes = (5000, 50_000)
    with TemporaryDirectory() as folder:
        models = [written_out(Path(folder, f"{size}.situa"), size) for size in sizes]
        timings = best_of(ROUNDS, *([situa(), "run", model, "--json"] for model in models))
    for size, timing in zip(sizes, timings, strict=True):
        show(f"{size:,} transitions that share a resource, compiled", timing.cpu / size * 1e3, "ms each")
        show("at its peak", timing.peak_bytes / 1e6, "MB")


def written_out(path: Path, size: int) -> Path:
    """A line of that many stations, each declared by itself, that share one crew. Its run takes next to no time."""
    stations = (
        f"place buffer{i + 1}: Job\n"
        f"transition serve{i} {{ take job from buffer{i}; hold 1 of crew; delay 1; put job into buffer{i + 1} }}\n"
        for i in range(size)
    )
    head = "entity Job {}\nplace crew = 3\nplace buffer0: Job = 5 of Job\n"
    path.write_text(head + "".join(stations) + "measure work = serve0.done\nexperiment { until 1; replications 1 }\n")
    return path


def logs() -> None:
    sizes, replications = (10**5, 10**6), 10
    with TemporaryDirectory() as folder:
        models = [with_log(Path(folder, str(size)), size) for size in sizes]
        checks = best_of(ROUNDS, *([situa(), "check", model] for model in models))
        for size, timing in zip(sizes, checks, strict=True):
            show(f"a log of {size:,} rows, loaded", timing.cpu / size * 1e9, "ns a row")
            show("at its peak", timing.peak_bytes / size, "bytes a row")
        replay: Command = [situa(), "run", models[-1], "--json", "--threads=1"]
        for label, command in ("the log, replayed", replay), ("a source", run("source", f"--until={sizes[-1]}")):
            one, more = best_of(ROUNDS, [*command, "-n1"], [*command, f"-n{1 + replications}"])
            show(f"{label}: the first replication, with the start", nanoseconds(one), "ns an arrival")
            further = (more.cpu - one.cpu) / replications / more.measure("work")
            show(f"{label}: each further one", further * 1e9, "ns an arrival")


def with_log(folder: Path, size: int) -> Path:
    """A copy of `replay.situa`, beside a log of that many rows."""
    folder.mkdir()
    draws = random.Random(1)
    with (folder / "log.csv").open("w") as log:
        log.write("came,minutes\n")
        gaps = (draws.expovariate(1) for _ in range(size))
        log.writelines(f"{came:.4f},{draws.expovariate(2):.2f}\n" for came in accumulate(gaps))
    return Path(shutil.copy(ROOT / "bench/scaling/replay.situa", folder))


def folds() -> None:
    show_each({f"folds over {classes:,} classes": run("folds", classes=classes) for classes in (3, 1000)}, "a row")
    few, many = best_of(ROUNDS, run("folds", "--until=1e5"), run("folds"))
    show("ten million rows against 100,000", (many.peak_bytes - few.peak_bytes) / 1024, "kB more")


def networks() -> None:
    commands = {f"network of {size:,} salty ponds": run("network", size=size) for size in (100, 1000, 10_000)}
    show_each(commands, "an event")
    timings = best_of(ROUNDS, *(run("supply", size=size) for size in (100, 1000)))
    for size, timing in zip((100, 1000), timings, strict=True):
        show(f"{size:,} empty stores, rationed once", timing.cpu * 1e3, "ms")


TOPICS: dict[str, Callable[[], None]] = {
    topic.__name__: topic
    for topic in (
        lines,
        waiting,
        growth,
        calendar,
        size,
        replications,
        stiff,
        start,
        compilation,
        copies,
        sums,
        logs,
        folds,
        networks,
    )
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(TOPICS):
        sys.exit(f"{__doc__}\nThe topics are: {', '.join(TOPICS)}")
    for name in sys.argv[1:] or TOPICS:
        TOPICS[name]()
