"""Problems with several objectives whose truth is known, and people who solve them with SciPy."""
import json

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import linprog, nnls


class Population:
    """`weights(rng, count)` draws people. A pool of them is solved once, and rows are drawn from it."""

    def __init__(self, problem, truth, weights, noise, rows, pool=2000):
        self.problem, self.truth, self.noise, self.rows = problem, truth, noise, rows
        self.optima = np.array([self.optimum(w) for w in weights(np.random.default_rng(0), pool)])

    def numbers(self, entries):
        return np.array([self.truth.get(entry, entry) for entry in entries], float)

    def optimum(self, weights):
        n = len(self.problem["variables"])
        quadratic, linear = np.zeros((n, n)), np.zeros(n)
        for weight, objective in zip(weights, self.problem["objectives"]):
            factor = -weight if objective.get("sense") == "max" else weight
            quadratic += factor * np.array(objective.get("quadratic", 0.0))
            linear += factor * self.numbers(objective.get("linear", [0] * n))
        rows, floors = [np.eye(n)], [np.full(n, self.problem["lower"], float)]
        if "upper" in self.problem:
            rows, floors = rows + [-np.eye(n)], floors + [np.full(n, -self.problem["upper"], float)]
        for constraint in self.problem.get("constraints", []):
            for key, sign in (("min", 1), ("max", -1), ("equals", 1), ("equals", -1)):
                if key in constraint:
                    rows.append(sign * self.numbers(constraint["linear"])[None])
                    floors.append(sign * self.numbers([constraint[key]]))
        rows, floors = np.vstack(rows), np.concatenate(floors)
        if not quadratic.any():
            return linprog(linear, -rows, -floors, bounds=(None, None)).x
        # Least distance programming (Lawson and Hanson), in the metric of the quadratic term.
        root, free = np.linalg.cholesky(quadratic), -np.linalg.solve(quadratic, linear)
        system = np.vstack([solve_triangular(root, rows.T, lower=True), floors - rows @ free])
        unit = np.eye(n + 1)[n]
        residual = system @ nnls(system, unit, maxiter=100 * len(floors))[0] - unit
        return free - solve_triangular(root.T, residual[:n] / residual[n])

    def write(self, folder, seed):
        """Gives the problem's and the observations' files."""
        rng = np.random.default_rng(seed)
        rows = self.optima[rng.integers(len(self.optima), size=self.rows)]
        files = [folder / f"population.{kind}" for kind in ("json", "csv")]
        files[0].write_text(json.dumps(self.problem))
        np.savetxt(files[1], rows + self.noise * rng.normal(size=rows.shape), delimiter=",",
                   header=",".join(self.problem["variables"]), comments="", fmt="%.10g")
        return files


def dirichlet(*shape):
    return lambda rng, count: rng.dirichlet(shape, count)


def ranges(names, low, high):
    return {name: {"min": low, "max": high} for name in names}


def market(assets, known=1, rows=300, noise=0.005, risk=1.0, pool=400):
    """Return against risk with three factors. The `known` highest returns are given."""
    rng = np.random.default_rng(assets)
    loadings = rng.normal([1, 0, 0], [0.3, 0.5, 0.5], (assets, 3))
    covariance = risk * (loadings @ loadings.T + np.diag(rng.uniform(1, 4, assets)))
    returns = np.sort(rng.normal(0.3, 0.25, assets))[::-1].round(4)
    truth = {f"r{j}": returns[j] for j in range(known, assets)}
    problem = {"variables": [f"a{j}" for j in range(assets)], "lower": 0, "unknowns": ranges(truth, -1, 1.5),
               "objectives": [{"name": "return", "sense": "max", "linear": [*returns[:known], *truth]},
                              {"name": "risk", "quadratic": covariance.tolist()}],
               "constraints": [{"linear": [1] * assets, "equals": 1}]}

    def weights(rng, count):
        tolerance = risk * np.exp(rng.uniform(np.log(0.5), np.log(12), count))
        return np.c_[tolerance, np.ones(count)] / (1 + tolerance[:, None])

    return Population(problem, truth, weights, noise, rows, pool)


def meals(known=0, rows=300, noise=0.05):
    """Three objectives: price and emissions against taste. It takes two `known` tastes to identify the rest."""
    tastes = [2.0, 3.5, 1.5, 2.5, 3.0]
    truth = dict(zip("abcde"[known:], tastes[known:]))
    problem = {"variables": [f"x{j}" for j in range(5)], "lower": 0, "upper": 8, "unknowns": ranges(truth, 0, 6),
               "objectives": [{"name": "price", "linear": [0.3, 0.1, 0.6, 1.2, 0.4]},
                              {"name": "emissions", "linear": [0.1, 0.5, 0.2, 2.5, 0.9]},
                              {"name": "taste", "sense": "max", "linear": [*tastes[:known], *truth],
                               "quadratic": (-np.eye(5)).tolist()}],
               "constraints": [{"linear": [3, 1, 2, 2, 1], "min": 12}]}
    return Population(problem, truth, dirichlet(2, 2, 2), noise, rows)


def curve(rows=300, noise=0.08):
    """Two quadratic objectives in four variables, with unknown linear terms and a limit."""
    truth = {"a1": -1.0, "a2": -4.0, "b0": -5.0, "b3": -1.0, "limit": 5.6}
    problem = {"variables": [f"x{j}" for j in range(4)], "lower": 0,
               "unknowns": {**ranges(list(truth)[:4], -8, 2), **ranges(["limit"], 2, 10)},
               "objectives": [{"quadratic": np.diag([1, 2, 1.5, 1]).tolist(), "linear": [-0.5, "a1", "a2", -2]},
                              {"quadratic": np.diag([2, 1, 3, 2]).tolist(), "linear": ["b0", -3, -1, "b3"]}],
               "constraints": [{"linear": [1, 1, 1, 1], "max": "limit"}]}
    return Population(problem, truth, dirichlet(1, 1), noise, rows)


def workshop(rows=200, noise=0.1):
    """A linear programme with two objectives, unknown costs and unknown limits."""
    truth = {"c1": 2.0, "c2": 3.5, "hours": 10.0, "wood": 12.0}
    problem = {"variables": [f"x{j}" for j in range(4)], "lower": 0, "upper": 4,
               "unknowns": {**ranges(["c1", "c2"], 0, 6), **ranges(["hours", "wood"], 5, 20)},
               "objectives": [{"name": "profit", "sense": "max", "linear": [3, "c1", "c2", 1]},
                              {"name": "waste", "linear": [2, 0.5, 3, 0.1]}],
               "constraints": [{"linear": [1, 2, 1, 1], "max": "hours"}, {"linear": [2, 1, 2, 0.5], "max": "wood"}]}
    return Population(problem, truth, dirichlet(2, 2), noise, rows, pool=200)
