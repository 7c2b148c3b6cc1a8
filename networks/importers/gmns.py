"""The General Modeling Network Specification: node.csv, link.csv, config.csv and a demand.csv."""

import re
from dataclasses import replace
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely

from networks.distance import great_circle_km
from networks.errors import listed, refusal
from networks.formats.archive import find_file, opened_folder
from networks.importers.account import Ledger, rank_by_share
from networks.importers.demand import Demand
from networks.importers.files import needed_file, optional_columns, present, read_columns, whole_ids
from networks.importers.gmns_demand import zone_markets
from networks.importers.measures import (
    ROAD_RULES,
    check_speeds,
    km_per_length,
    note_tolls,
    placed,
    straight_km,
)
from networks.log import Log
from networks.notes import Rank
from networks.stored.doubts import NOTES_FILE, read_notes
from networks.stored.settings_files import read_settings
from networks.tables import Tables, read_table
from networks.tidy.columns import KM_IN, MINUTES_IN, SCHEMAS, plain

# Our own columns, which an exported network has beside those of the specification.
_NODE_FIGURES = ("fixed_cost", "capital_cost", "through", "may_end", "access_time", "population", "jobs")
_LINK_FIGURES = tuple(SCHEMAS["links"].numbers)
_SPEED_WORDS = {"mph": "mi_h", "kph": "km_h", "kmh": "km_h", "kmph": "km_h", "mps": "m_s", "fps": "ft_s"}
# Uses, and facility types, that let no motor vehicle or train along a link.
_NO_VEHICLE = re.compile(
    r"w|walk(ing|way)?|ped(estrian)?s?|foot(way|path)?|sidewalk|crosswalk|steps|"
    r"bikes?|bike_?(way|path)|bicycles?|cycle(way)?|parking|shoulder|none"
)
_UNREAD = (
    "*_tod.csv",
    "movement.csv",
    "segment.csv",
    "segment_lane.csv",
    "lane.csv",
    "signal_*.csv",
    "location.csv",
)


def read(
    source: Path,
    ledger: Ledger,
    demand: Demand | None,
    *,
    crs: str | None = None,
    length_unit: str | None = None,
) -> Tables:
    log = ledger.log
    with opened_folder(source) as folder:
        config, settings = _config(folder, log), read_settings(folder, log)
        # Our own export is in km, whatever detours its track makes, and its ids are as the user typed them.
        is_ours = bool(settings) and config.get("long_length") == "kilometer"
        nodes, rows = _nodes_and_links(folder, is_ours, ledger)
        if is_ours and (notes := find_file(folder, NOTES_FILE)):
            read_notes(notes, log)
        else:  # an export without that file is of format 1, whose rules measured along all links
            rows["is_road"] = rows["is_road"].fillna(1.0)
        stations = nodes.rename(columns={"node_id": "id", "x_coord": "x", "y_coord": "y"})
        crs = crs or config.get("crs")
        stations = _filled(stations, ["id"], ["name", "x", "y", *_NODE_FIGURES, "similar_to"])
        stations = placed(stations, rows, crs, log)
        rows = rows.assign(id=rows["id"].fillna(rows["link_id"]), geometry=_shapes(rows, stations, crs, log))
        if not is_ours:
            rows = _in_our_units(rows, stations, config, length_unit, log)
            ledger.assumed |= ROAD_RULES
        columns = ["id", "name", *["project"] * is_ours, *_LINK_FIGURES, "geometry"]
        links = _filled(_directions(rows, log), ["from", "to"], columns)
        _note_unread(folder, rows, demand is not None, log)
        if demand is None and (file := find_file(folder, "demand.csv")):
            demand = Demand(file)
        if demand is None or demand.zones is not None:
            markets = None if demand is None else demand.markets(stations, ledger)
        else:
            markets = zone_markets(demand, nodes, is_ours, ledger)
        lines = read_table(file, "lines", log) if (file := find_file(folder, "lines.csv")) else None
        file = find_file(folder, "projects.csv") if is_ours else None
        projects = read_table(file, "projects", log) if file else None
    ledger.has_own_limits = is_ours and (lines is not None or "new_lines" in settings)
    files = ("node.csv", "link.csv", "demand.csv", "lines.csv")
    return replace(ledger.tables((stations, links, markets), files, lines, **settings), projects=projects)


def _config(folder: Path, log: Log) -> dict[str, str]:
    table = optional_columns(folder, "config.csv", log, "", "dataset_name long_length speed crs")
    return table.iloc[0].replace("NaN", None).dropna().to_dict() if len(table) else {}


def _nodes_and_links(folder: Path, is_ours: bool, ledger: Ledger) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Without the links that no transit vehicle can use, and the nodes that only those reach."""
    log, numbers = ledger.log, " ".join(("x_coord y_coord", *_NODE_FIGURES))
    nodes = read_columns(
        needed_file(folder, "node.csv"), log, "node_id", "name zone_id node_type similar_to", numbers
    )
    texts = "link_id id name project directed geometry geometry_id allowed_uses facility_type toll lanes"
    numbers = " ".join(("free_speed vdf_fftt1 vdf_fftt", *_LINK_FIGURES))
    rows = read_columns(needed_file(folder, "link.csv"), log, "from_node_id to_node_id", texts, numbers)
    shapes = optional_columns(folder, "geometry.csv", log, "geometry_id geometry")
    if not is_ours:
        nodes = whole_ids(nodes, "node_id", "zone_id")
        rows = whole_ids(rows, "from_node_id", "to_node_id", "geometry_id")
        shapes = whole_ids(shapes, "geometry_id")
    shape_of = shapes.dropna(subset="geometry_id").drop_duplicates("geometry_id").set_index("geometry_id")
    shared = rows["geometry_id"].map(shape_of["geometry"]).astype("str")
    rows["geometry"] = rows["geometry"].replace("NaN", None).fillna(shared)
    rows["time"] = rows["time"].fillna(rows["vdf_fftt1"]).fillna(rows["vdf_fftt"])
    ledger.read("nodes", len(nodes))
    every = ledger.links(rows.rename(columns={"from_node_id": "from", "to_node_id": "to"}))
    is_open = np.ones(len(every), dtype=bool) if is_ours else _takes_vehicles(every, folder, log)
    rows = ledger.keep("link rows", every, is_open, "closed to motor vehicles", Rank.NOTE)
    if rows.empty and len(every):
        raise refusal("link.csv", "has no link for vehicles", "Check allowed_uses and facility_type.")
    reached, linked = (nodes["node_id"].isin(pd.concat([each["from"], each["to"]])) for each in (rows, every))
    return ledger.keep("nodes", nodes, reached | ~linked, "only on links set aside", None), rows


def _takes_vehicles(rows: pd.DataFrame, folder: Path, log: Log) -> np.ndarray:
    """By allowed_uses, whose words may be groups of uses and of other groups; else by facility_type."""
    table = optional_columns(folder, "use_group.csv", log, "use_group uses").dropna(
        subset=["use_group", "uses"]
    )
    groups = dict(zip(map(plain, table["use_group"]), table["uses"], strict=True))

    def takes_vehicles(text: str) -> bool:
        uses: set[str] = set()
        waiting = [text]
        while waiting:
            found = set(map(plain, re.split("[,;|]", waiting.pop()))) - uses - {""}
            uses |= found
            waiting += [groups[use] for use in found if use in groups]
        return not uses or not all(map(_NO_VEHICLE.fullmatch, uses - groups.keys()))

    codes, texts = pd.factorize(rows["allowed_uses"].replace("NaN", None).fillna(rows["facility_type"]))
    return np.array([*map(takes_vehicles, texts), True])[codes]


def _note_unread(folder: Path, rows: pd.DataFrame, has_demand: bool, log: Log) -> None:
    note_tolls(pd.to_numeric(rows["toll"], errors="coerce"), log)
    if (
        is_laneless := (pd.to_numeric(rows["lanes"], errors="coerce") == 0) & rows["allowed_uses"].isna()
    ).any():
        rank = rank_by_share(is_laneless.sum(), len(rows))
        log.about("link.csv").note("lanes is 0, yet the link is a candidate.", rows.index[is_laneless], rank)
    if names := present(folder, *_UNREAD):
        log.note(f"Set aside, as a study has no turns, lanes, signals or times of day: {listed(names)}.")
    if not has_demand and (
        names := [name for name in present(folder, "*demand*") if name.lower() != "demand.csv"]
    ):
        log.doubt(f"Only demand.csv is read, not {listed(names)} (see --demand).", about="markets.demand")


def _filled(table: pd.DataFrame, always: list[str], if_filled: list[str]) -> pd.DataFrame:
    return table[always + [column for column in if_filled if table[column].notna().any()]]


def _in_our_units(
    rows: pd.DataFrame, stations: pd.DataFrame, config: dict[str, str], length_unit: str | None, log: Log
) -> pd.DataFrame:
    stated = config.get("long_length", "").lower()
    km = km_per_length(stations, rows, length_unit, stated if stated in KM_IN else None, log)
    needs_speed = rows["time"].isna() & (rows["free_speed"] > 0)
    if km is None and needs_speed.any():
        remedy = "Give --length-unit (km, m, miles or feet), or the --crs of the coordinates."
        if rows["length"][needs_speed].notna().any():
            raise refusal("link.csv", "the unit of length is unknown, and times follow from it", remedy)
    length = rows["length"] * (km or np.nan)
    known = length.fillna(_km_on_the_map(rows, stations)) if (needs_speed & length.isna()).any() else length
    if count := int((needs_speed & length.isna() & known.notna()).sum()):
        log.assume(
            f"ASSUMED: {count:,} links without a length are as long as they are on the map.", "links.time"
        )
    if needs_speed.any():
        minutes = 60 * known / (rows["free_speed"] * _kmh_per_speed(config.get("speed"), km, log))
        rows = rows.assign(time=rows["time"].mask(needs_speed, minutes))
    if (is_untimed := rows["time"].isna() & rows["free_speed"].notna()).any():
        text = "free_speed is set aside, as it is 0 or no length is known. The time follows from line_speed."
        log.about("link.csv").note(
            text, rows.index[is_untimed], rank_by_share(is_untimed.sum(), len(rows)), "links.time"
        )
    check_speeds(rows.assign(length=known), log)
    return rows.assign(length=length)


def _km_on_the_map(rows: pd.DataFrame, stations: pd.DataFrame) -> pd.Series:
    """Along each link's shape, or else in a straight line."""
    points, link = shapely.get_coordinates(
        shapely.from_wkt(rows["geometry"].to_numpy(object, na_value=None)), return_index=True
    )
    steps = great_circle_km(*points[:-1].T, *points[1:].T) * (link[:-1] == link[1:])
    along = pd.Series(np.bincount(link[1:], steps, len(rows)), rows.index)
    return along.where(rows["geometry"].notna(), straight_km(stations, rows))


def _kmh_per_speed(unit: str | None, km_per_unit: float | None, log: Log) -> float:
    if unit is None:
        unit = "mph" if km_per_unit in (KM_IN["mile"], KM_IN["foot"]) else "km/h"
        log.assume(f"ASSUMED: free_speed is in {unit}. State it in config.csv if it is not.", "links.time")
    words = _SPEED_WORDS.get(plain(unit).replace("_", ""), plain(unit))
    length, _, time = words.replace("_per_", "_").partition("_")
    if length not in KM_IN or time not in MINUTES_IN:
        raise refusal("config.csv", f"the speed {unit!r} is no known unit", "Give km/h, mph or m/s.")
    return 60 * KM_IN[length] / MINUTES_IN[time]


def _parsed(texts: pd.Series) -> np.ndarray:
    """WKT, GeoJSON, or the hexadecimal WKB of PostGIS. Each is plain from its first letter."""
    cells = texts.str.replace(r"^SRID=\d+;", "", regex=True).to_numpy(object, na_value=None)
    shapes = np.full(len(cells), None)
    for pattern, parse in (
        (r"\{", shapely.from_geojson),
        ("0", shapely.from_wkb),
        ("[A-Za-z]", shapely.from_wkt),
    ):
        is_such = texts.str.match(pattern).to_numpy(bool)
        shapes[is_such] = parse(cells[is_such], on_invalid="ignore")
    return shapes


def _shapes(rows: pd.DataFrame, stations: pd.DataFrame, crs: str | None, log: Log) -> pd.Series:
    """WKT in degrees, either way round."""
    if rows["geometry"].isna().all() or "lon" not in stations:
        return pd.Series(index=rows.index, dtype="str")
    with np.errstate(over="ignore", invalid="ignore"):  # a coordinate such as 1e999 or nan
        given = geopandas.GeoSeries(_parsed(rows["geometry"]), rows.index)
        points, line = shapely.get_coordinates(given, return_index=True)
    given.iloc[np.unique(line[~np.isfinite(points).all(axis=1)])] = None
    lines = (
        given.force_2d()
        .set_crs(int(crs) if crs and crs.isdecimal() else crs or 4326)
        .to_crs(4326)
        .line_merge()
    )
    lines = lines.where(lines.geom_type == "LineString")
    if (is_lost := rows["geometry"].notna() & lines.isna()).any():
        log.about("link.csv").note("the geometry is not one line and is set aside.", rows.index[is_lost])
    return lines.to_wkt(rounding_precision=-1).astype("str")


def _directions(rows: pd.DataFrame, log: Log) -> pd.DataFrame:
    """A row for each direction of travel. dir_flag is only the order of a shape's points."""
    directed = rows["directed"].str.lower().replace("nan", None)
    is_two_way = directed.isin(["0", "0.0", "false", "f", "no"])
    if (is_odd := directed.notna() & ~is_two_way & ~directed.isin(["1", "1.0", "true", "t", "yes"])).any():
        log.about("link.csv").fault(
            f"directed is {listed(directed[is_odd], 3)}", "Give true or false.", rows.index[is_odd]
        )
    if blank := int(directed.isna().sum()):
        log.assume(f"ASSUMED: the {blank:,} links that do not say whether they are directed run one way.")
    if not is_two_way.any():
        return rows
    log.note(f"{is_two_way.sum():,} undirected links get a row for each direction.")
    return pd.concat([rows, rows[is_two_way].rename(columns={"from": "to", "to": "from"})])
