"""opo solve in wild units and on Netlib, and repeated solves of decision problems."""
import csv
import gzip
import json
import math
import random
import subprocess

from harness import at_most, case

PROBLEMS = 1000


def dot(left, right):
    return sum(a * b for a, b in zip(left, right))


def planted(rng, verdict):
    """A programme in units near 1, whose optimum, contradiction or ray is put there."""
    n, m = rng.randint(2, 20), rng.randint(1, 15)

    def vector():
        return [rng.gauss(0, 1) * (rng.random() < 0.7) for _ in range(n)]

    point, factors = vector(), [vector() for _ in range(rng.choice((0, n // 2, n)))]
    normals = [[float(i == j) for j in range(n)] for i in range(n)] + [vector() for _ in range(m)]
    ray = [rng.gauss(0, 1) for _ in range(n)]
    if verdict == "unbounded":
        factors = [[f - r * dot(row, ray) / dot(ray, ray) for f, r in zip(row, ray)] for row in factors]
    quadratic = [[sum(row[i] * row[j] for row in factors) for j in range(n)] for i in range(n)]
    linear, ends = [-dot(row, point) for row in quadratic], []
    for normal in normals:
        at, side, price = dot(normal, point), rng.choice((-1, 0, 0, 1)), rng.uniform(0.1, 2)
        low, high = at - (side != 1) * rng.uniform(0.1, 3), at + (side != -1) * rng.uniform(0.1, 3)
        loose = rng.random() < 0.4
        ends.append([None if loose and side != 1 else low, None if loose and side != -1 else high])
        linear = [c + side * price * a for c, a in zip(linear, normal)]
        if verdict == "unbounded":
            ends[-1][dot(normal, ray) > 0] = None
    if verdict == "unbounded":
        linear = [c - r * (dot(linear, ray) + 1) / dot(ray, ray) for c, r in zip(linear, ray)]
    if verdict == "infeasible":
        first, second = ([rng.gauss(0, 1) for _ in range(n)] for _ in range(2))
        normals += [first, second, [a + b for a, b in zip(first, second)]]
        ends += [[None, 1], [None, 1], [2 + rng.uniform(0.01, 1), None]]
    return quadratic, linear, normals, ends, point


def is_right(answer, units, quadratic, linear, normals, ends, point):
    x = [value * unit for value, unit in zip(answer["x"].values(), units)]
    for normal, (low, high) in zip(normals, ends):
        if not (-math.inf if low is None else low) - 1e-7 <= dot(normal, x) <= (math.inf if high is None else high) + 1e-7:
            return False
    best = dot(linear, point) + dot(point, [dot(row, point) for row in quadratic]) / 2
    return abs(answer["objective"] - best) <= 1e-7 * (1 + abs(best))


def as_lp(problem):
    """The same problem as an LP file, which GLPK solves if it is linear."""
    names, objective = problem["variables"], problem["objectives"][0]

    def total(row):
        return " ".join(f"{value:+} {name}" for value, name in zip(row, names))

    def between(low, middle, high):
        return f"{-math.inf if low is None else low} <= {middle} <= {math.inf if high is None else high}"

    squares = " ".join(f"{value:+} {first} * {second}" for row, first in zip(objective["quadratic"], names)
                       for value, second in zip(row, names) if value)
    return "\n".join(["Minimize", f"{total(objective['linear'])} + [ {squares} ] / 2", "Subject To",
                      *(between(row["min"], total(row["linear"]), row["max"]) for row in problem["constraints"]),
                      "Bounds", *map(between, problem["lower"], names, problem["upper"]), "End", ""])


@case("solve-units")
def units_case(bench):
    rng, wrong, stalled = random.Random(1), 0, 0
    for trial in range(PROBLEMS):
        verdict = ("optimal", "optimal", "optimal", "infeasible", "unbounded")[trial % 5]
        problem = quadratic, linear, normals, ends, _ = planted(rng, verdict)
        n = len(linear)
        units = [10 ** rng.choice((rng.uniform(-6, 6), -6, 6)) for _ in range(n)]

        def restated(row, factor=1):
            return [entry * unit * factor for entry, unit in zip(row, units)]

        lower, upper = ([None if end[k] is None else end[k] / unit for end, unit in zip(ends, units)] for k in (0, 1))
        path = bench.scratch / ("problem.lp" if trial % 2 else "problem.json")
        path.write_text(json.dumps({
            "variables": [f"x{j}" for j in range(n)], "lower": lower, "upper": upper,
            "objectives": [{"linear": restated(linear), "quadratic": list(map(restated, quadratic, units))}],
            "constraints": [{"linear": restated(normal), "min": low, "max": high}
                            for normal, (low, high) in zip(normals[n:], ends[n:])]}))
        if trial % 2:
            path.write_text(as_lp(json.loads(path.read_text())))
        run = subprocess.run([bench.build / "opo", "solve", path, "--json"], capture_output=True, check=False)
        answer = json.loads(run.stdout)
        stalled += answer["status"] == "stalled"
        if answer["status"] != "stalled":
            wrong += answer["status"] != verdict or (verdict == "optimal" and not is_right(answer, units, *problem))
    bench.report(f"Wrong verdicts in {PROBLEMS:,}, with units of 1e±6", wrong, target=at_most(0))
    bench.report("Stalled", 100 * stalled / PROBLEMS, "%", target=at_most(1))


@case("netlib")
def netlib(bench):
    """Processor time, with the reading of the file, and for opo its start."""
    for row in csv.DictReader(bench.data("netlib/optima.csv").open()):
        name, path = row["problem"], bench.scratch / "netlib.mps"
        path.write_bytes(gzip.decompress(bench.data(f"netlib/{name}.mps.gz").read_bytes()))
        ours = min((bench.opo("solve", path, "--json") for _ in range(3)), key=lambda run: run.cpu_seconds)
        highs = bench.peer("ortools", "highs_solve.py", path)
        bench.check(f"{name}: the published optimum", math.isclose(ours.json["objective"], float(row["optimum"]), rel_tol=1e-9))
        bench.report(name, 1e3 * ours.cpu_seconds, "ms", peer=("HiGHS", highs and 1e3 * highs.json["seconds"]),
                     speedup=None if name == "afiro" else 1 / 3)  # afiro takes less than any start


def lp_text(sense, costs, rows, binary=()):
    """`costs` maps names to numbers, and a row is such a map with its comparison."""

    def total(terms):
        return " ".join(f"{value:+} {name}" for name, value in terms.items())

    lines = [sense, total(costs), "Subject To", *(f"{total(terms)} {end}" for terms, end in rows)]
    return "\n".join([*lines, "Binary", *binary, "End", ""])


def knapsack(rng, items, rows, weight, capacity):
    names = [f"x{j}" for j in range(items)]
    limits = [({name: weight(rng) for name in names}, f"<= {capacity}") for _ in range(rows)]
    return lp_text("Maximize", dict.fromkeys(names, 1), limits, names)


def grid_arcs(side, both_ways):
    arcs = [(n, n + step) for n in range(side * side) for step in (1, side)
            if n + step < side * side and (step == side or (n + 1) % side)]
    return arcs + [(head, tail) for tail, head in arcs if both_ways]


def flow(side):
    arcs, last = grid_arcs(side, False), side * side - 1
    rows = [({f"a{t}_{h}": 1 if t == node else -1 for t, h in arcs if node in (t, h)}, f"= {(node == 0) - (node == last)}")
            for node in range(last + 1)]
    return lp_text("Minimize", {f"a{t}_{h}": 1 for t, h in arcs}, rows)


def transport(sources, sinks, supply, demand, opening=0):
    """With `opening`, a source must be paid for before it supplies: facility location."""
    costs = {f"x{i}_{j}": 1 for i in range(sources) for j in range(sinks)}
    rows = [({f"x{i}_{j}": 1 for i in range(sources)}, f"= {demand}") for j in range(sinks)]
    if not opening:
        return lp_text("Minimize", costs, rows + [({f"x{i}_{j}": 1 for j in range(sinks)}, f"<= {supply}") for i in range(sources)])
    sites = {f"y{i}": opening for i in range(sources)}
    rows += [({f"x{i}_{j}": 1, f"y{i}": -1}, "<= 0") for i in range(sources) for j in range(sinks)]
    return lp_text("Minimize", costs | sites, rows, sites)


def cover(rng, sets, elements):
    names = [f"x{j}" for j in range(sets)]
    rows = [(dict.fromkeys(rng.sample(names, 5), 1), ">= 1") for _ in range(elements)]
    return lp_text("Minimize", dict.fromkeys(names, 1), rows, names)


@case("decisions")
def decisions(bench):
    rng, path = random.Random(1), bench.scratch / "decision.lp"
    programmes = {
        "Path as an LP, 40 arcs": flow(5),
        "10 of 200": knapsack(rng, 200, 1, lambda _: 1, 10),
        "Knapsack, 48 items": knapsack(rng, 48, 1, lambda rng: rng.choice((3, 5, 7)), 120),
        "Knapsack, 1,000 items": knapsack(rng, 1000, 1, lambda rng: rng.uniform(1, 9), 500),
        "Knapsack, 32 items and 2 rows": knapsack(rng, 32, 2, lambda rng: rng.randint(300, 800) / 100, 20),
        "Knapsack, 50 items and 5 rows": knapsack(rng, 50, 5, lambda rng: rng.randint(1, 99), 700),
        "Assignment, 10×10": transport(10, 10, 1, 1),
        "Transport, 20×50": transport(20, 50, 9, 3),
        "Facility location, 8×20": transport(8, 20, 0, 1, opening=2),
        "Set cover, 60 sets": cover(rng, 60, 80),
    }
    for label, text in programmes.items():
        path.write_text(text)
        run = bench.program("decision_speed", path).json
        bench.report(label, run["microseconds"], "µs", peer=("GLPK", run["glpk"]))
        bench.check("  as good as GLPK's", run["gap"] < 1e-6)
    for side in (5, 50):
        arcs, path = grid_arcs(side, True), bench.scratch / "arcs.csv"
        path.write_text("name,from,to\n" + "".join(f"a{t}_{h},{t},{h}\n" for t, h in arcs))
        run = bench.program("decision_speed", path, 0, side * side - 1).json
        bench.report(f"Path on a graph, {len(arcs):,} arcs", run["microseconds"], "µs")
