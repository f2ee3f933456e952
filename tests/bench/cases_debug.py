"""Going back in the debugger. It trains a whole default run first."""
from harness import at_most, case


@case("rewind", default=False)
def rewind(bench):
    for run in bench.program("rewind_speed", bench.scratch / "rewind").json_lines:
        name = f"{run['run'].capitalize()} run:"
        bench.report(f"{name} a stage back, key held, worst", 1000 * run["stage"], "ms", target=at_most(100))
        bench.report(f"{name} a batch back, key held, worst", 1000 * run["batch"], "ms", target=at_most(100))
        bench.report(f"{name} a jump, worst of 13", run["jump"], "s", target=at_most(2))
        bench.report(f"{name} history", run["history_bytes"] / 1e6, "MB", target=at_most(256))
