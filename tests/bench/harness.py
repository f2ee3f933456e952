"""What a benchmark case may use. A case is a function in a file cases_*.py beside this one:

    from harness import at_most, case

    @case("paths")
    def paths(bench):
        ours = bench.program("path_speed").json["microseconds"]
        bench.report("Shortest path, 12×12", ours, "µs", target=at_most(1))
"""
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = {}


def case(name, default=True):
    """Registers a case. One that is not `default` runs only when it is named, or with `all`."""

    def register(function):
        CASES[name] = (function, default)
        return function

    return register


class Skip(Exception):
    """The case needs something that is not here."""


class Failure(Exception):
    """A command failed, or gave a wrong answer."""


@dataclass
class Target:
    sign: str
    bound: float

    def met_by(self, value):
        return value >= self.bound if self.sign == "≥" else value <= self.bound


def at_least(bound):
    return Target("≥", bound)


def at_most(bound):
    return Target("≤", bound)


@dataclass
class Result:
    """A finished command. `seconds` is wall-clock time, start-up included."""

    output: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float

    @property
    def json(self):
        return json.loads(self.output)

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]


def number(value):
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def print_row(label, ours="", peer="", ratio="", target=""):
    print(f"  {label:<48} {ours:>15} {peer:>24} {ratio:>8}  {target}".rstrip(), flush=True)


class Bench:
    def __init__(self, build, scratch, threads):
        self.build = build
        self.scratch = scratch  # an empty folder, removed afterwards
        self.threads = threads  # for opo and its peers alike
        self.missed = []

    def run(self, *command):
        command = [str(word) for word in command]
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if child.returncode != 0:
                raise Failure(f"{' '.join(command)}: {errors.read().decode().strip()}")
            cpu_seconds = usage.ru_utime + usage.ru_stime
            return Result(output.read().decode(), seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e6)

    def opo(self, *arguments):
        return self.run(self.build / "opo", *arguments)

    def program(self, name, *arguments):
        """Runs tests/bench/NAME, which the makefile lists in EXTRA_PROGRAMS."""
        return self.run(self.build / "tests/bench" / name, *arguments)

    def peer(self, peer, script, *arguments):
        """Runs peers/SCRIPT with the Python in OPO_PEER_PYTHON, where PEER is TORCH, ORTOOLS, SCIP or PYEPO.

        Gives None if that variable is not set."""
        python = os.environ.get(f"OPO_{peer.upper()}_PYTHON")
        # SCIP's problems are tiny, and its libraries' threads only slow it down.
        limit = ["env", "OMP_NUM_THREADS=1"] if peer == "scip" else []
        return self.run(*limit, python, "-B", HERE / "peers" / script, *arguments) if python else None

    def data(self, path):
        """A file or folder of outside data."""
        return self.folder("OPO_DATA") / path

    def yardstick(self):
        """The folder that make_terrain.py wrote."""
        return self.folder("OPO_YARDSTICK")

    @staticmethod
    def folder(variable):
        if not os.environ.get(variable):
            raise Skip(f"{variable} is not set")
        return Path(os.environ[variable])

    def report(self, label, ours, unit="", *, peer=None, target=None, speedup=None):
        """Prints a row. `peer` is (name, figure in the same unit), and the figure may be None.

        `target` bounds opo's own figure, and `speedup` is the least ratio to the peer. A unit that
        ends in /s is a rate, where more is faster; in any other, less is better."""
        name, theirs = peer or (None, None)
        ratio = None
        if theirs is not None:
            better, worse = (ours, theirs) if unit.endswith("/s") else (theirs, ours)
            ratio = better / worse if worse > 0 else None
        verdicts = []
        if target:
            wanted = f"{target.sign} {number(target.bound)} {unit}".rstrip()
            verdicts.append(self.verdict(label, wanted, target.met_by(ours)))
        if speedup and ratio is not None:
            verdicts.append(self.verdict(label, f"≥ {number(speedup)}×", ratio >= speedup))
        print_row(
            label,
            f"{number(ours)} {unit}".rstrip(),
            "" if theirs is None else f"{name} {number(theirs)}",
            "" if ratio is None else f"{number(ratio)}×",
            ", ".join(verdicts),
        )

    def check(self, label, holds):
        """Prints a row for something that must be true."""
        print_row(label, "yes" if holds else "no", target=self.verdict(label, "yes", holds))

    def verdict(self, label, wanted, met):
        if not met:
            self.missed.append(label)
        return f"{wanted}: {'met' if met else 'MISSED'}"
