"""Road networks and trips, simulated and scored with SciPy, so that no code is shared with opo."""
import csv

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra


class Network:
    """Arcs are rows of (name, from, to, length, ...), with no two between the same nodes."""

    def __init__(self, arcs):
        nodes = {}
        self.names = [arc[0] for arc in arcs]
        self.ends = np.array([[nodes.setdefault(n, len(nodes)) for n in arc[1:3]] for arc in arcs])
        self.lengths = np.array([float(arc[3]) for arc in arcs])
        self.nodes = len(nodes)
        self.between = {tuple(pair): i for i, pair in enumerate(self.ends)}

    def path(self, costs, start, goal):
        matrix = csr_matrix((costs, self.ends.T), shape=(self.nodes, self.nodes))
        before = dijkstra(matrix, indices=start, return_predecessors=True)[1]
        arcs = []
        while goal != start:
            arcs.append(self.between[before[goal], goal])
            goal = before[goal]
        return arcs[::-1]

    def retraced(self, costs, trips):
        """The share of the trips' whole length that lies on the shortest paths with their ends."""
        shared = 0
        for trip in trips:
            path = self.path(costs, self.ends[trip[0], 0], self.ends[trip[-1], 1])
            shared += self.lengths[list(set(path) & set(trip))].sum()
        return shared / sum(self.lengths[trip].sum() for trip in trips)

    def write_trips(self, file, trips):
        write(file, ("trip", "arc"), [(i, self.names[a]) for i, trip in enumerate(trips) for a in trip])


def write(file, header, rows):
    with open(file, "w", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])


def read(folder):
    network = Network(list(csv.reader(open(folder / "arcs.csv")))[1:])
    number, trips = {name: i for i, name in enumerate(network.names)}, {}
    for row in csv.DictReader(open(folder / "trips.csv")):
        trips.setdefault(row["trip"], []).append(number[row["arc"]])
    return network, list(trips.values())


def simulate(folder, rng, side, count, noise):
    """Writes arcs.csv and trips.csv. Gives the true costs by name, with the mean length costing 1."""
    truth = {f"road={kind}": rng.uniform(1, 2.5) for kind in "abc"} | {"toll": rng.uniform(20, 80)}
    pairs = [(n, n + step) for n in range(side * side) for step in (1, side)
             if n + step < side * side and (step > 1 or (n + 1) % side)]
    arcs = [(f"{a}-{b}", a, b, rng.uniform(50, 150), rng.choice(list("abc")), rng.poisson(0.4))
            for pair in pairs for a, b in (pair, pair[::-1])]
    write(folder / "arcs.csv", ("name", "from", "to", "length", "road", "toll"), arcs)
    network = Network(arcs)
    costs = np.array([arc[3] * truth[f"road={arc[4]}"] + arc[5] * truth["toll"] for arc in arcs])
    trips = [network.path(costs * np.exp(noise * rng.normal(size=len(arcs))),
                          *rng.choice(network.nodes, 2, replace=False)) for _ in range(count)]
    network.write_trips(folder / "trips.csv", trips)
    walked = np.concatenate(trips)
    scale = costs[walked].sum() / network.lengths[walked].sum()
    return {name: cost / scale for name, cost in truth.items()}
