#!/usr/bin/env python3
"""Runs the general queries and the steps of a nightly job with 64 threads, and simulates them on 16 and 64 cores."""

from __future__ import annotations

import argparse
import mmap
import os
import re
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from engines import Osmia, osmia_path, step_files, text_file
from queries import GENERAL
from replay import Strand, critical_path, parse_trace, replay
from steps import STEPS
from tables import TABLES

THREADS = 64
CORES = (16, 64)


class Simulation(NamedTuple):
    work: int
    speedups: list[float]
    path: Counter[str]


def simulate(statements: list[list[Strand]]) -> Simulation:
    """The statements of a script run one after another."""
    work = sum(strand.nanoseconds for strands in statements for strand in strands)
    speedups = [work / sum(replay(strands, cores) for strands in statements) for cores in CORES]
    return Simulation(work, speedups, sum(map(critical_path, statements), Counter()))


def touch_memory() -> None:
    """A virtual machine may hand idle memory back to its host. Using it again costs CPU time that is no engine's."""
    size = min(os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE // 2, 6 << 30)
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, size, 1 << 21):
            memory[offset] = 1


def traced(osmia: Osmia, home: Path, script: str, warm_up: str = "") -> Simulation:
    trace = home / "trace.jsonl"
    trace.unlink(missing_ok=True)
    touch_memory()
    osmia.run(f"{warm_up} SET osmia.trace.file={osmia_path(trace)[1:-1]}; {script};")
    return simulate([parse_trace(line) for line in trace.read_text(encoding="utf-8").splitlines()])


def measure(name: str, osmia: Osmia, home: Path, scale: float) -> Simulation:
    """A query is warm, as when it is timed beside DuckDB. A step starts cold, in a process of its own."""
    if name in GENERAL:
        return traced(osmia, home, GENERAL[name].sql, warm_up=f"{GENERAL[name].sql};")
    shutil.rmtree(home / "out", ignore_errors=True)
    osmia.run("DROP TABLE IF EXISTS result;")
    script = STEPS[name].sql.replace("$OUT", str(home / "out" / "osmia"))
    if "$FILES" in script:
        script = script.replace("$FILES", str(step_files(home, scale)))
    return traced(osmia, home, script)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="queries or steps, or `general` or `etl`; all by default")
    parser.add_argument("--osmia", default="build/osmia", help="the program")
    parser.add_argument("--dir", type=Path, default=Path(tempfile.gettempdir(), "osmia-bench"), help="keeps the data")
    parser.add_argument("--scale", type=float, default=1, help="1 is 30 million clicks")
    parser.add_argument("--runs", type=int, default=3, help="the one with the median speed-up counts")
    parser.add_argument("--keep", action="store_true", help="use the tables that the last run loaded")
    parser.add_argument("--one-thread", action="store_true", help="also give the work of a run with one thread")
    args = parser.parse_args()

    suites = {"general": list(GENERAL), "etl": list(STEPS)}
    scripts = {name: query.sql for name, query in GENERAL.items()} | {name: step.sql for name, step in STEPS.items()}
    names = [name for given in args.names or suites for name in suites.get(given, [given])]
    if unknown := set(names) - set(scripts):
        parser.error(f"no query or step is named {', '.join(sorted(unknown))}")

    home = args.dir.resolve() / f"scale-{args.scale:g}"
    osmia = Osmia(args.osmia, home, THREADS, "osmia-scaling", keep=args.keep)
    alone = Osmia(args.osmia, home, 1, "osmia-scaling", keep=True)
    loaded = osmia.run("SHOW TABLES;").stdout.split()
    for table in TABLES:
        if table not in loaded and any(re.search(rf"\b{table}\b", scripts[name]) for name in names):
            osmia.load(table, text_file(home, table, args.scale))

    print(f"{'':20} {'work ms':>9} {'1 thread':>9} {'16 cores':>9} {'64 cores':>9}   critical path, ms")
    speedups = []
    for name in names:
        runs = sorted((measure(name, osmia, home, args.scale) for _ in range(args.runs)), key=lambda r: r.speedups[-1])
        run = runs[len(runs) // 2]
        speedups.append(run.speedups)
        one_thread = f"{measure(name, alone, home, args.scale).work / 1e6:9.0f}" if args.one_thread else f"{'':9}"
        path = ", ".join(f"{label} {time / 1e6:.1f}" for label, time in run.path.most_common(5))
        print(f"{name:20} {run.work / 1e6:9.0f} {one_thread} {run.speedups[0]:8.1f}x {run.speedups[1]:8.1f}x   {path}",
              flush=True)
    means = [statistics.geometric_mean(column) for column in zip(*speedups)]
    print(f"{'geometric mean':40} {means[0]:8.1f}x {means[1]:8.1f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())
