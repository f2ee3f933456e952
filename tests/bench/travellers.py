"""Simulates travellers with SciPy alone, and judges what `opo trips` infers about them."""
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

MOVES = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


class Grid:
    def __init__(self, side):
        self.side = side
        edges = [
            (row * side + col, (row + down) * side + col + right)
            for row in range(side)
            for col in range(side)
            for down, right in MOVES
            if 0 <= row + down < side and 0 <= col + right < side
        ]
        self.graph = csr_matrix((np.ones(len(edges)), tuple(zip(*edges))))

    def path(self, costs, start, goal):
        self.graph.data = costs.ravel()[self.graph.indices].astype(float)
        _, before = dijkstra(self.graph, indices=start, return_predecessors=True)
        tiles = [goal]
        while tiles[-1] != start:
            tiles.append(before[tiles[-1]])
        return tiles[::-1]


def random_costs(rng, classes, objectives):
    """Three groups: even steps between two objectives, or an objective each."""
    costs = 10 ** rng.random((objectives, classes))
    return costs if objectives == 3 else np.array([costs[0], costs.mean(axis=0), costs[1]])


def simulate(path, terrain, costs, rng, corners, travellers=120, trips=10, noise=0.05):
    """Writes a TRIPS.csv, and returns each traveller's group by id."""
    grid = Grid(terrain.shape[1])
    tiles = grid.side**2
    groups = {f"walker-{i}": i % len(costs) for i in rng.permutation(travellers)}
    with open(path, "w") as file:
        print("traveller,map,row,col", file=file)
        for name, group in groups.items():
            for index in rng.choice(len(terrain), trips, replace=False):
                felt = costs[group][terrain[index]].ravel() * np.maximum(rng.normal(1, noise, tiles), 0.05)
                ends = (0, tiles - 1) if corners else rng.choice(tiles, 2, replace=False)
                for tile in grid.path(felt, *ends):
                    print(name, index, *divmod(tile, grid.side), sep=",", file=file)
    return groups


def match(result, groups):
    """The share of travellers in the right group, and the inferred group for each true one."""
    counts = np.zeros((max(groups.values()) + 1, len(result["groups"])))
    for found, group in enumerate(result["groups"]):
        for name in group["travellers"]:
            counts[groups[name], found] += 1
    rows, columns = linear_sum_assignment(-counts)
    return counts[rows, columns].sum() / len(groups), columns


def regret(true_costs, inferred_costs):
    """Of corner-to-corner paths under the inferred cost grids, judged by the true ones."""
    grid = Grid(true_costs.shape[1])
    goal = grid.side**2 - 1
    chosen = sum(true.ravel()[grid.path(own, 0, goal)].sum() for true, own in zip(true_costs, inferred_costs))
    return chosen / sum(true.ravel()[grid.path(true, 0, goal)].sum() for true in true_costs) - 1
