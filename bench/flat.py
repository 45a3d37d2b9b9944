"""The flat suite: every algorithm on one long sequence, beside CUB and a device copy."""

from __future__ import annotations

import argparse

import flat_folds
import flat_maps
import flat_partitions
import flat_segments
from cases import run_cases, times_peer
from report import Report


def run(report: Report, options: argparse.Namespace) -> None:
    modules = (flat_folds, flat_partitions, flat_maps, flat_segments)
    run_cases(report, [case for module in modules for case in module.cases()])
    for form in ("source", "ltoir"):
        report.add_geometric_mean("scan", f"{form}$", ("%copy", "xpeer"), times_peer(2))
