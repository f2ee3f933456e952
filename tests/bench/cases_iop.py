"""Inverse optimisation with one objective, beside SCIP solving each update as published."""
import json

from harness import at_most, case

PROBLEMS = ("consumer", "budget", "transshipment")
SCIP_ROUNDS = 20


def files(bench, name):
    return bench.data(f"inverse/{name}.json"), bench.data(f"inverse/{name}.csv")


def truth(bench, name):
    known = json.loads(bench.data("inverse/truth.json").read_text())[name]
    if name == "transshipment":  # SCIP's end once its tolerance no longer biases it: see iop-tolerance
        known["after_exact_online_updates"]["c23"] = 2.950
    return known


def fastest(bench, *arguments):
    return min((bench.opo(*arguments, "--json") for _ in range(3)), key=lambda run: run.seconds)


def distance(unknowns, others):
    return max(abs(unknowns[name] - others[name]) for name in unknowns)


@case("iop")
def iop(bench):
    for name in PROBLEMS:
        known = truth(bench, name)
        online = ("iop", *files(bench, name), "--online", "--rate", known["rate"])
        fast, exact = fastest(bench, *online), fastest(bench, *online, "--exact")
        scip = bench.peer("scip", "scip_inverse.py", "iop", *files(bench, name),
                          "--rate", known["rate"], "--rounds", SCIP_ROUNDS)
        peer = ("SCIP", scip and 1e6 * scip.json["seconds"] / SCIP_ROUNDS)
        rounds = fast.json["observations"]
        bench.report(f"{name}: exact update", 1e6 * exact.seconds / rounds, "µs", peer=peer, speedup=50)
        bench.report(f"{name}: fast update", 1e6 * fast.seconds / rounds, "µs", peer=peer, speedup=1000)
        bench.report(f"{name}: exact, distance from SCIP's end",
                     distance(exact.json["unknowns"], known["after_exact_online_updates"]),
                     target=at_most(0.02))
        bench.report(f"{name}: fast loss above exact",
                     100 * (fast.json["loss"] / exact.json["loss"] - 1), "%", target=at_most(1))
        batch = bench.opo("iop", *files(bench, name), "--threads", bench.threads, "--json")
        bench.report(f"{name}: batch", batch.seconds, "s", target=at_most(2))
        bench.check(f"{name}: batch loss at most the truth's", batch.json["loss"] <= known["loss_at_truth"])


@case("iop-tolerance", default=False)
def tolerance(bench):
    """All 1,000 rounds in SCIP, with its error of tolerance made 100 times smaller."""
    arguments = (*files(bench, "transshipment"), "--rate", truth(bench, "transshipment")["rate"])
    ours = bench.opo("iop", *arguments, "--online", "--exact", "--json")
    scip = bench.peer("scip", "scip_inverse.py", "iop", *arguments, "--rounds", 1000, "--magnify", 100)
    if scip:
        bench.report("transshipment: distance from tighter SCIP's end",
                     distance(ours.json["unknowns"], scip.json["unknowns"]), target=at_most(0.02))


@case("budget-lab")
def budget_lab(bench):
    choices, problem = bench.data("budget-lab/choices.csv"), bench.scratch / "lab.json"
    bench.opo("problem", "new", choices, "--out", problem)
    run = bench.opo("iop", problem, choices, "--by", "subject", "--holdout", 0.2,
                    "--threads", bench.threads, "--json")
    people = run.json["groups"]
    usual, thorough = (bench.opo("iop", problem, choices, "--by", "subject", *options, "--json").json["groups"]
                       for options in ((), ("--restarts", 1000, "--seed", 1)))
    bench.report("Worst person's loss above that of 1,000 restarts",
                 max(100 * (ours["loss"] / best["loss"] - 1) for ours, best in zip(usual, thorough)), "%",
                 target=at_most(1))
    bench.report(f"{len(people)} people, fitted separately", run.seconds, "s")
    bench.report("Held-out loss", run.json["held_out_loss"], peer=("naive", run.json["naive_loss"]))
    bench.report("People for whom the fit beats the naive rule",
                 sum(person["held_out_loss"] < person["naive_loss"] for person in people))
