"""Tests the binding. What it binds is tested in C++."""

import gc
import os
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
import unittest
from collections.abc import Callable
from pathlib import Path

import ergon

ME = [ergon.Target.process(os.getpid())]
BURN = "import time\nwhile time.process_time() < 0.1: pass"


def burn(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def known(figure: float | None) -> float:
    assert figure is not None
    return figure


def count_threads() -> int:
    return len(os.listdir("/proc/self/task"))


class Case(unittest.TestCase):
    def eventually(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.001)


class Measuring(Case):
    def test_measure_covers_threads_and_children(self) -> None:
        with ergon.measure(formula="estimate") as m:
            thread = threading.Thread(target=burn, args=(0.05,))
            thread.start()
            subprocess.run([sys.executable, "-c", BURN], check=True)
            thread.join()
        self.assertGreater(known(m.cpu_seconds), 0.13)
        self.assertGreater(known(m.joules), 0)
        self.assertEqual(m.power_source, "estimated")
        self.assertEqual(m.marks["joules"], ["estimated"])

    def test_measure_leaves_nothing_behind(self) -> None:
        descriptors = os.listdir("/proc/self/fd")
        with ergon.measure() as m:
            pass
        self.assertEqual(m.calls, 1)
        self.assertEqual(os.listdir("/proc/self/fd"), descriptors)
        self.eventually(lambda: count_threads() == 1)

    def test_a_block_that_raises_is_still_measured(self) -> None:
        regions = ergon.Regions(scope="thread", events=["page-faults"])
        with self.assertRaises(KeyError), regions.measure("step") as m:
            burn(0.01)
            raise KeyError
        self.assertGreater(known(m.cpu_seconds), 0.009)
        self.assertEqual(regions.totals()["step"].counters, m.counters)
        self.assertEqual(list(m.counters), ["page-faults"])

    def test_unknown_is_none(self) -> None:
        notices: list[str] = []
        with ergon.measure(backend="procfs", events=["cycles"], on_notice=notices.append) as m:
            pass
        self.assertEqual(m.counters, {"cycles": None})
        self.assertIn("cycles is not counted", " ".join(notices))

    def test_a_model_file_prices_the_block(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.json")
            model.write_text('{"version": 1, "tdp_watts": 40, "hardware_threads": 4}')
            with ergon.measure(formula="estimate", model=model) as m:
                burn(0.01)
        self.assertAlmostEqual(known(m.joules), known(m.cpu_seconds) * 10)

    def test_misuse_is_named(self) -> None:
        with self.assertRaisesRegex(ergon.UsageError, "did you mean 'page-faults'"):
            ergon.measure(events=["page-fault"])
        with self.assertRaisesRegex(ergon.UsageError, "cannot read the model missing.json"):
            ergon.measure(model="missing.json")
        with self.assertRaisesRegex(ergon.UsageError, "from 0 to"):
            ergon.Meter().monitor(ME, period=-1)
        with ergon.measure() as m:
            with self.assertRaisesRegex(ergon.UsageError, "once its with block has ended"):
                print(m.joules)
        with self.assertRaisesRegex(ergon.UsageError, "one with block"), m:
            pass


class Monitoring(Case):
    def test_custom_ticks_carry_their_data_and_add_up(self) -> None:
        frames: list[ergon.Frame] = []
        token = object()
        with ergon.Meter().monitor(ME, period=0, on_frame=frames.append) as monitor:
            monitor.tick(token)
            monitor.tick({"round": 2})
        self.assertEqual([frame.data for frame in frames], [token, {"round": 2}, None])
        summary = monitor.stop()
        (row,) = summary.totals.rows
        self.assertEqual((summary.ticks, row.kind, row.name), (3, "pid", str(os.getpid())))
        self.assertAlmostEqual(
            known(row.cpu_seconds), sum(known(frame.rows[0].cpu_seconds) for frame in frames)
        )

    def test_callbacks_attach_and_detach_while_the_clock_runs(self) -> None:
        frames: list[ergon.Frame] = []
        with ergon.Meter().monitor(ME, period=0) as monitor:
            monitor.aggregate("max")
            attachment = monitor.on_frame(frames.append)
            monitor.every(0.002)
            self.eventually(lambda: len(frames) >= 3)
            monitor.detach(attachment)
            seen = len(frames)
            monitor.tick()
        self.assertEqual(len(frames), seen)
        self.assertEqual([row.kind for row in frames[-1].rows], ["pid", "aggregate"])

    def test_formulas_get_known_inputs_and_consume_each_other(self) -> None:
        formulas = [
            ergon.Formula("more", lambda row: row["twice"] + 1, consumes=["twice"]),
            ergon.Formula("twice", lambda row: 2 * row["page-faults"], events=["page-faults"]),
            ergon.Formula("nothing", lambda row: 1 / (row["seconds"] * 0)),
        ]
        with ergon.Meter().monitor(ME, period=0, formulas=formulas) as monitor:
            bytearray(1 << 22)
        totals = monitor.stop().totals
        twice = 2 * known(totals.targets.counters["page-faults"])
        self.assertEqual(
            totals.targets.values, {"twice": twice, "more": twice + 1, "nothing": None}
        )
        self.assertIsNone(totals.idle.values["twice"])

    def test_stop_raises_the_first_exception_and_the_rest_goes_on(self) -> None:
        def fail(frame: ergon.Frame) -> None:
            raise ValueError(frame.data)

        frames: list[ergon.Frame] = []
        with self.assertRaisesRegex(ValueError, "first"):
            with ergon.Meter().monitor(ME, period=0, on_frame=fail) as monitor:
                monitor.on_frame(frames.append)
                monitor.tick("first")
                monitor.tick("second")
        self.assertEqual(len(frames), 3)
        self.assertGreater(monitor.stop().anomalies["restarts"], 0)

    def test_stop_raises_a_formulas_exception(self) -> None:
        formula = ergon.Formula("bad", lambda row: row["undeclared"])
        with self.assertRaisesRegex(KeyError, "undeclared"):
            ergon.Meter().monitor(ME, formulas=[formula]).stop()

    def test_a_callback_cannot_wait_for_its_own_monitor(self) -> None:
        monitor = ergon.Meter().monitor(ME, period=0)
        monitor.on_frame(lambda frame: monitor.stop())
        with self.assertRaisesRegex(ergon.UsageError, "request_stop"):
            monitor.stop()

    def test_a_monitor_may_be_dropped_anywhere(self) -> None:
        owners = [ergon.Meter().monitor(ME, period=0.001, on_frame=lambda frame: gc.collect())]
        owners.append(ergon.Meter().monitor(ME, period=0))
        owners[1].on_frame(lambda frame: owners.clear() if frame.data else None)
        owners[1].tick(True)
        self.eventually(lambda: count_threads() == 1)


class Ending(Case):
    def output_of(self, program: str) -> subprocess.CompletedProcess[str]:
        prelude = "import ergon, os, sys, threading\nME = [ergon.Target.process(os.getpid())]\n"
        return subprocess.run(
            [sys.executable, "-c", prelude + textwrap.dedent(program)],
            capture_output=True,
            text=True,
            timeout=60,
            check=True,
        )

    def test_exit_stops_a_running_monitor_and_prints_its_exception(self) -> None:
        ended = self.output_of(
            """
            monitor = ergon.Meter().monitor(ME, period=0, on_frame=lambda f: print("last"))
            monitor.on_frame(lambda frame: monitor.missing)
            """
        )
        self.assertEqual(ended.stdout, "last\n")
        self.assertIn("AttributeError", ended.stderr)

    def test_exit_survives_a_daemon_thread_that_measures(self) -> None:
        ended = self.output_of(
            """
            regions, started = ergon.Regions(scope="thread"), threading.Event()
            def work():
                while True:
                    with regions.measure("work"):
                        started.set()
            threading.Thread(target=work, daemon=True).start()
            started.wait()
            """
        )
        self.assertEqual(ended.stderr, "")

    def test_the_child_of_a_fork_measures_itself_and_exits(self) -> None:
        ended = self.output_of(
            """
            regions = ergon.Regions()
            monitor = ergon.Meter().monitor(ME, period=0.001, on_frame=lambda frame: None)
            if os.fork() == 0:
                with regions.measure("child"):
                    pass
                try:
                    monitor.tick()
                except RuntimeError as error:
                    print(list(regions.totals()), "before a fork" in str(error))
                sys.exit()
            print(os.wait()[1], list(regions.totals()))
            """
        )
        self.assertEqual(ended.stdout, "['child'] True\n0 []\n")


if __name__ == "__main__":
    unittest.main()
