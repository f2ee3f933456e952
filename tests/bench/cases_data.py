"""Opening, generating and importing data sets."""
import random

from harness import at_most, case

LAND_COVER_COSTS = {
    11: 9, 21: 1, 22: 0.8, 23: 0.8, 24: 0.8, 31: 1.5, 41: 4, 42: 5,
    43: 4.5, 52: 2.5, 71: 1.2, 81: 1.2, 82: 2, 90: 8, 95: 7,
}


@case("data")
def data(bench):
    generated = bench.opo("data", "generate", "--out", bench.scratch / "set")
    bench.report("Write 12,000 generated maps", generated.cpu_seconds, "CPU s")
    described = bench.opo("data", "info", bench.scratch / "set")
    bench.report("Check and describe them", described.cpu_seconds, "CPU s")


@case("data-memory", default=False)
def memory(bench):
    folder = bench.scratch / "large"
    written = bench.opo("data", "generate", "--size", 30, "--out", folder)
    bench.report("Write 12,000 maps of 30×30", written.peak_megabytes, "MB", target=at_most(150))
    files = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    trained = bench.opo("train", "--data", folder, "--steps", 313, "--out", bench.scratch / "run")
    bench.report("Train on them for an epoch", trained.peak_megabytes, "MB", target=at_most(files + 150))


@case("table-load", default=False)
def table_load(bench):
    table, problem = bench.scratch / "table.csv", bench.scratch / "pick.lp"
    costs = [f"c{i}" for i in range(200)]
    total = " + ".join(costs)
    problem.write_text(f"Maximize\n {total}\nSubject To\n {total} = 1\nEnd\n")
    draw = random.Random(0)
    cells = [f"{draw.gauss(10, 3):.6g}" for _ in range(100_000)]
    with table.open("w") as file:
        print(*(f"s{i}" for i in range(1000)), *costs, sep=",", file=file)
        for _ in range(100_000):
            first = draw.randrange(len(cells) - 1200)
            print(",".join(cells[first:first + 1200]), file=file)
    read = bench.opo("data", "info", table, "--decision", problem)
    bench.report("Read and describe 100,000 × 1,200 cells", read.cpu_seconds, "CPU s")
    bench.report("Memory for them", read.peak_megabytes, "MB", target=at_most(table.stat().st_size / 1e6 + 300))


@case("land-cover", default=False)
def land_cover(bench):
    legend, folder, run = (bench.scratch / name for name in ("legend.csv", "land", "run"))
    rows = [f"{kind},{cost}\n" for kind, cost in LAND_COVER_COSTS.items()]
    legend.write_text("class,cost\n" + "".join(rows))
    bench.opo("data", "import", bench.data("landcover/augusta.png"), "--legend", legend, "--out", folder)
    bench.opo("train", "--data", folder, "--out", run, "--threads", bench.threads)
    result = bench.opo("eval", run, "--json").json
    bench.report("Regret with no drone", result["blind_regret"])
    bench.report("Regret with range 36", result["regret"], target=at_most(result["blind_regret"]))
