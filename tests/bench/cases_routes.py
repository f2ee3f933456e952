"""Shortest paths and drone routes, beside OR-Tools."""
import csv
import math
import random
import struct
from statistics import fmean, pstdev

from harness import at_least, at_most, case

PEER_GRIDS = 4
PEER_SECONDS = 10


def smooth_rewards(rng, side):
    """Normal noise, blurred over a tenth of the side."""
    reach = math.ceil(0.3 * side)
    weights = [math.exp(-50 * (offset / side) ** 2) for offset in range(-reach, reach + 1)]

    def blur_and_turn(rows):
        return [[sum(w * v for w, v in zip(weights, row[at:])) for row in rows] for at in range(side)]

    wide = range(side + 2 * reach)
    field = sum(blur_and_turn(blur_and_turn([[rng.gauss(0, 1) for _ in wide] for _ in wide])), [])
    mean, deviation = fmean(field), pstdev(field)
    return [max(0, round(400 + 280 * (value - mean) / deviation)) for value in field]


def fresh_grids(bench, side, count):
    """A stack of nearly flat, uniform, sparse and smooth rewards in turn."""
    rng, tiles, values = random.Random(side), range(side * side), []
    for _ in range(count // 4):
        values += [rng.randint(495, 505) for _ in tiles]
        values += [rng.randrange(1000) for _ in tiles]
        values += [int(1000 * rng.random() ** 6) for _ in tiles]
        values += smooth_rewards(rng, side)
    header = str({"descr": "<i4", "fortran_order": False, "shape": (count, side, side)}).ljust(117) + "\n"
    path = bench.scratch / f"rewards{side}.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack(f"<H118s{len(values)}i", 118, header.encode(), *values))
    return path


def known_grids(bench, side):
    with open(bench.data(f"routes/grid{side}_best.csv")) as file:
        best = [float(row["best_known_reward"]) for row in csv.DictReader(file)]
    return bench.data(f"routes/grid{side}.npy"), best


def column(lines, key, scale=1):
    return [scale * line[key] for line in lines]


def share_reaching(rewards, best):
    return 100 * fmean(ours >= theirs for ours, theirs in zip(rewards, best))


def search(bench, grids, flight_range, noise=0):
    """Each grid's reward and milliseconds."""
    lines = bench.program("solver_speed", "routes", grids, flight_range, noise).json_lines
    return column(lines, "reward"), column(lines, "seconds", 1e3)


def gap(rewards, best):
    return 100 * fmean(max(0, 1 - ours / theirs) for ours, theirs in zip(rewards, best))


def prove(bench, label, grids):
    run = bench.opo("route", grids, "--range", 36, "--exact", "--json", "--threads", 1)
    lines = run.json_lines
    bench.check(f"{label}: all proved", all(column(lines, "optimal")))
    bench.report(f"{label}: proof, mean", 1e3 * run.cpu_seconds / len(lines), "ms", target=at_most(2000))
    return column(lines, "reward")


def report_cold(bench, label, grids, best):
    rewards, times = search(bench, grids, 36)
    bench.report(f"{label}: optimal", share_reaching(rewards, best), "%", target=at_least(95))
    bench.report(f"{label}: mean gap", gap(rewards, best), "%", target=at_most(0.1))
    bench.report(f"{label}: mean time", fmean(times), "ms", target=at_most(10))
    bench.report(f"{label}: longest time", max(times), "ms", target=at_most(10))


@case("paths")
def paths(bench):
    times = bench.program("solver_speed", "paths", bench.yardstick() / "test_vertex_weights.npy").json
    bench.report("Shortest path in a batch, 12×12", 1e6 * times["batch"], "µs",
                 peer=("a heap", 1e6 * times["heap"]), target=at_most(1))


@case("routes")
def routes(bench):
    grids = fresh_grids(bench, 12, 200)
    best = prove(bench, "12×12, range 36, fresh", grids)
    report_cold(bench, "12×12, range 36, fresh", grids, best)
    for noise in 0.1, 1:
        rewards, times = search(bench, grids, 36, noise)
        bench.report(f"Warm after noise {noise}: mean time", fmean(times), "ms", target=at_most(1))
        bench.report(f"Warm after noise {noise}: mean gap", gap(rewards, best), "%")

    grids = fresh_grids(bench, 30, 4)
    cold, times = search(bench, grids, 225)
    bench.report("30×30, range 225: mean time", fmean(times), "ms")
    warm, times = search(bench, grids, 225, 1)
    bench.report("30×30, warm after noise 1: mean time", fmean(times), "ms")
    bench.report("30×30, warm after noise 1: below cold", gap(warm, cold), "%")


@case("routes-known")
def routes_known(bench):
    grids, known = known_grids(bench, 12)
    best = prove(bench, "12×12, range 36, known", grids)
    bench.check("No optimum is below the best known", share_reaching(best, known) == 100)
    report_cold(bench, "12×12, range 36, known", grids, best)

    grids, known = known_grids(bench, 18)
    rewards, times = search(bench, grids, 80)
    bench.report("18×18, range 80: mean gap", gap(rewards, known), "%", target=at_most(0.5))
    bench.report("18×18, range 80: longest time", max(times), "ms", target=at_most(200))


@case("routes-peer")
def routes_peer(bench):
    grids, known = known_grids(bench, 12)
    rewards, times = (values[:PEER_GRIDS] for values in search(bench, grids, 36))
    peer = bench.peer("ortools", "ortools_route.py", grids, "--first", PEER_GRIDS, "--seconds", PEER_SECONDS)
    their_time = their_gap = None
    if peer:
        their_time = fmean(column(peer.json_lines, "seconds", 1e3))
        their_gap = gap(column(peer.json_lines, "reward"), known)
    bench.report("Route, 12×12, range 36: time", fmean(times), "ms", peer=("OR-Tools", their_time))
    bench.report("Route, 12×12, range 36: gap", gap(rewards, known), "%", peer=("OR-Tools", their_gap))
