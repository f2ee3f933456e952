"""The dashboard on a pseudo-terminal: first frame, key latency, bytes sent, and training rate."""
import fcntl
import os
import select
import statistics
import struct
import subprocess
import termios
import time

from harness import Failure, at_least, at_most, case

STEPS = 1000
ROUNDS = 3


class Dashboard:
    def __init__(self, bench, *arguments):
        self.terminal, other_end = os.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("4H", 36, 120, 0, 0))
        self.received = 0
        self.started = time.perf_counter()
        self.child = subprocess.Popen(
            [str(word) for word in (bench.build / "opo", "--threads", bench.threads, *arguments)],
            stdin=other_end, stdout=other_end, stderr=other_end,
            env=dict(os.environ, TERM="xterm-256color", LC_ALL="C.UTF-8"))
        os.close(other_end)

    def read(self, text=None, seconds=120):
        """Reads until the text comes, or else for so long. Returns the time."""
        seen, deadline = b"", time.perf_counter() + seconds
        while not text or text.encode() not in seen:
            left = deadline - time.perf_counter()
            if left <= 0 or not select.select([self.terminal], [], [], left)[0]:
                if text:
                    raise Failure(f"the dashboard never showed '{text}'")
                break
            piece = os.read(self.terminal, 1 << 16)
            self.received += len(piece)
            seen = seen[-100:] + piece
        return time.perf_counter()

    def press(self, keys, text):
        """Returns the seconds until the text shows."""
        start = time.perf_counter()
        os.write(self.terminal, keys.encode())
        return self.read(text) - start

    def wait(self):
        ended = self.read("opo open")
        self.child.wait()
        os.close(self.terminal)
        return ended - self.started


@case("dashboard")
def dashboard(bench):
    screen = Dashboard(bench, "--out", bench.scratch / "keys")
    first = screen.read("quit") - screen.started
    bench.report("First frame", 1000 * first, "ms", target=at_most(300))
    screen.read(seconds=1)
    before = screen.received
    screen.read(seconds=2)
    bench.report("Sent each second while training, 120×36", (screen.received - before) / 2000, "kB")
    delays = []
    for _ in range(20):
        delays.append(screen.press("?", "traveller"))
        screen.read(seconds=0.03)
        delays.append(screen.press("?", "Inspector"))
        screen.read(seconds=0.03)
    bench.report("Key to screen while training, median", 1000 * statistics.median(delays), "ms")
    bench.report("Key to screen while training, worst of 40", 1000 * max(delays), "ms", target=at_most(50))
    os.write(screen.terminal, b"q")
    screen.wait()

    script = bench.scratch / "script"
    script.write_text(f"until step {STEPS}\nquit\n")
    shares = []
    for turn in range(ROUNDS):
        alone = bench.opo("train", "--out", bench.scratch / f"alone{turn}", "--steps", STEPS,
                          "--threads", bench.threads).seconds
        shown = Dashboard(bench, "--out", bench.scratch / f"shown{turn}", "--script", script).wait()
        shares.append(100 * alone / shown)
    bench.report("Training rate, as a share of opo train's", statistics.median(shares), "%", target=at_least(90))


@case("dashboard-table")
def dashboard_table(bench):
    screen = Dashboard(bench, "--table", "example:roads", "--out", bench.scratch / "table")
    bench.report("First frame on a table", 1000 * (screen.read("quit") - screen.started), "ms", target=at_most(1000))
    delays = []
    for _ in range(20):
        delays.append(screen.press("?", "decision"))
        screen.read(seconds=0.03)
        delays.append(screen.press("?", "Path"))
        screen.read(seconds=0.03)
    bench.report("Key to screen on a table, worst of 40", 1000 * max(delays), "ms", target=at_most(50))
    os.write(screen.terminal, b"q")
    screen.wait()
