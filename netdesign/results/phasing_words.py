"""Stages and projects as a planner reads them."""

import textwrap

import numpy as np
import pandas as pd

from netdesign.results.result import ResultData
from netdesign.wording import amount, rounded
from networks.errors import some

_LONGEST = 300  # characters of what a stage opens; stages.csv has all


def readable_stages(result: ResultData) -> list[pd.DataFrame]:
    """The table, if the design is phased."""
    if (stages := result.stages) is None:
        return []
    table = pd.DataFrame(
        {
            "Year": stages["year"].map(str),
            "km": stages["new_km"].round(1).map(amount),
            "Stations": stages["new_stations"].map(amount),
            "Capital": stages["capital_cost"].map(rounded),
            "Carried over": stages["carried_over"].map(rounded),
            **_changes(result, stages),
        }
    )
    table = table.rename(
        columns=lambda name: f"{name} so far" if name.startswith(("Added", "Gain", "Mean")) else name
    )
    return [table.set_axis([f"Stage {number}" for number in stages["stage"]])]


def readable_projects(result: ResultData) -> list[pd.DataFrame]:
    """The table of those that are built, if any are."""
    if result.projects is None or not len(built := result.projects[result.projects["built"]]):
        return []
    table = pd.DataFrame(
        {
            **({"Stage": built["stage"].map(amount)} if "stage" in built else {}),
            "km": built["new_km"].round(1).map(amount),
            "Capital": built["capital_cost"].replace(0.0, np.nan).map(rounded),
            "Added cost": built["added_cost"].map(rounded),
            **_changes(result, built),
        }
    )
    return [table.loc[:, (table != "-").any()].set_axis(built["name"].tolist())]


def _changes(result: ResultData, rows: pd.DataFrame) -> dict[str, pd.Series]:
    objective = result.network.settings.objective
    gained = (
        "profit plus benefit"
        if objective == "profit" and result.network.settings.rider_benefit
        else objective
    )
    label = "Mean minutes saved" if objective == "travel_time" else f"Gain in {gained}"
    return {
        "Added riders": rows["added_riders"].map(rounded),
        **({} if objective == "riders" else {label: rows["gain"].map(rounded)}),
        "BCR": rows["bcr"].round(2).map(amount),
    }


def what_opens(result: ResultData) -> list[str]:
    if result.stages is None:
        return []
    return [
        f"Stage {row.stage} opens in {row.year}: {_short(str(row.opens))}."
        if row.opens
        else f"Stage {row.stage} builds nothing in {row.year}: no further works fit its capital and gain."
        for row in result.stages.itertuples()
    ]


def _short(text: str) -> str:
    return textwrap.shorten(text, _LONGEST, placeholder=" and more")


def about_projects(result: ResultData) -> list[str]:
    if (projects := result.projects) is None:
        return []
    said = [
        f"The figures of {row.name} include what requires it: {row.counted_with}."
        for row in projects.itertuples()
        if row.counted_with
    ]
    unbuilt = projects["name"][~projects["built"]].tolist()
    return said + [f"Projects not built: {some(unbuilt, 12)}."] * bool(unbuilt)


def how_chosen(result: ResultData) -> list[str]:
    what = "projects" if result.stages is None else "stages"
    if result.run.selection == "exact":
        return [
            f"The {what} are the best of every allowed choice, each with the service that the solver found."
        ]
    if result.run.selection:
        return [f"The {what} come from a search, which did not try every allowed choice."]
    if result.network.settings.stages:
        return ["An evaluation takes no account of stages: all of this design opens with the first."]
    return []


def cautions(result: ResultData) -> list[str]:
    broken = result.project_breaches
    return [f"This plan breaks the rules of the projects: {some(broken)}."] * bool(broken)
