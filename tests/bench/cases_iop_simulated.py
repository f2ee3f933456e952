"""Estimates with one objective, on simulated buyers whose unknowns are known."""
import json
import random
import statistics

from harness import at_least, at_most, case

KINDS = ("LP costs", "QP costs", "limits", "curvature")


class Buyer:
    """Buys `goods` within a budget at changing prices. Ranges are `widen` times the usual."""

    def __init__(self, bench, kind, seed, goods=3, widen=1):
        self.bench, self.random = bench, random.Random(f"{kind} {seed}")
        self.truth, self.ranges, self.widen = {}, {}, widen
        draw = self.random.uniform
        self.names = [f"x{j}" for j in range(goods)]
        self.prices = [f"p{j}" for j in range(goods)]
        hidden = {"LP costs": range(1, goods), "QP costs": range(goods)}.get(kind, ())
        objective = {"sense": "max",
                     "linear": [self.entry(j in hidden, draw(2, 5), 0.5, 8) for j in range(goods)]}
        if kind != "LP costs":
            objective["quadratic"] = {name: {name: self.entry(kind == "curvature", draw(-2, -0.7), -5, -0.1)}
                                      for name in self.names}
        upper = [self.entry(kind == "limits", draw(1.2, 3), 0, 8) if j == 0 else 3 for j in range(goods)]
        budget = self.entry(kind == "limits", goods * draw(1.2, 1.8), 0, 5 * goods)
        self.problem = bench.scratch / "buyer.json"
        self.problem.write_text(json.dumps({
            "variables": self.names, "lower": 0, "upper": upper, "unknowns": self.ranges,
            "objectives": [objective], "constraints": [{"linear": self.prices, "max": budget}]}))

    def entry(self, hidden, value, low, high):
        if not hidden:
            return value
        name = f"u{len(self.truth)}"
        self.truth[name] = value
        self.ranges[name] = {"min": low * self.widen if low < 0 else low,
                             "max": high * self.widen if high > 0 else high}
        return name

    def observe(self, rows, noise, samples=1):
        """Writes `samples` independent sets of rows, and notes the mean loss at the truth."""
        prices = [[self.random.uniform(0.4, 2) for _ in self.prices] for _ in range(rows * samples)]
        path = self.bench.scratch / "buyer.csv"
        path.write_text("\n".join(",".join(map(str, row)) for row in [self.prices, *prices]))
        settings = [word for name, value in self.truth.items() for word in ("--set", f"{name}={value}")]
        solved = self.bench.opo("solve", self.problem, "--signals", path, *settings, "--json").json_lines
        lines, self.true_loss = [["sample", *self.prices, *self.names]], 0
        for i, (row, answer) in enumerate(zip(prices, solved)):
            errors = [self.random.gauss(0, noise) for _ in self.names]
            self.true_loss += sum(error ** 2 for error in errors) / len(prices)
            lines.append([i // rows, *row, *(answer["x"][x] + e for x, e in zip(self.names, errors))])
        path.write_text("\n".join(",".join(map(str, line)) for line in lines))
        return path

    def fit(self, path, *options):
        return self.bench.opo("iop", self.problem, path, *options, "--threads", self.bench.threads, "--json")


def intervals(bench, kind, buyers, samples, rows=60, noise=0.3, resamples=100):
    """(truth, low, high) for each unknown of each sample of each buyer."""
    for seed in range(buyers):
        buyer = Buyer(bench, kind, seed)
        fits = buyer.fit(buyer.observe(rows, noise, samples), "--by", "sample", "--bootstrap", resamples)
        for group in fits.json["groups"]:
            yield from ((buyer.truth[name], *ends) for name, ends in group["intervals"].items())


@case("iop-coverage")
def coverage(bench):
    for kind in KINDS:
        # Unless noise blurs a linear program's vertices, the data rule out costs for certain.
        found = list(intervals(bench, kind, 20, 10, noise=1 if kind == "LP costs" else 0.3))
        covered = 100 * statistics.mean(low <= truth <= high for truth, low, high in found)
        bench.report(f"{kind}: coverage of {len(found)} intervals", covered, "%", target=at_least(92))
        bench.check(f"{kind}: coverage at most 99%", covered <= 99)
        bench.report(f"{kind}: median width", statistics.median(high - low for _, low, high in found))


@case("iop-clean")
def clean(bench):
    for rows in (200, 1000, 20000):
        runs = []
        for seed in range(12):
            buyer = Buyer(bench, "LP costs", seed, goods=4 + seed % 7)
            runs.append(buyer.fit(buyer.observe(rows, 0)))
        bench.report(f"{rows} clean rows: LP fits with zero loss", sum(run.json["loss"] < 1e-12 for run in runs),
                     target=at_least(len(runs)))
        bench.report(f"{rows} clean rows: slowest fit", max(run.seconds for run in runs), "s")


def online_ratios(bench, kind, buyers):
    for seed in range(buyers):
        buyer = Buyer(bench, kind, seed, goods=3 + seed % 4, widen=(1, 10, 1000)[seed % 3])
        path = buyer.observe(300, 0.2)
        yield buyer.fit(path, "--online").json["loss"] / min(buyer.fit(path).json["loss"], buyer.true_loss)


@case("iop-online")
def online(bench):
    for kind in KINDS:
        bench.report(f"{kind}: worst online over batch loss, 300 rows", max(online_ratios(bench, kind, 12)),
                     target=at_most(1.2))
