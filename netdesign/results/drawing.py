"""Maps of networks and results."""

import html
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from maps.layers import Drawing, Figure
from maps.page import MARK, View, map_data, map_page
from netdesign.inputs.network_data import NetworkData
from netdesign.results import map_tables
from netdesign.results.headlines import period_name
from netdesign.results.reporting import cautions
from netdesign.results.result import ResultData
from netdesign.wording import remarks
from networks.errors import InputError
from networks.notes import Rank
from networks.staging import staged_file

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

MOST_CONTEXT_FEATURES = 20_000
_SAME = 1e-6  # relative: the passengers' problem is solved no more closely


@dataclass(frozen=True, repr=False)
class Map:
    """An interactive map as one HTML page, which needs no other file and no connection."""

    html: str

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the page. Of existing files, only an earlier map is replaced."""
        path = Path(path).expanduser()
        if path.exists() and not _is_map(path):
            raise InputError(f"{path} exists and is not a netdesign map. Choose another file name.")
        with staged_file(path) as staged:
            staged.write_text(self.html, encoding="utf-8")
        return path

    def __repr__(self) -> str:
        return f"<Map: {len(self.html) / 1000:,.0f} kB of HTML>"

    def _repr_html_(self) -> str:
        frame = (
            'sandbox="allow-scripts allow-popups" style="width:100%;height:680px;border:1px solid #e1e5ea"'
        )
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def _is_map(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as page:
        return MARK.encode() in page.read(20_000)


def designs_map(designs: Mapping[str, ResultData], *, tiles: str = "streets", context: Any = None) -> Map:
    """One map that switches between the designs, by their labels, and shows the difference of any two."""
    return _results_map(list(designs.items()), "design", tiles, context)


def difference_map(
    before: ResultData,
    after: ResultData,
    *,
    labels: tuple[str, str] = ("Before", "After"),
    tiles: str = "streets",
    context: Any = None,
) -> Map:
    """What changes in going from one design to the other: its links and, between two plans, its lines."""
    if labels[0] == labels[1]:
        labels = (f"{labels[0]} (before)", f"{labels[1]} (after)")
    return _results_map([(labels[0], before), (labels[1], after)], "difference", tiles, context)


def candidate_map(network: NetworkData, *, tiles: str = "streets", context: Any = None) -> Map:
    """The stations, the existing and candidate links, today's lines and the largest demand."""
    links, markets = network.links, network.markets
    figures = [
        Figure("Stations", len(network.stations)),
        Figure("Links, by direction", len(links)),
        Figure("Markets", len(markets)),
        Figure("Trips", markets.demand.sum()),
    ]
    drawing = Drawing(
        network.name,
        map_tables.stations(network, None),
        map_tables.links(network, None),
        map_tables.markets(network, np.zeros(len(markets))),
        figures,
        period_name(network.settings),
        network.settings.currency or "",
        network.doubts,
        _assumed(network),
        _asides(network),
        plan=map_tables.lines(network, None),
    )
    return Map(map_page(_data([network], [drawing], "candidates", tiles, context)))


def sketch_data(result: ResultData, tiles: str) -> dict[str, Any]:
    """For a page that is drawn again after every edit, and has its figures beside it."""
    return _data([result.network], [_bare_drawing("Sketch", result)], "design", tiles, None)


def checked_tiles(tiles: str) -> str:
    """The credit that a server asks for follows its URL, after a #."""
    url = tiles.partition("#")[0]
    is_url = url.startswith(("https://", "http://")) and all(part in url for part in ("{z}", "{x}", "y}"))
    if tiles not in ("streets", "none") and not is_url:
        raise InputError(
            f"tiles is {tiles!r}. Give streets, none, or a URL such as "
            "https://HOST/{z}/{x}/{y}.png#CREDIT."
        )
    return tiles


def read_context(source: Any, network: NetworkData) -> "GeoDataFrame | None":
    """The user's layer, from a GIS file or a GeoDataFrame, cut to the surroundings of the network."""
    if source is None:
        return None
    from networks.formats.gis import read_layer

    stations = network.stations
    if stations.lon is None or stations.lat is None:
        raise InputError("A context layer needs a real map. Give the stations lat and lon, or set crs.")
    name = "The context layer"
    if not isinstance(source, pd.DataFrame):
        name, source = str(source), read_layer(Path(source).expanduser())
    if getattr(source, "crs", None) is None:
        raise InputError(f"{name} has no shapes with a coordinate system. Save it with one.")
    margin = max(np.ptp(stations.lon), np.ptp(stations.lat), 0.1)  # degrees
    west, east = stations.lon.min() - margin, stations.lon.max() + margin
    near = source.to_crs(4326).cx[west:east, stations.lat.min() - margin : stations.lat.max() + margin]
    if near.empty:
        raise InputError(f"{name} has no shape near the stations. Check its coordinate system.")
    if len(near) > MOST_CONTEXT_FEATURES:
        raise InputError(
            f"{name} has {len(near):,} shapes near the stations; a map takes {MOST_CONTEXT_FEATURES:,}. "
            "Filter or dissolve them."
        )
    return near


def _results_map(designs: list[tuple[str, ResultData]], view: View, tiles: str, context: Any) -> Map:
    if not designs:
        raise InputError("A map needs at least one design.")
    drawings = [_drawing(str(label), result) for label, result in designs]
    return Map(map_page(_data([result.network for _, result in designs], drawings, view, tiles, context)))


def _data(
    networks: list[NetworkData], drawings: list[Drawing], view: View, tiles: str, context: Any
) -> dict[str, Any]:
    geographic = networks[0].stations.lon is not None
    if any((network.stations.lon is not None) != geographic for network in networks):
        raise InputError("One design has real coordinates and another has none, so they cannot share a map.")
    title = " / ".join(dict.fromkeys(network.name for network in networks))
    layer = read_context(context, networks[0])
    return map_data(
        title, drawings, view=view, geographic=geographic, tiles=checked_tiles(tiles), context=layer
    )


def _bare_drawing(label: str, result: ResultData) -> Drawing:
    network = result.network
    return Drawing(
        label,
        map_tables.stations(network, result),
        map_tables.links(network, result),
        map_tables.markets(network, result.outcome.riders),
        [],
        period_name(network.settings),
        network.settings.currency or "",
        plan=map_tables.lines(network, result),
    )


def _drawing(label: str, result: ResultData) -> Drawing:
    network, outcome = result.network, result.outcome
    return replace(
        _bare_drawing(label, result),
        figures=_headlines(result),
        notes=[*cautions(result), *network.doubts],
        assumed=_assumed(network),
        asides=_dropped(result) | _asides(network),
        shared_flow=outcome.shared_flow(),
        top_markets=map_tables.top_markets(outcome),
        stages=[] if result.stages is None else [str(year) for year in result.stages["year"]],
    )


def _dropped(result: ResultData) -> dict[str, tuple[str, ...]]:
    today = result.network.lines
    if today is None or result.lines is None:
        return {}
    names = today.name[~np.isin(today.id, result.lines["id"].to_numpy())]
    return {"Lines that no longer run": tuple(names)} if len(names) else {}


def _assumed(network: NetworkData) -> list[str]:
    said = remarks(note for note in network.notes if note.rank == Rank.ASSUMPTION)
    return [sentence for sentences in said.values() for sentence in sentences]


def _asides(network: NetworkData) -> dict[str, tuple[str, ...]]:
    return remarks(note for note in network.notes if note.rank not in (Rank.DOUBT, Rank.ASSUMPTION))


def _headlines(result: ResultData) -> list[Figure]:
    settings, case, indicators = result.network.settings, result.appraisal, result.indicators
    currency = settings.currency or ""
    public = "benefit" if settings.rider_benefit else "stations_open"
    shown = ["riders", "mode_share", "revenue", "cost", "profit", public]
    rows = indicators.loc[
        shown if result.sense > 0 else ["mean_minutes", "no_change_share", "lines", "vehicles"]
    ]
    # Today's network, as it is, has only totals to show.
    has_baseline = (
        result.no_build.capacity.any() and (rows["change"].abs() > _SAME * rows["design"].abs()).any()
    )
    capital = result.outcome.capital_cost if case is None else case.capital_cost
    units = dict.fromkeys(rows.index[rows["unit"] == "money"], currency) | {"mean_minutes": "min"}
    if capital > 0:
        units["cost"] = f"{currency} with works".strip()
    figures = [
        Figure(
            row.label,
            row.design,
            row.unit == "share",
            row.no_build if has_baseline else np.nan,
            units.get(name, ""),
        )
        for name, row in rows.iterrows()
    ]
    if (np.append(result.network.links.capital_cost, result.network.stations.capital_cost) > 0).any():
        figures.append(Figure("Works, paid once", capital, unit=currency))
    if case is not None and np.isfinite(case.bcr):
        figures.append(Figure("Benefit-cost ratio", round(case.bcr, 2)))
    return figures
