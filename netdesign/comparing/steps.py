"""A sweep of a budget, a fleet or a number of lines: what each value buys over the one before."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netdesign.api.result import Result
from netdesign.comparing.figures import ALLOWANCES, FIGURES
from netdesign.comparing.options import NO_BUILD
from netdesign.comparing.runs import Runs, best_of
from netdesign.comparing.trials import ROUNDING, Case
from netdesign.results.appraisal import minutes_gained
from netdesign.wording import amount, money, percent, rounded

_SAME = 100 * ROUNDING  # relative: two solves of one design differ by less


def unbuilt(result: Result) -> Result:
    return replace(result, response=result.baseline, stage_responses=())


def steps_table(runs: Runs) -> pd.DataFrame:
    """For each method and other setting: no build, and then each value's best design."""
    return pd.DataFrame([row for _, row in _steps(runs)])


def _steps(runs: Runs) -> Iterator[tuple[Case | None, dict[str, Any]]]:
    if (key := runs.swept) is None:
        return
    sweeps: dict[Case, dict[Case, Result]] = {}
    for case, results in runs.cases.items():
        if results and not case.option:
            sweeps.setdefault(case.without([key]), {})[case] = best_of(results)
    for series, designs in sweeps.items():
        before = unbuilt(next(iter(designs.values())))
        name = NO_BUILD + (f", {runs.label(series)}" if len(sweeps) > 1 else "")
        yield None, {"step": name, key: np.nan, **_standing(before, key)}
        for case, result in designs.items():
            own = {"step": runs.label(case), key: dict(case.settings)[key], **_standing(result, key)}
            yield case, own | _bought(before, result)
            before = result


def _standing(result: Result, key: str) -> dict[str, float]:
    objective = (
        FIGURES["discounted_objective"](result) if np.isfinite(result.score) and result.converged else np.nan
    )
    return {"used": ALLOWANCES[key].used(result), "objective": objective}


def _bought(before: Result, after: Result) -> dict[str, float]:
    added = {}
    for (name, then), now in zip(_totals(before).items(), _totals(after).values(), strict=True):
        added[f"added_{name}"] = 0.0 if abs(now - then) <= _SAME * abs(now) else now - then
    cost = added["added_cost"]
    return added | {"bcr": added["added_benefit"] / cost if cost > 0 else np.nan}


def _totals(result: Result) -> dict[str, float]:
    """Cost and benefit are the appraisal's present values or, without one, per period."""
    totals = {"riders": result.riders}
    if result.lines is not None:
        totals |= {name: FIGURES[name](result) for name in ("vehicles", "mean_minutes")}
    if (case := result.appraisal) is not None:
        return totals | {
            "capital": case.capital_cost,
            "cost": case.present_costs,
            "benefit": case.present_benefits,
        }
    time = minutes_gained(result.outcome, result.no_build) / 60 * (result.network.settings.value_of_time or 0)
    return totals | {"cost": result.cost, "benefit": result.revenue + result.benefit + time}


def readable_steps(runs: Runs) -> pd.DataFrame:
    """Without the columns that say nothing in this study."""
    table, key, goal = steps_table(runs), runs.swept, runs.goal
    if key is None or table.empty:
        return table
    shares = (table["used"] / table[key].where(table[key] > 0)).map(percent)
    cells = {
        "Step": table["step"],
        "Spent" if key.endswith("budget") else ALLOWANCES[key].label: table["used"].map(amount),
        "Of the limit": shares,
        goal.name.capitalize() + runs.over_stages: table["objective"].map(amount),
    }
    present = ", PV" * ("added_capital" in table)
    figures = {
        **({"added_riders": "Added riders"} if goal.sense > 0 else {"added_mean_minutes": "Change"}),
        "added_vehicles": "Added vehicles",
        "added_capital": "Added capital",
        "added_cost": f"Added cost{present}",
        "added_benefit": f"Added benefit{present}",
    }
    if not runs.is_valued:
        table = table.drop(columns="added_benefit")
    for column, title in figures.items():
        if column in table and table[column].fillna(0).any():
            show = amount if title == "Change" else rounded
            cells[title] = table[column].map(lambda value, show=show: show(value, signed=True))
    if figures["added_benefit"] in cells:
        cells["BCR"] = [f"{ratio:.2f}" if np.isfinite(ratio) else "-" for ratio in table["bcr"]]
    return pd.DataFrame(cells)


def meaning(runs: Runs) -> str:
    settings = runs.network.settings
    said = "Each step is against the row above."
    if runs.has_starts:
        said += " Each design is the best of its starts."
    if not runs.is_valued:
        return said + " PV is the present value." * (runs.has_money and settings.periods_per_year is not None)
    basis = (
        "per period" if settings.periods_per_year is None else "present values (PV) over the appraisal period"
    )
    time = (
        ", and travellers' time"
        if settings.value_of_time
        else "; set value_of_time to count travellers' time"
    )
    return (
        f"{said} Added cost and benefit are {basis}, and BCR is their ratio: below 1, the step costs more "
        f"than it brings. Benefit is fares and any rider_benefit{time}."
    )


def last_step(runs: Runs, case: Case) -> str:
    """What the step up to this case buys, as a sentence; empty if there is none to speak of."""
    rows = list(_steps(runs))
    place = next((place for place, (each, _) in enumerate(rows) if each == case), None)
    if place is None or runs.goal.sense < 0 or not np.isfinite((step := rows[place][1])["bcr"]):
        return ""
    before = rows[place - 1][1]["step"] if rows[place - 1][0] else "no build"
    capital = step.get("added_capital", 0) > 0
    works = f" for works of {money(step['added_capital'], runs.network.settings.currency)}" if capital else ""
    return (
        f"The step from {before} adds {rounded(step['added_riders'])} riders{works}, "
        f"at a benefit-cost ratio of {step['bcr']:.2f}."
    )
