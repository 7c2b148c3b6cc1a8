"""What goes into a comparison's report, and the words that explain it."""

from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from maps import charts
from maps.report import Chart, Section, Table, report_html
from netdesign.api.result import Result
from netdesign.comparing import regret, steps, tables
from netdesign.comparing.advice import Advice
from netdesign.comparing.figures import ALLOWANCES, FIGURES, TITLES
from netdesign.comparing.frequency_charts import frequency_sections
from netdesign.comparing.method_charts import method_sections
from netdesign.comparing.runs import Runs
from netdesign.comparing.trials import Case
from netdesign.inputs.settings import SPECS
from netdesign.results.drawing import Map, designs_map
from netdesign.results.reporting import readable_lines
from netdesign.wording import amount, remarks
from networks.notes import Note, Rank

MOST_MAPPED = 12  # designs on one map
_LINE_TEXTS = frozenset({"Line", "Between", "Status"})


def comparison_report(runs: Runs, advice: Advice, map_options: Mapping[str, Any]) -> str:
    sections = _remarks(note for note in runs.notes if note.rank == Rank.DOUBT)
    sections += [*_standings(runs, advice), _runs(runs, advice), *_steps(runs, advice)]
    if runs.designs:
        sections += [
            *_lines(runs, advice),
            *_scenarios(runs),
            *method_sections(runs, advice),
            _map(runs, comparison_map(runs, advice, map_options)),
            *frequency_sections(runs),
        ]
    sections += _remarks(note for note in runs.notes if note.rank != Rank.DOUBT)
    network = runs.network
    sizes = (
        f"{len(network.stations):,} stations, {len(network.links):,} links, {len(network.markets):,} markets"
    )
    return report_html(network.name, f"A comparison of designs for {sizes}", advice.sentence, sections)


def comparison_map(runs: Runs, advice: Advice, options: Mapping[str, Any]) -> Map:
    designs, first = _mapped(runs), _advised(runs, advice)
    others = [label for label in designs if label not in first]
    spread = np.unique(np.linspace(0, len(others) - 1, min(len(others), MOST_MAPPED - len(first))).round())
    labels = first + [others[int(place)] for place in spread]
    return designs_map({label: runs.designs[label] for label in labels}, **options)


def _mapped(runs: Runs) -> list[str]:
    """Every design, and each option once: in the scenario that changes the study least."""
    solved = [case for case, results in runs.cases.items() if results]
    shown: dict[object, Case] = {}
    for case in sorted(solved, key=runs.changes):
        shown.setdefault(case.option or case, case)
    chosen = set(shown.values())
    return [runs.label(case) for case in solved if case in chosen]


def _remarks(notes: Iterable[Note]) -> list[Section]:
    return [Section(title, points=sentences) for title, sentences in remarks(notes).items()]


def _runs(runs: Runs, advice: Advice) -> Section:
    advised = [place for place, case in enumerate(runs.cases) if case in advice.cases]
    table = Table(tables.summary_table(runs), "", frozenset(advised), frozenset({"Setting"}))
    return Section("The runs", table=table, notes=[tables.heading(runs), *tables.troubles(runs)])


def _standings(runs: Runs, advice: Advice) -> list[Section]:
    if (cells := regret.readable_standings(runs)).empty:
        return []
    table = Table(cells, "", frozenset([0] if advice.cases else []), frozenset({"Option", "In scenario"}))
    return [Section("Which option holds up", [regret.meaning(runs)], table=table)]


def _steps(runs: Runs, advice: Advice) -> list[Section]:
    if (cells := steps.readable_steps(runs)).empty:
        return []
    advised = np.flatnonzero(cells["Step"].isin([runs.label(case) for case in advice.cases]))
    table = Table(cells, "", frozenset(advised.tolist()), frozenset({"Step"}))
    return [Section("What each step buys", table=table, notes=[steps.meaning(runs)])]


def _lines(runs: Runs, advice: Advice) -> Iterator[Section]:
    for label in _advised(runs, advice):
        for lines in readable_lines(runs.designs[label]):
            table = Table(lines.rename_axis("Line").reset_index(), "", frozenset(), _LINE_TEXTS)
            yield Section(f"The lines of {label}", table=table, notes=["Headways are minutes."])


def _advised(runs: Runs, advice: Advice) -> list[str]:
    """The name of the recommended design, if there is one, in the scenario that changes the study least."""
    return [runs.label(case) for case in sorted(advice.cases, key=runs.changes)[:1]]


def _scenarios(runs: Runs) -> list[Section]:
    if not runs.varied or not any(np.isfinite(result.score) for result in runs.designs.values()):
        return []
    figures = _charted(runs)
    if (key := runs.swept) and not runs.options:
        text = f"What each value of {key} buys. Every design is open to each value that it fits."
        used = ALLOWANCES[key].label
        drawn = [_frontier(runs, key, *figure) for figure in figures.items() if figure[1] != used]
        return [Section("The frontier", [text], drawn)]
    key = max(runs.varied, key=lambda key: len({dict(case.settings)[key] for case in runs.cases}))
    how = "Each option stays as it is" if runs.options else "The network is designed anew"
    text = f"{how} for each value. {key}: {SPECS[key].meaning.lower()}."
    return [Section("The scenarios", [text], [_response(runs, key, *figure) for figure in figures.items()])]


def _charted(runs: Runs) -> dict[str, str]:
    """The figures to draw, with their titles."""
    goal = runs.goal
    if runs.options:
        names = ["regret", "riders" if goal.sense > 0 else "transfers"]
    elif goal.sense < 0:
        names = ["transfers", "vehicles", *(["cost"] * runs.has_money)]
    elif runs.has_lines:
        names = ["riders", "vehicles", "transfers"]
    else:
        has_benefit = any(trial.network.settings.rider_benefit for trial in runs.trials)
        names = ["profit", "riders", *(["benefit"] * has_benefit)]
    ranked = {
        "discounted_objective" if runs.over_stages else "objective": goal.name.capitalize() + runs.over_stages
    }
    return ranked | {name: TITLES[name] for name in names if name != goal.name}


def _points(runs: Runs, key: str, figure: str) -> pd.DataFrame:
    """A row per run: its value of `key` as x, a figure as y, and its other settings as the series."""

    def read(case: Case, result: Result) -> float:
        return runs.regrets.get(case, 0.0) if figure == "regret" else FIGURES[figure](result)

    rows = [
        (_series(runs, case, key), float(dict(case.settings)[key]), read(case, result))
        for case, results in runs.cases.items()
        for result in results
        if np.isfinite(result.score)
    ]
    return pd.DataFrame(rows, columns=["series", "x", "y"])


def _series(runs: Runs, case: Case, key: str) -> str:
    return runs.label(case.without([key])) if len(runs.varied) > 1 or len(runs.methods) > 1 else ""


def _frontier(runs: Runs, key: str, figure: str, title: str) -> Chart:
    points: dict[tuple[str, str], list[Result]] = {}
    for case, results in runs.cases.items():
        series = _series(runs, case, key)
        if results and np.isfinite(results[0].no_build.score) and results[0].baseline.passengers.converged:
            points.setdefault((series, "no build"), [steps.unbuilt(results[0])])
        points[series, amount(dict(case.settings)[key])] = results
    used = ALLOWANCES[key]
    rows = [
        (*names, fmean(map(used.used, results)), fmean(map(FIGURES[figure], results)))
        for names, results in points.items()
        if results
    ]
    named = f" The number beside it is its {key}." if len(rows) <= charts.MOST_LABELS else ""
    svg = charts.frontier_chart(pd.DataFrame(rows, columns=["series", "name", "x", "y"]), used.label, title)
    return Chart(f"{title} against {used.label.lower()}", f"Each point is one design.{named}", svg)


def _response(runs: Runs, key: str, figure: str, title: str) -> Chart:
    unit = f" ({SPECS[key].unit})" if SPECS[key].unit else " (0 is false, 1 is true)"
    svg = charts.response_chart(_points(runs, key, figure), key + unit, title)
    caption = "The mean, with a bar from the lowest start to the highest." * runs.has_starts
    return Chart(f"{title} against {key}", caption, svg)


def _map(runs: Runs, drawn: Map) -> Section:
    text = "Switch between the designs, or pick two to see what is built, dropped, grown and shrunk."
    if (count := len(_mapped(runs))) > MOST_MAPPED:
        text += f" The map holds {MOST_MAPPED} of the {count:,} designs."
    if runs.has_starts:
        text += " Each is the best of its starts."
    return Section("The designs", [text], map_html=drawn.html)
