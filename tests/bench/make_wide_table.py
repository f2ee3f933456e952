#!/usr/bin/env python3
"""Writes a large table, and the problem of taking the best tenth of its items.

usage: make_wide_table.py OUT [--rows 100000] [--sensors 1000] [--costs 200]
Sensors and costs follow 30 hidden factors. Five of those are loud in every sensor, and raise all
costs alike, so they change no decision.
"""
import argparse
from pathlib import Path

import numpy as np

FACTORS, LOUD, BLOCK = 30, 5, 2000


def as_text(values):
    """Rows of numbers from 10.00 to 99.99, as CSV."""
    hundredths = np.clip(np.rint(100 * values), 1000, 9999).astype(np.int16)
    text = np.empty(values.shape + (6,), np.uint8)
    for place, divisor in zip((0, 1, 3, 4), (1000, 100, 10, 1)):
        text[..., place] = ord("0") + hundredths // divisor % 10
    text[..., 2], text[..., 5], text[:, -1, 5] = ord("."), ord(","), ord("\n")
    return text.tobytes()


def write(out, rows, sensors, costs):
    out.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    items = [f"item{i}" for i in range(costs)]
    total = " + ".join(items)
    (out / "decision.lp").write_text(
        f"Maximize\n value: {total}\nSubject To\n count: {total} <= {max(costs // 10, 1)}\nBinary\n {' '.join(items)}\nEnd\n"
    )
    in_sensors = 3 * rng.normal(size=(FACTORS, sensors)) * (rng.random((FACTORS, sensors)) < 0.05)
    in_sensors[:LOUD] = rng.normal(size=(LOUD, sensors))
    in_costs = rng.normal(size=(FACTORS, costs)) * 0.9 ** np.arange(FACTORS)[:, None] * 2
    in_costs[:LOUD] = 3
    loadings = np.hstack([in_sensors, in_costs]).astype(np.float32)
    with open(out / "table.csv", "wb") as table:
        table.write((",".join([f"s{i}" for i in range(sensors)] + items) + "\n").encode())
        for first in range(0, rows, BLOCK):
            count = min(BLOCK, rows - first)
            noise = rng.standard_normal((count, sensors + costs), np.float32)
            table.write(as_text(50 + rng.standard_normal((count, FACTORS), np.float32) @ loadings + noise))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    for name, default in (("rows", 100000), ("sensors", 1000), ("costs", 200)):
        parser.add_argument("--" + name, type=int, default=default)
    write(**vars(parser.parse_args()))
