#!/usr/bin/env python3
"""Measures Reenact, a bare HTTP client and promptfoo against one loopback server. See docs/performance.md."""

import argparse
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import install
import report
from measure import MIB, BenchError, Server, measure, serve
from report import Result
from tools import STATE, Bare, Promptfoo, Reenact, Tool
from workloads import BY_NAME, Workload


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(BY_NAME)} (default: all)")
    parser.add_argument("--skip-promptfoo", action="store_true", help="neither install nor run it")
    parser.add_argument("--repeats", type=int, default=3, help="runs of Reenact and of the bare client (default: 3)")
    parser.add_argument("--reenact", type=Path, metavar="BINARY", help="measure this in place of a new release build")
    parser.add_argument("--work", type=Path, default=install.ROOT / "target/bench", help="for installs and runs")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if name not in BY_NAME]:
        parser.error(f"no workload is named {unknown[0]}; choose from {', '.join(BY_NAME)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def takes_part(tool: Tool, workload: Workload) -> bool:
    if isinstance(tool, Reenact):
        return True
    return workload.has_peers and not (workload.cached and isinstance(tool, Bare))


def run_tool(tool: Tool, workload: Workload, server: Server, work: Path, repeats: int) -> Result:
    """The run with the median CPU time. Each starts with no cache, or with one that an unmeasured run has filled."""
    print(f"{workload.name}: {tool.name}", file=sys.stderr)
    folder = work / "runs" / workload.name / type(tool).__name__.lower()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    command = tool.prepare(workload, folder, server.base_url)
    runs = []
    for _ in range(1 if isinstance(tool, Promptfoo) else repeats):
        shutil.rmtree(folder / STATE, ignore_errors=True)
        if workload.cached:
            measure(command, server, 0, workload.calls)
        runs.append(measure(command, server, workload.latency_ms, 0 if workload.cached else workload.calls))
        tool.check(workload, folder)
    median = sorted(runs, key=lambda run: run.cpu_s)[len(runs) // 2]
    if not isinstance(tool, Reenact):
        return Result(median, None)
    return Result(median, sum(file.stat().st_size for file in tool.run_folder(folder).iterdir()) / MIB)


def compare(tools: Sequence[Tool], workloads: Sequence[Workload], node: Path, work: Path, repeats: int) -> bool:
    """Prints the tables, and says whether every target that was measured is met."""
    load_before = os.getloadavg()[0]
    with serve(node) as server:
        results = {
            (workload, tool.name): run_tool(tool, workload, server, work, repeats)
            for workload in workloads
            for tool in tools
            if takes_part(tool, workload)
        }
    targets = list(report.targets(results))
    print(report.figures_table(results), end="\n\n")
    if targets:
        print(report.targets_table(targets), end="\n\n")
    print(f"{os.cpu_count()} cores; load average {load_before:.2f} before and {os.getloadavg()[0]:.2f} after")
    return all(target.is_met for target in targets)


def main() -> int:
    arguments = parse_arguments()
    install.require("unshare", "ip", "time")
    work = arguments.work.resolve()
    binary = (arguments.reenact or install.reenact()).resolve(strict=True)
    node = install.node(work)
    tools: list[Tool] = [Reenact(binary), Bare(node)]
    if not arguments.skip_promptfoo:
        tools.append(Promptfoo(node, install.promptfoo(work, node)))

    # promptfoo calls its vendor even with telemetry off, so everything runs where there is only loopback.
    if not arguments.isolated:
        again = [sys.executable, __file__, *sys.argv[1:], f"--reenact={binary}", "--isolated"]
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *again])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise BenchError("the network namespace has an interface other than loopback")

    workloads = [workload for name in arguments.workloads or BY_NAME for workload in BY_NAME[name]]
    return 0 if compare(tools, workloads, node, work, arguments.repeats) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
