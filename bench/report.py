"""Collects a run's rows, holds them against their targets, and renders them as tables and as JSON.

A suite is a module with a function `run(report: Report, options: argparse.Namespace) -> None`.
"""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import platform
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Target:
    """A bound on one of a row's values."""

    column: str
    at_least: float | None = None
    at_most: float | None = None

    def is_met(self, value: float | None) -> bool:
        if value is None:
            return False
        return (self.at_least is None or value >= self.at_least) and (
            self.at_most is None or value <= self.at_most
        )

    def __str__(self) -> str:
        bounds = ((">=", self.at_least), ("<=", self.at_most))
        return " ".join(f"{self.column}{sign}{bound:.3g}" for sign, bound in bounds if bound is not None)


@dataclass
class Row:
    table: str
    name: str
    values: dict[str, float] = field(default_factory=dict)
    targets: Sequence[Target] = ()
    error: str | None = None

    @property
    def missed(self) -> list[Target]:
        return [target for target in self.targets if not target.is_met(self.values.get(target.column))]

    @property
    def status(self) -> str:
        if self.error is not None:
            return "failed"
        if not self.targets:
            return "measured"
        return "missed" if self.missed else "met"


def describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _describe_host() -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "cpu": model[1] if model else platform.machine(),
        "cores": str(len(os.sched_getaffinity(0))),
        "system": f"{platform.system()} {platform.release()}",
    }


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.{0 if value >= 1000 else 1 if value >= 10 else 2 if value >= 1 else 3}f}"


def _verdict(row: Row) -> str:
    if row.missed:
        return "MISSED " + " ".join(map(str, row.missed))
    return "met" if row.targets else ""


def _render(table: str, rows: Sequence[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row.values))
    grid = [[f"[{table}]", *columns]]
    grid += [[row.name, *(_number(row.values.get(column)) for column in columns)] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*grid, strict=True)]
    lines = []
    for cells, verdict in zip(grid, ["", *map(_verdict, rows)], strict=True):
        numbers = map(str.rjust, cells[1:], widths[1:])
        lines.append(" ".join([cells[0].ljust(widths[0]), *numbers, verdict]).rstrip())
    return "\n".join(lines)


class Report:
    def __init__(self, only: str = "") -> None:
        self.machine = _describe_host()
        self.rows: list[Row] = []
        self._only = re.compile(only)
        self._shown_at_most: dict[str, tuple[str, int]] = {}

    def wants(self, table: str, name: str) -> bool:
        """Whether --only matches "table name"."""
        return self._only.search(f"{table} {name}") is not None

    def add(self, table: str, name: str, values: dict[str, float], *targets: Target) -> None:
        self.rows.append(Row(table, name, values, targets))

    @contextlib.contextmanager
    def attempt(self, table: str, name: str) -> Iterator[None]:
        """Turns an exception into a failed row, so that the other cases still run."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.rows.append(Row(table, name, error=describe_error(error)))

    def add_geometric_mean(self, table: str, pattern: str, columns: Sequence[str], *targets: Target) -> None:
        """Sums up the table's measured rows whose names match `pattern`, if there are several."""
        rows = [r for r in self.rows if r.table == table and r.values and re.search(pattern, r.name)]
        rows = [row for row in rows if not row.name.startswith("geomean")]
        if len(rows) < 2:
            return
        means = {
            column: statistics.geometric_mean(row.values[column] for row in rows)
            for column in columns
            if all(column in row.values for row in rows)
        }
        name = f"geomean of {len(rows)} {pattern.strip('^$')}".strip()
        self.add(table, name, means, *(target for target in targets if target.column in means))

    def show_only_lowest(self, table: str, column: str, count: int) -> None:
        """Shortens a long table to its worst rows. The JSON keeps them all."""
        self._shown_at_most[table] = (column, count)

    def text(self, missed_only: bool = False) -> str:
        parts = [", ".join(f"{key} {value}" for key, value in self.machine.items())]
        shown = [row for row in self.rows if row.error is None and (row.missed or not missed_only)]
        for table in dict.fromkeys(row.table for row in shown):
            rows = [row for row in shown if row.table == table]
            if table in self._shown_at_most:
                column, count = self._shown_at_most[table]
                means = [row for row in rows if row.name.startswith("geomean")]
                cases = [row for row in rows if row not in means]
                rows = sorted(cases, key=lambda row: row.values[column])[:count] + means
            parts.append(_render(table, rows))
        return "\n\n".join([*parts, "\n".join([*self._failures(), self._tally()])])

    def _failures(self) -> list[str]:
        """One line per table and kind of error, so that a fault which many rows share stays readable."""
        groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for row in self.rows:
            if row.error is not None:
                message = row.error.partition("\n")[0]
                groups.setdefault((row.table, re.sub(r"\d+", "", message)), []).append((row.name, message))
        lines = []
        for (table, _), ((name, message), *others) in groups.items():
            names = "; ".join(other for other, _ in others[:5]) + ("; ..." if others[5:] else "")
            lines.append(
                f"FAILED {table} {name}: {message}" + (f" ({len(others)} more: {names})" if others else "")
            )
        return lines

    def _tally(self) -> str:
        statuses = [row.status for row in self.rows]
        return ", ".join(f"{statuses.count(status)} {status}" for status in ("met", "missed", "failed"))

    def write_json(self, path: Path) -> None:
        rows = [dataclasses.asdict(row) | {"status": row.status} for row in self.rows]
        path.write_text(json.dumps({"machine": self.machine, "rows": rows}, indent=1) + "\n")
