"""The comparison of resolutions and mechanisms, in words and as JSON."""

from typing import Any

from geoldp.device.decimals import plain
from geoldp.planning import plan_report
from geoldp.planning.map_plan import MapPlan, Row, reports_for_hot_spots, shows_hot_spots
from geoldp.text import percent, table


def as_json(comparison: MapPlan, population: int | None) -> dict[str, Any]:
    best = comparison.best
    return {
        **plan_report.as_json(best.plan, population),
        **_row_json(best),
        "table": [{**_row_json(row), "is_auto_choice": row.is_choice} for row in comparison.rows],
    }


def describe(comparison: MapPlan, population: int | None) -> list[str]:
    best = comparison.best
    plan, resolution = best.plan, best.grid.resolution
    header = ["", "resolution", "cell width", "cells", "mechanism", "bytes", "standard error", "hot spot"]
    if plan.target_se is not None:
        header.append(f"{plan_report.noun(plan)}s needed")
    rows = [_row_text(row, resolution)[: len(header)] for row in comparison.rows]
    return [
        f"With {plan.reports:,} {plan_report.noun(plan)}s at epsilon {plain(plan.protocol.epsilon)}:",
        "",
        *table(header, rows, left=(0, 4)),
        "",
        "> recommended   * the choice at that resolution   ~ estimated from the area",
        "hot spot: the least share of all reports at which a lone busy cell is released 80% of the time.",
        "",
        *_recommendation(comparison),
        "",
        *plan_report.describe(plan, population),
    ]


def _recommendation(comparison: MapPlan) -> list[str]:
    plan = comparison.best.plan
    units = f"{plan_report.noun(plan)}s"
    choice = f"resolution {comparison.best.grid.resolution} with {plan.protocol.mechanism.name}"
    if not plan.meets_target:
        return [f"The target is out of reach. Once the {units} below are there, {choice} is recommended."]
    if not shows_hot_spots(plan):
        needed = reports_for_hot_spots(plan)
        return [
            f"A useful map is out of reach: even {choice} would show little but noise.",
            (f"It takes about {needed:,} {units}, or a" if needed else "It takes a") + " larger epsilon.",
        ]
    contrast = (plan.detectable_share or 0) * plan.protocol.size
    lines = [f"Recommended: {choice}. A cell with {contrast:.2g} times the average share would stand out."]
    if (finer := comparison.next_finer) and (needed := reports_for_hot_spots(finer.plan)):
        needed = max(needed, finer.plan.required_reports)
        lines.append(f"Resolution {finer.grid.resolution} would take about {needed:,} {units}.")
    return lines


def _row_json(row: Row) -> dict[str, Any]:
    plan, mechanism = row.plan, row.plan.protocol.mechanism
    return {
        "resolution": row.grid.resolution,
        "alphabet_size": row.grid.size,
        "size_is_estimate": row.grid.is_estimate,
        "cell_width_km": row.grid.cell_width_km,
        "mechanism": mechanism.name,
        "report_bytes": mechanism.report_bytes,
        "standard_error": plan.standard_error,
        "detectable_share": plan.detectable_share,
        "required_reports": plan.required_reports,
        "shows_hot_spots": shows_hot_spots(plan),
    }


def _row_text(row: Row, recommended: int) -> list[str]:
    grid, plan = row.grid, row.plan
    width = grid.cell_width_km
    return [
        (">" if grid.resolution == recommended else "*") if row.is_choice else "",
        str(grid.resolution),
        f"{width:,.1f} km" if width >= 1 else f"{1000 * width:.3g} m",
        f"{'~' if grid.is_estimate else ''}{grid.size:,}",
        plan.protocol.mechanism.name,
        f"{plan.protocol.mechanism.report_bytes:,}",
        f"{plan.standard_error:.3g}",
        percent(plan.detectable_share) if plan.detectable_share else "none",
        f"{plan.required_reports:,}",
    ]
