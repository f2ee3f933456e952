import importlib
import json

from harness import Skip, at_least, at_most, case

SEEDS = range(101, 106)
SHORT_RUN = ("--pretrain-epochs", 0.5, "--learn-epochs", 2, "--tune-epochs", 1)


def simulator(name="travellers"):
    try:
        import numpy
        module = importlib.import_module(name)
    except ImportError as missing:
        raise Skip(f"{missing.name} is not installed") from missing
    return numpy, module


def generate(bench, name, *flags):
    folder = bench.scratch / name
    bench.opo("data", "generate", "--out", folder, *flags)
    return folder


def infer(bench, folder, trips, *flags):
    return bench.opo("trips", folder, trips, "--groups", 3, "--threads", bench.threads, "--json", *flags)


def true_groups(folder):
    groups = json.loads((folder / "truth.json").read_text())["groups"]
    members = {name: i for i, group in enumerate(groups) for name in group["travellers"]}
    return members, [group["costs"] for group in groups]


def judge(bench, label, populations):
    """`populations` yields a folder, a trips file, each traveller's group and the true costs."""
    np, travellers = simulator()
    shares, regrets, seconds = [], [], []
    for folder, trips, members, costs in populations:
        run = infer(bench, folder, trips)
        share, found = travellers.match(run.json, members)
        unseen = np.load(folder / "test_terrain.npy")
        for true, group in zip(costs, found):
            inferred = np.array(run.json["groups"][group]["costs"])
            regrets.append(travellers.regret(np.array(true)[unseen], inferred[unseen]))
        shares.append(share)
        seconds.append(run.seconds)
    bench.report(f"{label}: right group, worst", 100 * min(shares), "%", target=at_least(95))
    bench.report(f"{label}: regret on unseen maps, worst", 100 * max(regrets), "%", target=at_most(2))
    bench.report(f"{label}: time, worst", max(seconds), "s", target=at_most(5))


@case("trips")
def trips(bench):
    np, travellers = simulator()

    def generated():
        for seed in SEEDS:
            folder = generate(bench, f"land{seed}", "--maps", 1000, "--travellers", 120, "--seed", seed)
            yield folder, folder / "TRIPS.csv", *true_groups(folder)

    def independent():
        for seed in SEEDS:
            folder, rng = bench.scratch / f"land{seed}", np.random.default_rng(seed)
            costs = travellers.random_costs(rng, classes=5, objectives=3)
            terrain = np.load(folder / "train_terrain.npy")
            members = travellers.simulate(folder / "other.csv", terrain, costs, rng, corners=seed % 2)
            yield folder, folder / "other.csv", members, costs

    judge(bench, "Generated", generated())
    judge(bench, "Random costs", independent())

    seconds = []
    for count in (120, 1200, 12000):
        folder = generate(bench, f"crowd{count}", "--maps", 1000, "--travellers", count)
        seconds.append(infer(bench, folder, folder / "TRIPS.csv").seconds)
    bench.report("12,000 trips against 1,200", seconds[1] / seconds[0], "×", target=at_most(12))
    bench.report("120,000 trips against 12,000", seconds[2] / seconds[1], "×", target=at_most(12))


@case("city-trips")
def city_trips(bench):
    """Each fifth of the real trips is held out in turn."""
    np, road_trips = simulator("road_trips")
    folder = bench.data("city-trips")
    network, trips = road_trips.read(folder)
    rows = []
    for fold in range(5):
        network.write_trips(bench.scratch / "kept.csv", [t for i, t in enumerate(trips) if i % 5 != fold])
        run = bench.opo("trips", folder / "arcs.csv", bench.scratch / "kept.csv", "--json")
        costs = [run.json["groups"][0]["arc_costs"][name] for name in network.names]
        rows.append([network.retraced(c, trips[fold::5]) for c in (costs, network.lengths)] + [run.seconds])
    ours, shortest, seconds = np.transpose(rows)
    bench.report("Held-out length retraced", 100 * ours.mean(), "%", target=at_least(68))
    bench.report("The same, worst fifth", 100 * ours.min(), "%")
    bench.report("The same, shortest by length", 100 * shortest.mean(), "%")
    bench.report("Time, worst", seconds.max(), "s", target=at_most(5))


@case("road-trips", default=False)
def road_trips_case(bench):
    np, road_trips = simulator("road_trips")
    rng, files = np.random.default_rng(1), (bench.scratch / "arcs.csv", bench.scratch / "trips.csv")
    covered, errors = [], []
    for draw in range(36):
        truth = road_trips.simulate(bench.scratch, rng, 10, (100, 500)[draw % 2], (0.05, 0.15, 0.3)[draw % 3])
        result = bench.opo("trips", *files, "--json").json
        group = result["groups"][0]
        for name, cost, (low, high) in zip(result["classes"], group["costs"], group["ranges"]):
            covered.append((low is None or low <= truth[name]) and (high is None or truth[name] <= high))
            errors.append(abs(cost / truth[name] - 1))
    bench.report("Ranges that hold the true cost", 100 * np.mean(covered), "%", target=at_least(92))
    bench.report("Error of a cost, median", 100 * np.median(errors), "%")

    seconds = []
    for side, count in ((12, 600), (12, 6000), (38, 600)):
        road_trips.simulate(bench.scratch, rng, side, count, 0.15)
        seconds.append(bench.opo("trips", *files).cpu_seconds)
    bench.report("Ten times the trips", seconds[1] / seconds[0], "×", target=at_most(12))
    bench.report("Ten times the arcs", seconds[2] / seconds[0], "×", target=at_most(15))


@case("trips-training", default=False)
def trips_training(bench):
    _, travellers = simulator()
    threads = ("--threads", bench.threads)
    for group in range(3):
        folder = generate(bench, f"group{group}", "--maps", 4000, "--seed", SEEDS[group], "--true-group", group)
        result = infer(bench, folder, folder / "TRIPS.csv", "--out", folder / "inferred.json")
        found = travellers.match(result.json, true_groups(folder)[0])[1][group]
        regrets = []
        for name, costs in (("true", ()), ("paths", ("--costs", folder / "inferred.json", "--group", found))):
            bench.opo("train", "--data", folder, "--out", folder / name, *SHORT_RUN, *threads, *costs)
            regrets.append(bench.opo("eval", folder / name, "--data", folder, "--json").json["regret"])
        bench.report(f"Group {group}: regret, trained on true costs", regrets[0])
        bench.report(f"Group {group}: more, from paths alone", regrets[1] - regrets[0], target=at_most(0.02))
