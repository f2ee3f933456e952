#!/usr/bin/env python3
"""Times opo beside its peers. See opo-benchmarks(7).

The exit status is 1 if a case failed or missed a target.
"""
import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from harness import CASES, HERE, Bench, Failure, Skip, print_row


def choose(parser, names):
    if names == ["all"]:
        return list(CASES)
    for name in names:
        if name not in CASES:
            parser.error(f"there is no case '{name}'; choose from all, {', '.join(CASES)}")
    return names or [name for name, (_, default) in CASES.items() if default]


def run_case(name, build, threads):
    """Gives what went wrong, as a list of labels."""
    print(name, flush=True)
    with tempfile.TemporaryDirectory(prefix="opo-bench-") as scratch:
        bench = Bench(build, Path(scratch), threads)
        try:
            CASES[name][0](bench)
        except Skip as reason:
            print(f"  skipped: {reason}")
        except (Failure, OSError) as reason:
            print(f"  FAILED: {reason}")
            return [*bench.missed, name]
        return bench.missed


def main():
    for path in sorted(HERE.glob("cases_*.py")):
        importlib.import_module(path.stem)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"all, or any of: {', '.join(CASES)}")
    parser.add_argument("--build", type=Path, default="build", help="the folder that holds opo")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_intermixed_args()
    names = choose(parser, args.cases)

    print(f"Threads: {args.threads}; load average {os.getloadavg()[0]:.1f}")
    for peer in ("TORCH", "ORTOOLS", "SCIP", "PYEPO"):
        if not os.environ.get(f"OPO_{peer}_PYTHON"):
            print(f"OPO_{peer}_PYTHON is not set, so that peer is left out")
    print_row("", "opo", "peer", "ratio", "target")
    missed = [label for name in names for label in run_case(name, args.build.resolve(), args.threads)]
    if missed:
        sys.exit("Missed or failed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
