"""Concave utilities and formulas: real people, and the coverage of intervals in simulation."""
import random
import statistics

from harness import at_least, at_most, case


@case("budget-lab-ces")
def budget_lab(bench):
    choices = bench.data("budget-lab/choices.csv")
    for template in ("ces", "cobb-douglas"):
        problem = bench.scratch / f"{template}.json"
        bench.opo("problem", "new", choices, "--template", template, "--out", problem)
        runs = [bench.opo("iop", problem, choices, "--by", "subject", "--holdout", 0.2, "--seed", seed,
                          "--threads", bench.threads, "--json") for seed in range(5)]
        first, ces = runs[0].json, template == "ces"
        bench.report(f"{template}: {len(first['groups'])} people, fitted separately",
                     min(run.seconds for run in runs), "s", target=at_most(1))
        bench.report(f"{template}: held-out loss", first["held_out_loss"], peer=("naive", first["naive_loss"]),
                     target=at_most(285) if ces else None)
        bench.report(f"{template}: mean held-out loss of 5 splits",
                     statistics.mean(run.json["held_out_loss"] for run in runs),
                     peer=("naive", statistics.mean(run.json["naive_loss"] for run in runs)))


def cobb_douglas(truth, prices):
    needs = [truth["need_food"], truth["need_housing"], 0]
    shares = [truth["share_food"], truth["share_housing"], 1 - truth["share_food"] - truth["share_housing"]]
    surplus = 30 - sum(price * need for price, need in zip(prices, needs))
    return [need + share * surplus / price for need, share, price in zip(needs, shares, prices)]


def ces(truth, prices):
    wants = [(weight / price) ** (1 / (1 - truth["rho"])) for weight, price in zip((truth["a"], 1 - truth["a"]), prices)]
    return [10 * want / sum(price * want for price, want in zip(prices, wants)) for want in wants]


def commuters(truth, waits):
    bus = min(max((9 - truth["base"] - truth["minute"] * waits[0]) / 0.8, 0), 10)
    return [bus, 10 - bus]


# For each built-in example: its closed form, its signals and their range, and where truths are drawn.
MODELS = {
    "cobb-douglas": (cobb_douglas, "price_food,price_housing,price_leisure", (0.5, 2.5),
                     {"share_food": (0.1, 0.4), "share_housing": (0.1, 0.4), "need_food": (0, 4), "need_housing": (0, 4)}),
    "ces": (ces, "price_tea,price_coffee", (0.5, 2.5), {"a": (0.2, 0.8), "rho": (-2, 0.8)}),
    "formula": (commuters, "wait", (1, 15), {"base": (1, 4), "minute": (0.1, 0.8)}),
}


def simulate(bench, name, samples, rows, noise=0.3):
    """Writes independent samples, each with a truth of its own, and gives the truths and the file."""
    demand, signals, spread, ranges = MODELS[name]
    draw = random.Random(name)
    variables = {"cobb-douglas": "food,housing,leisure", "ces": "tea,coffee", "formula": "bus,road"}[name]
    truths = [{unknown: draw.uniform(*ends) for unknown, ends in ranges.items()} for _ in range(samples)]
    lines = [f"sample,{signals},{variables}"]
    for sample, truth in enumerate(truths):
        for _ in range(rows):
            given = [draw.uniform(*spread) for _ in signals.split(",")]
            lines.append(",".join(map(str, [sample, *given, *(draw.gauss(x, noise) for x in demand(truth, given))])))
    path = bench.scratch / f"{name}.csv"
    path.write_text("\n".join(lines))
    return truths, path


@case("utility-coverage")
def coverage(bench):
    for name in MODELS:
        truths, path = simulate(bench, name, 150, 40)
        fits = bench.opo("iop", f"example:{name}", path, "--by", "sample", "--bootstrap", 40,
                         "--threads", bench.threads, "--json").json["groups"]
        hits = [low <= truth[unknown] <= high
                for truth, fit in zip(truths, fits) for unknown, (low, high) in fit["intervals"].items()]
        covered = 100 * statistics.mean(hits)
        bench.report(f"{name}: coverage of {len(hits)} intervals", covered, "%", target=at_least(92))
        bench.check(f"{name}: coverage at most 99%", covered <= 99)


@case("utility-online")
def online(bench):
    for name in MODELS:
        _, path = simulate(bench, name, 12, 300)
        batch, learnt = (bench.opo("iop", f"example:{name}", path, "--by", "sample", *options,
                                   "--threads", bench.threads, "--json").json["groups"]
                         for options in ((), ("--online",)))
        bench.report(f"{name}: worst online over batch loss, 300 rows",
                     max(ours["loss"] / best["loss"] for ours, best in zip(learnt, batch)), target=at_most(1.2))
