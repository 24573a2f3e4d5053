"""Says what software costs: CPU time, counters and joules. Unknown is None."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal

_Path = str | PathLike[str]
_Backend = Literal["auto", "bpf", "perf", "procfs"]
_Scope = Literal["process", "thread"]
_Source = Literal["measured", "attributed", "estimated"]
_Figures = dict[str, float | None]

__version__: str

class Error(RuntimeError):
    """Something does not work here."""

class UsageError(Error):
    """Something can never work."""

class Cost:
    """What a region cost, or all the regions of one name."""

    @property
    def calls(self) -> int: ...
    @property
    def wall_seconds(self) -> float: ...
    @property
    def cpu_seconds(self) -> float | None: ...
    @property
    def joules(self) -> float | None: ...
    @property
    def power_source(self) -> _Source | None: ...
    @property
    def too_short(self) -> bool:
        """There is a meter, but it cannot resolve this region: joules is an estimate."""
    @property
    def counters(self) -> _Figures: ...
    @property
    def marks(self) -> dict[str, list[str]]: ...

class Measurement(Cost):
    """Measures one with block, and has its figures once that has ended."""

    def __enter__(self) -> Measurement: ...
    def __exit__(self, *args: object) -> None: ...

class Regions:
    """Measures named blocks, and keeps a total for each name."""

    def __init__(
        self,
        *,
        scope: _Scope = "process",
        events: Sequence[str] | None = None,
        formula: str = "auto",
        model: _Path | None = None,
        expressions: Sequence[str] = ...,
        resolution: float | None = None,
        on_notice: Callable[[str], object] | None = None,
        backend: _Backend = "auto",
        tdp: float | None = None,
        meters: Sequence[str] = ...,
        sysfs: _Path = "/sys",
    ) -> None: ...
    def measure(self, name: str) -> Measurement: ...
    def totals(self) -> dict[str, Cost]: ...

def measure(
    *,
    scope: _Scope = "process",
    events: Sequence[str] | None = None,
    formula: str = "auto",
    model: _Path | None = None,
    expressions: Sequence[str] = ...,
    resolution: float | None = None,
    on_notice: Callable[[str], object] | None = None,
    backend: _Backend = "auto",
    tdp: float | None = None,
    meters: Sequence[str] = ...,
    sysfs: _Path = "/sys",
) -> Measurement:
    """Measures one with block: by default the process, its threads and its children."""

class Target:
    @staticmethod
    def all() -> Target: ...
    @staticmethod
    def app(name: str) -> Target: ...
    @staticmethod
    def match(regex: str) -> Target: ...
    @staticmethod
    def process(pid: int) -> Target: ...
    @staticmethod
    def cgroup(path: str) -> Target: ...
    @staticmethod
    def container(name_or_id: str) -> Target: ...

class Row:
    @property
    def kind(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def cpu_seconds(self) -> float | None: ...
    @property
    def joules(self) -> float | None: ...
    @property
    def power_source(self) -> _Source | None: ...
    @property
    def fields(self) -> _Figures: ...
    @property
    def counters(self) -> _Figures: ...
    @property
    def values(self) -> _Figures: ...
    @property
    def marks(self) -> dict[str, list[str]]: ...

class Frame:
    """All that a monitor knows of one interval."""

    @property
    def time_ns(self) -> int: ...
    @property
    def seconds(self) -> float: ...
    @property
    def data(self) -> Any:
        """What was given to Monitor.tick, or None."""
    @property
    def rows(self) -> list[Row]:
        """One for each target, or for each part that `by` splits them into."""
    @property
    def targets(self) -> Row:
        """All the targets, with each process counted once."""
    @property
    def machine(self) -> Row: ...
    @property
    def other(self) -> Row: ...
    @property
    def idle(self) -> Row: ...

class Summary:
    @property
    def ticks(self) -> int: ...
    @property
    def totals(self) -> Frame: ...
    @property
    def anomalies(self) -> dict[str, int]: ...

class Formula:
    """A value for each row whose `events` and `consumes` are all known."""

    def __init__(
        self,
        name: str,
        function: Callable[[Mapping[str, float]], float | None],
        *,
        events: Sequence[str] = ...,
        consumes: Sequence[str] = ...,
        unit: str = "",
        total: Literal["sum", "mean", "min", "max", "last"] = "sum",
    ) -> None: ...

class Monitor:
    def tick(self, data: object = None) -> None: ...
    def every(self, period: float) -> None: ...
    def aggregate(self, how: Literal["sum", "min", "max", "mean", "median"] | None) -> None: ...
    def on_frame(self, callback: Callable[[Frame], object]) -> int: ...
    def detach(self, attachment: int) -> None: ...
    def request_stop(self) -> None: ...
    def stop(self) -> Summary:
        """Raises the first exception of a callback or formula, once."""
    def __enter__(self) -> Monitor: ...
    def __exit__(self, *args: object) -> None: ...

class Meter:
    def __init__(
        self,
        *,
        backend: _Backend = "auto",
        tdp: float | None = None,
        meters: Sequence[str] = ...,
        sysfs: _Path = "/sys",
    ) -> None: ...
    def monitor(
        self,
        targets: Sequence[Target],
        *,
        period: float = 1.0,
        events: Sequence[str] | None = None,
        children: bool = True,
        by: Literal["", "process", "app", "container", "cgroup", "workload"] = "",
        formula: str = "auto",
        model: _Path | None = None,
        formulas: Sequence[Formula] = ...,
        expressions: Sequence[str] = ...,
        on_frame: Callable[[Frame], object] | None = None,
        on_notice: Callable[[str], object] | None = None,
    ) -> Monitor: ...
