"""Inverse optimisation of whole-number decisions. Brute force makes the decisions, and a logit
fitted by SciPy is the peer."""
import csv
import itertools
import json
import os
from pathlib import Path

from harness import Skip, at_least, at_most, case

ITEMS = 10


def numpy():
    try:
        import numpy
    except ImportError:
        raise Skip("NumPy is not installed") from None
    return numpy


def write_csv(path, header, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def forecast(bench, fitted, rows, variables):
    lines = bench.opo("solve", fitted, "--signals", rows).output.splitlines()
    return numpy().array([[float(row[f"forecast_{name}"]) for name in variables] for row in csv.DictReader(lines)])


class Knapsack:
    """Weights and capacities are signals. With `anchored`, the first value is known."""

    def __init__(self, bench, seed, items=ITEMS, anchored=True):
        np = numpy()
        self.bench, self.rng, self.items = bench, np.random.default_rng(seed), items
        self.values = self.rng.uniform(1, 10, items)
        self.subsets = np.array(list(itertools.product((0, 1), repeat=items)))
        self.variables = [f"x{j}" for j in range(items)]
        self.truth = {f"v{j}": self.values[j] for j in range(anchored, items)}
        self.problem = bench.scratch / "knapsack.json"
        self.problem.write_text(json.dumps({
            "variables": self.variables, "integer": self.variables, "lower": 0, "upper": 1,
            "unknowns": {name: {"min": 0, "max": 20} for name in self.truth},
            "objectives": [{"sense": "max", "linear": [self.values[0]] * anchored + list(self.truth)}],
            "constraints": [{"linear": [f"w{j}" for j in range(items)], "max": "room"}]}))

    def draw(self, name, count, noise=0, lapses=0):
        np = numpy()
        weights = self.rng.integers(1, 21, (count, self.items))
        rooms = (weights.sum(1) * self.rng.uniform(0.25, 0.7, count)).round()
        values = self.values + noise * self.rng.normal(size=weights.shape)
        worth = values @ self.subsets.T
        lapsed = self.rng.random(count) < lapses
        worth[lapsed] = self.rng.random((lapsed.sum(), len(self.subsets)))
        worth[weights @ self.subsets.T > rooms[:, None]] = -np.inf
        packed = self.subsets[worth.argmax(1)]
        header = [f"w{j}" for j in range(self.items)] + ["room"] + self.variables
        return write_csv(self.bench.scratch / name, header, np.c_[weights, rooms, packed].tolist()), packed

    def score(self, rows, *options):
        """The fit, and the percentage of new, clean rows that it forecasts exactly."""
        fitted = self.bench.scratch / "fitted.json"
        run = self.bench.opo("iop", self.problem, rows, "--save", fitted, "--json", *options)
        new, packed = self.draw("new.csv", 1000)
        return run, 100 * (forecast(self.bench, fitted, new, self.variables) == packed).all(1).mean()


@case("knapsack-inverse")
def knapsack_inverse(bench):
    for label, anchored, options, faults in (
            ("300 clean rows", True, (), {}), ("No value known", False, (), {}), ("Online", True, ("--online",), {}),
            ("A tenth packed at random", True, (), {"lapses": 0.1}), ("Values vary by 1", True, (), {"noise": 1})):
        runs = []
        for seed in range(6):
            knapsack = Knapsack(bench, seed, anchored=anchored)
            runs.append(knapsack.score(knapsack.draw("rows.csv", 300, **faults)[0], *options))
        shares = [share for _, share in runs]
        bench.report(f"{label}: new rows exactly right", sum(shares) / len(shares), "%",
                     target=None if faults else at_least(95))
        bench.report(f"{label}: worst of {len(runs)}", min(shares), "%")
        bench.report(f"{label}: slowest fit", max(run.seconds for run, _ in runs), "s", target=at_most(2))


def logit(features, chosen):
    """The multinomial logit's coefficients. `features` is (rows, alternatives, coefficients)."""
    np = numpy()
    from scipy.optimize import minimize
    from scipy.special import logsumexp
    scales = features.std((0, 1))

    def loss(coefficients):
        utilities = features / scales @ coefficients
        return (logsumexp(utilities, 1) - (utilities * chosen).sum(1)).sum()

    return minimize(loss, np.zeros(len(scales)), method="BFGS").x / scales


@case("choice")
def choice(bench):
    """Greene and Hensher's 210 travellers, in the file that OPO_MODES names: the columns air, train,
    bus and car, then wait_air and so on, then gc_air and so on."""
    np = numpy()
    if not os.environ.get("OPO_MODES"):
        raise Skip("OPO_MODES is not set")
    header, *rows = csv.reader(Path(os.environ["OPO_MODES"]).read_text().splitlines())
    table, modes = np.array(rows, float), header[:4]
    constants = np.broadcast_to(np.eye(4)[:, 1:], (len(table), 4, 3))
    features, chosen = np.dstack([constants, table[:, 4:8], table[:, 8:12]]), table[:, :4]
    ours, theirs, naive = [], [], []
    for seed in range(40):
        test, training = np.split(np.random.default_rng(seed).permutation(len(table)), [len(table) * 3 // 10])
        seen = write_csv(bench.scratch / "seen.csv", header, table[training].tolist())
        unseen = write_csv(bench.scratch / "unseen.csv", header[4:], table[test, 4:].tolist())
        problem, fitted = bench.scratch / f"{seed}.json", bench.scratch / "fitted.json"
        bench.opo("problem", "new", seen, "--template", "choice", "--out", problem)
        bench.opo("iop", problem, seen, "--save", fitted)
        truth = chosen[test].argmax(1)
        ours.append((forecast(bench, fitted, unseen, modes).argmax(1) == truth).mean())
        theirs.append(((features[test] @ logit(features[training], chosen[training])).argmax(1) == truth).mean())
        naive.append((chosen[training].sum(0).argmax() == truth).mean())
    bench.report(f"Held-out choices right, over {len(ours)} splits", 100 * np.mean(ours), "%",
                 target=at_least(100 * np.mean(theirs) - 1e-9))
    bench.report("A logit's", 100 * np.mean(theirs), "%")
    bench.report("The commonest mode's", 100 * np.mean(naive), "%")


def commuters(bench, seed, count, normal=False, lapses=0):
    """The choice example's problem, with errors that are a logit's or a probit's."""
    np = numpy()
    rng, truth = np.random.default_rng(seed), {"time": 0.6, "dislike_bus": 2, "dislike_train": 1}
    fares, times = rng.uniform(2, 12, (2, count, 3))
    errors = 2 * rng.normal(size=fares.shape) if normal else 1.5 * rng.gumbel(size=fares.shape)
    picks = (fares + 0.6 * times + [0, 2, 1] - errors).argmin(1)
    picks = np.where(rng.random(count) < lapses, rng.integers(0, 3, count), picks)
    header = [stem + mode for stem in ("fare_", "time_", "") for mode in ("car", "bus", "train")]
    rows = write_csv(bench.scratch / "rows.csv", header, np.c_[fares, times, np.eye(3)[picks]].tolist())
    return "example:choice", rows, truth


def packers(bench, seed, **faults):
    knapsack = Knapsack(bench, seed, items=7)
    return knapsack.problem, knapsack.draw("rows.csv", 150, **faults)[0], knapsack.truth


@case("integer-coverage", default=False)
def integer_coverage(bench):
    """Clean rows bound the unknowns for certain, so their intervals always cover."""
    for label, repeats, draw in (
            ("Choices, logit errors", 100, lambda seed: commuters(bench, seed, 200)),
            ("Choices, normal errors", 100, lambda seed: commuters(bench, seed, 200, normal=True)),
            ("Choices, a tenth at random", 100, lambda seed: commuters(bench, seed, 200, lapses=0.1)),
            ("Knapsacks, values vary", 30, lambda seed: packers(bench, seed, noise=1)),
            ("Knapsacks, a tenth at random", 20, lambda seed: packers(bench, seed, lapses=0.1)),
            ("Knapsacks, clean", 10, lambda seed: packers(bench, seed))):
        covered = []
        for seed in range(repeats):
            problem, rows, truth = draw(seed)
            intervals = bench.opo("iop", problem, rows, "--bootstrap", 40, "--json").json["intervals"]
            covered += [intervals[name][0] <= value <= intervals[name][1] for name, value in truth.items()]
        bench.report(f"{label}: 95% intervals cover", 100 * sum(covered) / len(covered), "%", target=at_least(92))
