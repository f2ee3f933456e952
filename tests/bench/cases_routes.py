"""Shortest paths and drone routes, beside OR-Tools."""
import numpy as np
from harness import at_least, at_most, case
from scipy.ndimage import gaussian_filter

PEER_GRIDS = 4
PEER_SECONDS = 10


def fresh_grids(bench, side, count):
    """Nearly flat, uniform, sparse and smooth rewards in turn."""
    rng = np.random.default_rng(side)
    shape = (side, side)

    def smooth():
        field = gaussian_filter(rng.normal(size=shape), side / 10)
        return np.maximum(0, 400 + 280 * field / field.std())

    kinds = [
        lambda: rng.integers(495, 506, shape),
        lambda: rng.integers(0, 1000, shape),
        lambda: 1000 * rng.random(shape) ** 6,
        smooth,
    ]
    path = bench.scratch / f"rewards{side}.npy"
    np.save(path, np.array([kinds[i % 4]() for i in range(count)]).astype(np.int32))
    return path


def known_grids(bench, side):
    best = np.loadtxt(bench.data(f"routes/grid{side}_best.csv"), delimiter=",", skiprows=1)
    return bench.data(f"routes/grid{side}.npy"), best[:, 2]


def column(lines, key):
    return np.array([line[key] for line in lines])


def search(bench, grids, flight_range, noise=0):
    """Each grid's reward and milliseconds."""
    lines = bench.program("solver_speed", "routes", grids, flight_range, noise).json_lines
    return column(lines, "reward"), 1e3 * column(lines, "seconds")


def gap(rewards, best):
    return 100 * np.mean(np.maximum(0, 1 - rewards / best))


def prove(bench, label, grids):
    run = bench.opo("route", grids, "--range", 36, "--exact", "--json", "--threads", 1)
    lines = run.json_lines
    bench.check(f"{label}: all proved", column(lines, "optimal").all())
    bench.report(f"{label}: proof, mean", 1e3 * run.cpu_seconds / len(lines), "ms", target=at_most(2000))
    return column(lines, "reward")


def report_cold(bench, label, grids, best):
    rewards, times = search(bench, grids, 36)
    bench.report(f"{label}: optimal", 100 * np.mean(rewards >= best), "%", target=at_least(95))
    bench.report(f"{label}: mean gap", gap(rewards, best), "%", target=at_most(0.1))
    bench.report(f"{label}: mean time", times.mean(), "ms", target=at_most(10))
    bench.report(f"{label}: longest time", times.max(), "ms", target=at_most(10))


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
        bench.report(f"Warm after noise {noise}: mean time", times.mean(), "ms", target=at_most(1))
        bench.report(f"Warm after noise {noise}: mean gap", gap(rewards, best), "%")

    grids = fresh_grids(bench, 30, 4)
    cold, times = search(bench, grids, 225)
    bench.report("30×30, range 225: mean time", times.mean(), "ms")
    warm, times = search(bench, grids, 225, 1)
    bench.report("30×30, warm after noise 1: mean time", times.mean(), "ms")
    bench.report("30×30, warm after noise 1: below cold", gap(warm, cold), "%")


@case("routes-known")
def routes_known(bench):
    grids, known = known_grids(bench, 12)
    best = prove(bench, "12×12, range 36, known", grids)
    bench.check("No optimum is below the best known", (best >= known).all())
    report_cold(bench, "12×12, range 36, known", grids, best)

    grids, known = known_grids(bench, 18)
    rewards, times = search(bench, grids, 80)
    bench.report("18×18, range 80: mean gap", gap(rewards, known), "%", target=at_most(0.5))
    bench.report("18×18, range 80: longest time", times.max(), "ms", target=at_most(200))


@case("routes-peer")
def routes_peer(bench):
    grids, known = known_grids(bench, 12)
    rewards, times = (values[:PEER_GRIDS] for values in search(bench, grids, 36))
    peer = bench.peer("ortools", "ortools_route.py", grids, "--first", PEER_GRIDS, "--seconds", PEER_SECONDS)
    their_time = their_gap = None
    if peer:
        their_time = 1e3 * column(peer.json_lines, "seconds").mean()
        their_gap = gap(column(peer.json_lines, "reward"), known[:PEER_GRIDS])
    bench.report("Route, 12×12, range 36: time", times.mean(), "ms", peer=("OR-Tools", their_time))
    bench.report("Route, 12×12, range 36: gap", gap(rewards, known[:PEER_GRIDS]), "%", peer=("OR-Tools", their_gap))
