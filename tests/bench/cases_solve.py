"""opo solve: verdicts in wild units, against answers that are known by construction."""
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


@case("solve-units")
def units_case(bench):
    rng, path, wrong, stalled = random.Random(1), bench.scratch / "problem.json", 0, 0
    for trial in range(PROBLEMS):
        verdict = ("optimal", "optimal", "optimal", "infeasible", "unbounded")[trial % 5]
        problem = quadratic, linear, normals, ends, _ = planted(rng, verdict)
        n = len(linear)
        units = [10 ** rng.choice((rng.uniform(-6, 6), -6, 6)) for _ in range(n)]

        def restated(row, factor=1):
            return [entry * unit * factor for entry, unit in zip(row, units)]

        lower, upper = ([None if end[k] is None else end[k] / unit for end, unit in zip(ends, units)] for k in (0, 1))
        path.write_text(json.dumps({
            "variables": [f"x{j}" for j in range(n)], "lower": lower, "upper": upper,
            "objectives": [{"linear": restated(linear), "quadratic": list(map(restated, quadratic, units))}],
            "constraints": [{"linear": restated(normal), "min": low, "max": high}
                            for normal, (low, high) in zip(normals[n:], ends[n:])]}))
        run = subprocess.run([bench.build / "opo", "solve", path, "--json"], capture_output=True, check=False)
        answer = json.loads(run.stdout)
        stalled += answer["status"] == "stalled"
        if answer["status"] != "stalled":
            wrong += answer["status"] != verdict or (verdict == "optimal" and not is_right(answer, units, *problem))
    bench.report(f"Wrong verdicts in {PROBLEMS:,}, with units of 1e±6", wrong, target=at_most(0))
    bench.report("Stalled", 100 * stalled / PROBLEMS, "%", target=at_most(1))
