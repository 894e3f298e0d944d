"""The figures, and the figures against the targets, as Markdown tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from measure import Figures
from tools import Bare, Promptfoo, Reenact
from workloads import CACHED, LARGE, LATENCY, MANY, MANY_BASELINE, PADDED, SMALL, Workload


@dataclass(frozen=True)
class Result:
    figures: Figures
    run_folder_mib: float | None


# By workload and tool's name.
Results = Mapping[tuple[Workload, str], Result]


@dataclass(frozen=True)
class Target:
    workload: Workload
    measure: str
    goal: str
    reached: str
    is_met: bool


def _share(workload: Workload, measure: str, ours: float, theirs: float, divisor: int) -> Target:
    return Target(workload, measure, f"at most 1/{divisor}", f"1/{theirs / ours:.1f}", ours * divisor <= theirs)


def _ratio(workload: Workload, measure: str, ratio: float, most: float) -> Target:
    return Target(workload, measure, f"at most {most:.2f}", f"{ratio:.2f}", ratio <= most)


def _size(workload: Workload, measure: str, mib: float, limit: int) -> Target:
    return Target(workload, measure, f"under {limit} MiB", f"{mib:.1f} MiB", mib < limit)


def targets(results: Results) -> Iterator[Target]:
    """Those that the results can decide."""
    ours, bare, peer = (
        {workload: result.figures for (workload, name), result in results.items() if name == tool.name}
        for tool in (Reenact, Bare, Promptfoo)
    )
    for workload, divisor in ((SMALL, 70), (CACHED, 120), (LARGE, 60)):
        if workload in peer:
            yield _share(workload, "CPU, of promptfoo's", ours[workload].cpu_s, peer[workload].cpu_s, divisor)
    if LARGE in peer:
        yield _share(LARGE, "Memory, of promptfoo's", ours[LARGE].peak_mib, peer[LARGE].peak_mib, 20)
    if LATENCY in bare:
        yield _ratio(LATENCY, "Wall time, over the bare client's", ours[LATENCY].wall_s / bare[LATENCY].wall_s, 0.97)
    if MANY in ours:
        yield _size(MANY, "Memory", ours[MANY].peak_mib, 200)
        many, baseline = (ours[workload].cpu_s / workload.calls for workload in (MANY, MANY_BASELINE))
        yield _ratio(MANY, f"CPU a call, over that at {MANY_BASELINE.calls:,}", many / baseline, 1.5)
    if PADDED in ours and (mib := results[PADDED, Reenact.name].run_folder_mib) is not None:
        yield _size(PADDED, "Run folder", mib, 50)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _figures_row(workload: Workload, tool: str, result: Result) -> list[str]:
    figures = result.figures
    return [
        workload.name,
        tool,
        f"{figures.calls:,}",
        f"{figures.request_bytes / 1e6:.1f}",
        str(figures.most_at_once) if workload.latency_ms else "",
        f"{figures.cpu_s:.3f}",
        f"{figures.wall_s:.2f}",
        f"{figures.peak_mib:.0f}",
        "" if result.run_folder_mib is None else f"{result.run_folder_mib:.1f}",
    ]


def figures_table(results: Results) -> str:
    heads = ["Workload", "Tool", "Calls sent", "MB sent", "At once", "CPU s", "Wall s", "Peak MiB", "Folder MiB"]
    return table(heads, (_figures_row(workload, tool, result) for (workload, tool), result in results.items()))


def targets_table(decided: Iterable[Target]) -> str:
    rows = ([t.workload.name, t.measure, t.goal, t.reached, "yes" if t.is_met else "NO"] for t in decided)
    return table(["Workload", "Measure", "Target", "Reached", "Met"], rows)
