"""One design's report: the file that a planner takes to a board."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from maps.report import Section, Table, report_html
from netdesign.results import phasing_words, reporting
from netdesign.results.headlines import headlines, period_name, readable_appraisal
from netdesign.results.result import ResultData
from netdesign.wording import amount, money, percent, remarks, rounded
from networks.notes import Rank

_MOST_ROWS = 40  # of a table: about a printed page
_MOST_GAINERS = 10


def design_report(result: ResultData, map_html: str) -> str:
    network, period = result.network, period_name(result.network.settings)
    doubts = [*reporting.cautions(result), *network.doubts]
    said = remarks(note for note in network.notes if note.rank != Rank.DOUBT)
    indicators = reporting.readable_indicators(result).rename_axis("Figure").reset_index()
    sections = [
        *([Section("Worth a look", points=doubts)] if doubts else []),
        Section("The design", map_html=map_html),
        *_stages(result),
        *_projects(result),
        *_lines(result),
        *_works(result),
        *_stations(result),
        *_business_case(result),
        Section(f"Figures per {period}", table=_table(indicators), notes=reporting.how_good(result)[-1:]),
        *(Section(title, points=sentences) for title, sentences in said.items()),
    ]
    lead = " ".join(headlines(result)) or f"A trip takes {amount(result.objective)} minutes on average."
    if any(note.rank == Rank.ASSUMPTION for note in network.notes):
        lead += " These figures rest on assumed values, which are listed at the end."
    return report_html(network.name, "What the design builds, what it costs and who gains", lead, sections)


def _table(cells: pd.DataFrame, *text_columns: str) -> Table:
    cells = cells.loc[:, (cells != "-").any()].head(_MOST_ROWS)
    return Table(cells, text_columns=frozenset({cells.columns[0], *text_columns}))


def _more(count: int, file: str) -> list[str]:
    return [f"These are the first {_MOST_ROWS} of {count:,}; {file} has all."] * (count > _MOST_ROWS)


def _stages(result: ResultData) -> Iterator[Section]:
    for table in phasing_words.readable_stages(result):
        note = (
            f"{_units(result)} Riders and gains are against no build; the ratio is that of each stage "
            "against the one before. The sections below describe the last stage."
        )
        cells = _table(table.rename_axis("Stage").reset_index())
        notes = [note, *phasing_words.how_chosen(result)]
        yield Section("What is built when", points=phasing_words.what_opens(result), table=cells, notes=notes)


def _projects(result: ResultData) -> Iterator[Section]:
    for table in phasing_words.readable_projects(result):
        note = (
            f"{_units(result)} Each project is set against this design without it, so the rows need not "
            "add up to the whole."
        )
        notes = [note, *phasing_words.about_projects(result), *_more(len(table), "projects.csv")]
        yield Section("Projects", table=_table(table.rename_axis("Project").reset_index()), notes=notes)


def _units(result: ResultData) -> str:
    settings = result.network.settings
    currency = f" Money is in {settings.currency}." if settings.currency else ""
    uplift = " and shown before the uplift" * bool(settings.capital_uplift)
    return f"Capital is paid once{uplift}; other amounts are per {period_name(settings)}.{currency}"


def _lines(result: ResultData) -> Iterator[Section]:
    for table in reporting.readable_lines(result):
        notes = [f"Headways are minutes, and boardings per {period_name(result.network.settings)}."]
        yield Section(
            "What is run",
            table=_table(table.rename_axis("Line").reset_index(), "Between", "Status"),
            notes=notes,
        )


def _opening_years(result: ResultData, rows: pd.DataFrame) -> dict[str, list[str]]:
    """A column for these links or stations, if the design is phased."""
    if result.stages is None:
        return {}
    years = result.stages.set_index("stage")["year"].map(str)
    return {"Opens": rows["stage"].map(years).fillna("-").tolist()}


def _works(result: ResultData) -> Iterator[Section]:
    network, design = result.network, result.outcome
    links, name, back = network.links, network.stations.name, network.links.back
    built = np.flatnonzero(design.new_track)
    if not len(built):
        return

    def both_ways(values: np.ndarray) -> np.ndarray:
        return values[built] + np.where(back[built] >= 0, values[back[built]], 0.0)

    capital = both_ways(np.nan_to_num(links.capital_cost) * (design.link_fixed_cost > 0))
    riders = both_ways(design.flow)
    table = pd.DataFrame(
        {
            "Link": name[links.tail[built]] + " \N{EN DASH} " + name[links.head[built]],
            **_opening_years(result, result.links.iloc[built]),
            "km": [amount(round(km, 1)) for km in links.length[built]],
            "Capital cost": [money(each or np.nan, network.settings.currency) for each in capital],
            f"Riders per {period_name(network.settings)}, both ways": [rounded(each) for each in riders],
        }
    ).iloc[np.argsort(-riders, kind="stable")]
    uplift = network.settings.capital_uplift
    notes = [f"Costs are before the uplift of {percent(uplift)}."] * bool(uplift) + _more(
        len(built), "links.csv"
    )
    yield Section("New track", table=_table(table), notes=notes)


def _stations(result: ResultData) -> Iterator[Section]:
    stations, is_new, settings = result.stations, result.outcome.new_stations, result.network.settings
    gain = stations["boardings"] - stations["no_build_boardings"]
    capital = np.nan_to_num(result.network.stations.capital_cost) * (result.outcome.station_fixed_cost > 0)
    per = f"per {period_name(settings)}"
    table = pd.DataFrame(
        {"Station": stations["name"], f"Boardings {per}": stations["boardings"].map(rounded)}
    )
    if is_new.any():
        costs = [money(each or np.nan, settings.currency) for each in capital]
        new = table.assign(**{"Capital cost": costs}, **_opening_years(result, stations))
        order = gain[is_new].sort_values(ascending=False).index
        yield Section("New stations", table=_table(new.loc[order]), notes=_more(len(order), "stations.csv"))
    changed = gain[~is_new & (gain.abs() >= 0.5)].abs().nlargest(_MOST_GAINERS).index
    if len(changed):
        table["Change"] = [rounded(each, signed=True) for each in gain]
        yield Section("Today's stations that change most", table=_table(table.loc[changed]))


def _business_case(result: ResultData) -> Iterator[Section]:
    settings, years = result.network.settings, result.cash_flows
    if years is None:
        yield Section("The business case", ["Set periods_per_year for yearly figures, the NPV and the BCR."])
        return
    first = min(settings.stage_capital, default=settings.opening_year)
    opening = f", opening in {first}" if first else ""
    year = "the year in which the last stage opens" if settings.stages else "the first year of service"
    basis = (
        f"Appraised over {settings.service_years} years of service{opening}, in constant prices, at a "
        f"discount rate of {percent(settings.discount_rate)}. Demand grows "
        f"by {percent(settings.demand_growth)} a year, "
        f"capital has an uplift of {percent(settings.capital_uplift)}, and a year has "
        f"{settings.periods_per_year:,g} periods. Yearly figures are those of {year}."
    )
    meaning = (
        "Benefits are travellers' gain in time and money, fares, and any other public benefit. Costs are "
        "capital, less what it is still worth at the end, and operation. The ratio is benefits over costs."
    )
    yield Section("The business case", [basis], table=_table(readable_appraisal(result)), notes=[meaning])
