"""Training on tables: the choice of sensors, predict-then-optimise beside PyEPO, and size."""
import sys
from statistics import mean

from cases_train import SEEDS, train
from harness import HERE, at_most, case

REAL = (
    ("roads", ("arcs.csv", "--start", 1237, "--goal", 1260), 6, 1.8),
    ("patrols", ("decision.lp",), 10, 11.8),
    ("energy", ("decision.lp",), 8, 2.9),
)


def problem(folder, decision="decision.lp", *ends):
    return ("--table", folder / "table.csv", "--decision", folder / decision, *ends)


@case("table-sensors")
def table_sensors(bench):
    for name, decision, sensors, target in REAL:
        _, result, scores = train(bench, name, *problem(bench.data("tables") / name, *decision), "--sensors", sensors)
        bench.report(f"{name}, {sensors} sensors: regret", 100 * scores["regret"], "%", target=at_most(target))
        bench.report(f"{name}: start to finish", result.seconds, "s", target=at_most(5))


def benchmark(bench, kind, seed):
    """Gives the default recipe's regret, then regret and seconds under SPO+ for opo and for PyEPO."""
    folder = bench.scratch / f"{kind}-{seed}"
    bench.run(sys.executable, "-B", HERE / "make_table.py", kind, folder, "--seed", seed)
    _, _, default = train(bench, f"{kind}-default-{seed}", *problem(folder))
    linear = ("--model", "linear", "--loss", "spo+", "--epochs", 20, "--threads", 1)
    _, result, scores = train(bench, f"{kind}-linear-{seed}", *problem(folder), *linear)
    peer = bench.peer("pyepo", "pyepo_train.py", folder)
    theirs = (100 * peer.json["regret"], peer.json["seconds"]) if peer else ()
    return (100 * default["regret"], 100 * scores["regret"], result.seconds, *theirs)


@case("table-pyepo", default=False)
def table_pyepo(bench):
    """Degree 6, and means of five seeds. PyEPO's time leaves out its start-up; opo's does not."""
    for kind in ("path", "knapsack"):
        default, linear, seconds, *theirs = map(mean, zip(*(benchmark(bench, kind, seed) for seed in SEEDS)))
        regret, peer_seconds = theirs or (None, None)
        bench.report(f"{kind}: default recipe's regret", default, "%", peer=("PyEPO SPO+", regret), speedup=1 / 0.85)
        bench.report(f"{kind}: linear SPO+, regret", linear, "%", peer=("PyEPO", regret), speedup=1)
        bench.report(f"{kind}: linear SPO+, one thread", seconds, "s", peer=("PyEPO", peer_seconds), speedup=10)


@case("table-large", default=False)
def table_large(bench):
    for rows, sensors, costs in ((100000, 1000, 200), (500000, 40, 20)):
        folder = bench.scratch / f"wide-{rows}"
        sizes = ("--rows", rows, "--sensors", sensors, "--costs", costs)
        bench.run(sys.executable, "-B", HERE / "make_wide_table.py", folder, *sizes)
        _, result, scores = train(bench, f"run-{rows}", *problem(folder), "--sensors", min(20, sensors // 4))
        label, megabytes = f"{rows:,} rows, {sensors:,} sensors", 4e-6 * rows * (sensors + costs)
        bench.report(label, result.seconds, "s", target=at_most(60))
        bench.report(f"{label}: beyond the table as floats", result.peak_megabytes - megabytes, "MB", target=at_most(300))
        bench.report(f"{label}: regret, of {100 * scores['blind_regret']:.1f}%", 100 * scores["regret"], "%")
