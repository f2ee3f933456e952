from harness import at_most, case


@case("value", default=False)
def value(bench):
    common = ("--data", bench.yardstick(), "--threads", bench.threads, "--json")
    run = bench.opo("train", "--out", bench.scratch / "one-run", *common)
    ranges = bench.opo("value", *common)
    bench.report("Eight ranges against one default run", ranges.seconds / run.seconds, "×", target=at_most(3))
    for point in ranges.json["ranges"]:
        bench.report(f"Test regret at range {point['range']}", point["regret"])
