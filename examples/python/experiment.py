"""Compares ways to compress the same bytes, and then follows them tick by tick."""

import bz2
import os
import zlib

import ergon

data = b"".join(b"%d," % (number * number) for number in range(50_000))

with ergon.measure() as m:
    zlib.compress(data)
print(f"{m.cpu_seconds} s of CPU, {m.joules} J ({m.power_source})")

regions = ergon.Regions()
for _ in range(3):
    with regions.measure("zlib"):
        zlib.compress(data)
    with regions.measure("bz2"):
        bz2.compress(data)
for name, total in regions.totals().items():
    print(f"{name}: {total}")


def show(frame: ergon.Frame) -> None:
    if frame.data:
        print(frame.data, frame.targets.values["faults_per_second"])


fault_rate = ergon.Formula(
    "faults_per_second",
    lambda row: row["page-faults"] / row["seconds"],
    events=["page-faults"],
    total="mean",
)
me = ergon.Target.process(os.getpid())
with ergon.Meter().monitor([me], period=0, formulas=[fault_rate], on_frame=show) as monitor:
    for level in (1, 9):
        bz2.compress(data, level)
        monitor.tick(f"level {level}")
