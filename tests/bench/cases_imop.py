"""opo imop: its loss against the truth's, its intervals, its time beside SCIP's, and large fits."""
import json
import sys

from harness import HERE, Skip, at_least, at_most, case

CLUSTERS = 21


def reference():
    """NumPy, and the independent reader and solver."""
    sys.path.insert(0, str(HERE / "peers"))
    try:
        import numpy
        import problem
    except ImportError as missing:
        raise Skip(f"{missing.name} is not installed") from missing
    return numpy, problem


def imop(bench, *arguments):
    return bench.opo("imop", *arguments, "--clusters", CLUSTERS, "--threads", bench.threads, "--json")


def known(bench, name):
    truth = json.loads(bench.data("inverse/truth.json").read_text())[name]["loss_at_truth"]
    return [bench.data(f"inverse/{name}.{kind}") for kind in ("json", "csv")], truth


@case("imop")
def known_problems(bench):
    results = []
    for name, limit in (("biobjective", at_most(0.2)), ("portfolio", None)):
        files, truth = known(bench, name)
        result = min((imop(bench, *files) for _ in range(3)), key=lambda run: run.seconds)
        loss = result.json["loss"]
        bench.report(f"imop {name}, K = 21", result.seconds, "s", target=limit)
        bench.report("  its loss ÷ the truth's", loss / truth, target=at_most(1.01))
        results.append((name, files, result.json))
    _, solver = reference()
    for name, files, ours in results:
        theirs = solver.imop_loss(solver.load(files[0]), solver.observations(files[1]),
                                  ours["unknowns"], CLUSTERS)
        bench.check(f"SciPy finds the same loss on {name}", abs(theirs / ours["loss"] - 1) < 1e-4)


@case("imop-million")
def million(bench):
    bench.opo("example", "biobjective", "--observations", 1_000_000, "--out", bench.scratch / "million")
    files = [bench.scratch / f"million/biobjective.{kind}" for kind in ("json", "csv")]
    for start in ("kmeans", "manifold"):
        result = imop(bench, *files, "--init", start)
        bench.report(f"imop, 1,000,000 observations, {start}", result.seconds, "s", target=at_most(10))
        bench.report("  its memory", result.peak_megabytes, "MB", target=at_most(300))
    refined = bench.opo("imop", *files, "--threads", bench.threads, "--json")
    bench.report("imop, 1,000,000 observations, refined weights", refined.seconds, "s", target=at_most(10))


def random_problem(np, rng, n):
    """Two convex quadratic objectives, with unknown linear terms and perhaps unknown limits."""
    truth, unknowns = {}, {}

    def hide(name, value, low, high, chance):
        if truth and rng.random() >= chance:
            return value
        truth[name], unknowns[name] = value, {"min": low, "max": high}
        return name

    objectives, chance = [], rng.choice([0.5, 1])
    for o in range(2):
        root = rng.normal(size=(n, n))
        objectives.append({
            "sense": "min",
            "quadratic": (root @ root.T / n + rng.choice([0.1, 0.5, 1]) * np.eye(n)).tolist(),
            "linear": [hide(f"c{o}_{j}", rng.uniform(-5, 5), -8, 8, chance) for j in range(n)]})
    constraints = [{"linear": rng.uniform(-0.3, 1, n).tolist(), "max": hide(f"b{m}", rng.uniform(1, 4), 0, 8, 0.3)}
                   for m in range(rng.integers(4))]
    bounds = [{}, {"lower": 0}, {"lower": 0, "upper": 2}, {"lower": -2, "upper": 2}][rng.integers(4)]
    return {"variables": [f"x{j}" for j in range(n)], **bounds, "unknowns": unknowns,
            "objectives": objectives, "constraints": constraints}, truth


@case("imop-random", default=False)
def random_problems(bench):
    np, solver = reference()
    files, ratios, seconds = [bench.scratch / f"random.{kind}" for kind in ("json", "csv")], [], 0
    for seed in range(90):
        rng, n = np.random.default_rng(1000 + seed), 2 + seed % 9
        problem, truth = random_problem(np, rng, n)
        points = solver.pareto_points(problem, truth, 3 * CLUSTERS - 2)
        people = rng.beta(*[(1, 1), (2, 4)][seed % 2], rng.choice([200, 1000, 2000]))
        y = points[np.round(people * (len(points) - 1)).astype(int)]
        y = y + rng.choice([0.01, 0.03, 0.1, 0.3]) * rng.normal(size=y.shape)
        files[0].write_text(json.dumps(problem))
        np.savetxt(files[1], y, delimiter=",", header=",".join(problem["variables"]), comments="")
        result = imop(bench, *files)
        ratios.append(result.json["loss"] / ((y[:, None] - points[::3]) ** 2).sum(2).min(1).mean())
        seconds += result.cpu_seconds
    bench.report("imop, 90 random problems: worst loss ÷ truth's", max(ratios), target=at_most(1.01))
    bench.report("  those above 1.01", sum(ratio > 1.01 for ratio in ratios))
    bench.report("  mean processor time", seconds / len(ratios), "s")


@case("imop-peer", default=False)
def beside_scip(bench):
    files, _ = known(bench, "biobjective")
    for clusters in (6, CLUSTERS):
        ours = bench.opo("imop", *files, "--clusters", clusters, "--threads", bench.threads, "--json")
        peer = bench.peer("scip", "scip_inverse.py", "imop", *files, "--clusters", clusters, "--seconds", 60)
        theirs = peer.json if peer else {}
        bench.report(f"imop, K = {clusters}: a whole run against one update", ours.seconds, "s",
                     peer=("SCIP", theirs.get("seconds")))
        bench.report("  the loss reached", ours.json["loss"], peer=("SCIP", theirs.get("loss")))


def populations():
    reference()
    import populations as module
    return module


def fit(bench, population, seed, *options):
    return bench.opo("imop", *population.write(bench.scratch, seed), "--threads", bench.threads, "--json", *options)


@case("imop-coverage", default=False)
def coverage(bench):
    """Where the data allow a whole range at any sample size, and the truth is inside it, a right
    interval always covers: such unknowns have no upper target."""
    made = populations()
    for name, population, runs, ranged in (("two quadratic objectives", made.curve(), 80, ()),
                                           ("three objectives", made.meals(known=2), 60, ()),
                                           ("three objectives", made.meals(), 12, "abcde"),
                                           ("a portfolio", made.market(8, known=2), 40, ()),
                                           ("a linear programme", made.workshop(), 80, ("c1", "c2"))):
        hits = {False: [], True: []}
        for seed in range(runs):
            intervals = fit(bench, population, seed, "--bootstrap", 20).json["intervals"]
            for unknown, true in population.truth.items():
                hits[unknown in ranged].append(intervals[unknown][0] <= true <= intervals[unknown][1])
        for is_ranged, covered in hits.items():
            if not covered:
                continue
            share = 100 * sum(covered) / len(covered)
            bench.report(f"imop covers, {name}{': ranges' if is_ranged else ''}", share, "%", target=at_least(92))
            if not is_ranged:
                bench.report("  and no more than", share, "%", target=at_most(99))


@case("imop-bias", default=False)
def bias(bench):
    made = populations()
    for name, population in (("three objectives", made.meals()), ("a long frontier", made.market(12, known=2, risk=300))):
        free = population.optima.shape[1] - len(population.problem["objectives"]) + 1
        for label, options, target in (("refined", (), at_most(1.05)), ("K = 21", ("--clusters", CLUSTERS), None)):
            losses = [fit(bench, population, seed, *options).json["loss"] for seed in range(10)]
            bench.report(f"imop, {name}, {label}: loss ÷ the noise's", sum(losses) / 10 / (free * population.noise**2), target=target)


@case("imop-large")
def large(bench):
    for assets, limit in ((85, 0.8), (225, 13)):
        population = populations().market(assets)
        result = fit(bench, population, 0)
        unheld = {f"r{j}" for j in range(assets) if population.optima[:, j].max() < 1e-9}
        bench.report(f"imop, {assets - 1} unknowns", result.seconds, "s", target=at_most(limit))
        bench.report("  its loss ÷ the noise's", result.json["loss"] / ((assets - 1) * population.noise**2), target=at_most(1.02))
        bench.check("  assets that nobody holds are flagged", unheld <= set(result.json["not_pinned_down"]))


@case("imop-online", default=False)
def online(bench):
    made, ratios = populations(), []
    for population in (made.curve(), made.meals(), made.market(8, known=2), made.workshop(rows=300)):
        for seed in range(3):
            unknowns = population.problem["unknowns"]
            batch = fit(bench, population, seed).json["loss"]
            for widening in (0, 10, 100):
                population.problem["unknowns"] = {
                    name: {"min": ends["min"], "max": ends["max"] + widening * (ends["max"] - ends["min"])}
                    for name, ends in unknowns.items()}
                ratios.append(fit(bench, population, seed, "--online").json["loss"] / batch)
            population.problem["unknowns"] = unknowns
    bench.report("imop --online after 300 rows: worst loss ÷ batch", max(ratios), target=at_most(1.2))
