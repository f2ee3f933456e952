"""How good the default recipe gets, and how soon."""
import csv
from statistics import mean

from harness import at_least, at_most, case

SEEDS = range(5)
PEER_EPOCHS = 3
UPDATES = ("fixed", "blackbox", "smoothed")


def train(bench, name, *flags):
    """Gives the run's folder, the command's result, and the run's scores on the test split."""
    out = bench.scratch / name
    result = bench.opo("train", "--out", out, "--threads", bench.threads, *flags)
    return out, result, bench.opo("eval", out, "--json").json


def first_step_within(run, regret):
    with open(run / "metrics.csv", newline="") as metrics:
        rows = csv.DictReader(metrics)
        return next(int(row["step"]) for row in rows if row["val_regret"] and float(row["val_regret"]) <= regret)


def late_changes(run):
    with open(run / "metrics.csv", newline="") as metrics:
        changes = [float(row["route_changes"]) for row in csv.DictReader(metrics) if row["route_changes"]]
    return mean(changes[-len(changes) // 10 :])


@case("recipe", default=False)
def recipe(bench):
    data = ("--data", bench.yardstick())
    peer = bench.peer("torch", "torch_vit.py", "--threads", bench.threads, "--seconds", 4)
    peer_seconds = peer and PEER_EPOCHS * 10000 / peer.json["train_samples_per_second"]
    runs = [train(bench, f"seed-{seed}", *data, "--seed", seed) for seed in SEEDS]
    regrets = [scores["regret"] for _, _, scores in runs]
    for seed, regret in zip(SEEDS, regrets):
        bench.report(f"Test regret, seed {seed}", regret, target=at_most(0.028))
    bench.report("Test regret, mean", mean(regrets), target=at_most(0.025))
    bench.report("Test regret with no drone", runs[0][2]["blind_regret"])
    longest = max(result.seconds for _, result, _ in runs)
    bench.report("Longest run, against three ViT epochs", longest, "s", peer=("PyTorch", peer_seconds), speedup=1)

    step, seed = max((first_step_within(run, 0.05), seed) for seed, (run, _, _) in zip(SEEDS, runs))
    _, early, _ = train(bench, "early", *data, "--seed", seed, "--steps", step)
    bench.report("Validation regret 0.05, slowest seed", early.seconds, "s", target=at_most(10))

    real = [bench.opo("eval", run, "--json", "--data", bench.data("warcraft-sample")).json for run, _, _ in runs]
    blind = real[0]["blind_regret"]
    bench.report("Real maps: regret, mean", mean(scores["regret"] for scores in real))
    bench.report("Real maps: regret, worst seed", max(scores["regret"] for scores in real), target=at_most(blind))


def removed(bench, label, least, *flags):
    _, result, scores = train(bench, label.replace(" ", "-"), *flags)
    bench.report(f"{label}: regret, of {scores['blind_regret']:.3f} in {result.seconds:.0f} s", scores["regret"])
    bench.report(f"{label}: share removed", 1 - scores["regret"] / scores["blind_regret"], target=at_least(least))


@case("recipe-elsewhere", default=False)
def recipe_elsewhere(bench):
    """Other terrain, ranges and sizes. The ranges and large grids get a fraction of a full run."""
    removed(bench, "Round a lake", 0.85, "--terrain", "lake")
    removed(bench, "300 maps", 0, "--maps", 300, "--held-out", 1000)
    short = ("--pretrain-epochs", 0.3, "--learn-epochs", 3, "--tune-epochs", 1)
    for moves in (12, 24, 48, 72):
        removed(bench, f"Range {moves}", 0, "--data", bench.yardstick(), "--range", moves, *short)
    for side in (18, 30):
        removed(bench, f"{side}×{side}", 0, "--size", side, *short)


@case("pi-gradient", default=False)
def pi_gradient(bench):
    """The paper's recipe with each gradient, beside the best π of its random search held fixed."""
    flags = ("--recipe", "paper", "--data", bench.yardstick(), "--pretrain-epochs", 10, "--search-trials", 100)
    flags += ("--learn-epochs", 4)
    flags += ("--pi-share", "auto", "--vary", "pi-update=" + ",".join(UPDATES), "--threads", bench.threads)
    runs = {update: [] for update in UPDATES}
    for seed in range(40, 45):  # the gradient was tuned on lower seeds
        for job, update in enumerate(UPDATES, 1):
            out = bench.scratch / f"seed-{seed}"  # the jobs of a sweep share their pretraining
            bench.opo("sweep", *flags, "--seed", seed, "--job", job, "--out", out)
            runs[update].append(out / f"job-{job:03}")
    means = {}
    for update in UPDATES:
        regrets = [bench.opo("eval", run, "--json").json["regret"] for run in runs[update]]
        means[update] = mean(regrets)
        bench.report(f"Test regret, {update}: mean of " + " ".join(f"{r:.3f}" for r in regrets), means[update])
    bench.report("Blackbox: share below fixed", 1 - means["blackbox"] / means["fixed"], target=at_least(0))
    bench.report("Smoothed: share below fixed", 1 - means["smoothed"] / means["fixed"], target=at_least(0.17))
    bench.report("Smoothed: changes in the last tenth, an update", mean(late_changes(run) for run in runs["smoothed"]), target=at_most(1))
