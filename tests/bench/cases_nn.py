"""The networks, measured through the trainer."""
import os
from statistics import median

from harness import Skip, at_most, case

ROUNDS = 3

# Forward, backward and Adam under scattered masks, as the peer does, with no validation between.
VIT = ["recipe=paper", "batch=64", "loss=squared", "masks=scattered"]
CONV = ["recipe=default"]


def speed(bench, settings, threads, steps):
    """Without the yardstick set this takes generated terrain, which has the same sizes."""
    folder = os.environ.get("OPO_YARDSTICK")
    data = [f"data={folder}"] if folder else []
    return bench.program("train_speed", threads, steps, *settings, *data).json


def middle(runs, key):
    return median(run[key] for run in runs) if runs else None


@case("vit")
def vit(bench):
    """opo and PyTorch take turns, so that a change in the machine's load falls on both."""
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(speed(bench, VIT, bench.threads, 60))
        peer = bench.peer("torch", "torch_vit.py", "--threads", bench.threads, "--seconds", 2)
        theirs += [peer.json] if peer else []
    for label, key, speedup in (
        ("ViT training, batch 64", "train_samples_per_second", 4),
        ("ViT inference", "infer_samples_per_second", 3),
    ):
        peer = ("PyTorch", middle(theirs, key))
        bench.report(label, middle(ours, key), "maps/s", peer=peer, speedup=speedup)


@case("agreement")
def agreement(bench):
    """The comparison of speeds is fair only if both do the same arithmetic."""
    trace = bench.scratch / "trace.json"
    bench.program("vit_trace", trace)
    peer = bench.peer("torch", "torch_agreement.py", trace)
    if not peer:
        raise Skip("it needs PyTorch")
    for name, difference in peer.json.items():
        bench.report(f"ViT's {name} less PyTorch's", difference, target=at_most(2e-5))


@case("kernels")
def kernels(bench):
    """A kernel stays only if it beats the library by a fifth in the first model that uses it."""
    judged = set()
    for line in bench.program("kernel_speed").json_lines:
        label = f"Kernel {line['kernel']}, one map of {line['model']}"
        speedup = None if line["kernel"] in judged else 1.2
        bench.report(label, line["ours"], "µs", peer=("OpenBLAS", line["library"]), speedup=speedup)
        judged.add(line["kernel"])


@case("threads")
def threads(bench):
    key = "train_samples_per_second"
    for label, settings, steps in (("ViT", VIT, 30), ("Convolutional", CONV, 200)):
        runs = [speed(bench, settings, count, steps) for _ in range(ROUNDS) for count in (1, 2)]
        one, two = middle(runs[::2], key), middle(runs[1::2], key)
        bench.report(f"{label} training, two threads", two, "maps/s", peer=("one thread", one), speedup=1.8)
        bench.check(f"{label} training, the same bits", len({run["state"] for run in runs}) == 1)


@case("footprint")
def footprint(bench):
    folder = bench.yardstick()
    limit = at_most(sum(path.stat().st_size for path in folder.glob("*.npy")) / 1e6 + 150)

    def train(recipe, steps):
        out = bench.scratch / f"{recipe}-{steps}"
        flags = ["--data", folder, "--recipe", recipe, "--steps", steps, "--threads", bench.threads]
        return bench.opo("train", "--out", out, *flags)

    # The longer runs last an epoch, so every training map has been read.
    for recipe, epoch in (("default", 313), ("paper", 157)):
        bench.report(f"opo train --recipe {recipe}: one step, in all", train(recipe, 1).seconds, "s")
        peak = train(recipe, epoch).peak_megabytes
        bench.report(f"opo train --recipe {recipe}: peak memory", peak, "MB", target=limit)
