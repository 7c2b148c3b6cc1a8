"""Plans of lines as GTFS feeds, judged by an independent validator and read back."""

import zipfile
from itertools import pairwise

import gtfs_guru
import numpy as np
import pandas as pd
import pytest

import netdesign
from netdesign import InputError

STATIONS = pd.DataFrame(
    {
        "id": ["A", "B", "C", "D", "007", "far"],
        "name": ["Ash", 'Bay, "old"\nquay', "Cob", "Cob", "=Elm", "Far"],
        "lat": [50, 50.01, 50.02, 50.0205, 50.01, 50.015],
        "lon": [8, 8, 8, 8, 8.02, 8.021],
    }
)
LINKS = pd.DataFrame(
    [
        ("A", "B", 2.5, 0, "LINESTRING (8 50.01, 7.995 50.005, 8 50)"),
        ("B", "C", 3, 0, None),
        ("C", "007", 4, 0, None),
        ("007", "B", 4, 0, None),
        ("D", "007", 5, 0, None),
        ("C", "D", 2, 1, None),
        ("007", "far", 8, 1, None),
        ("far", "A", 30, 1, None),
    ],
    columns=["from", "to", "time", "is_walk", "geometry"],
)
LINES = pd.DataFrame(
    [
        ("1", "A>B>C", 7.0, "Red", "#ff0000", 900, 0),
        ("ring", "B>C>007>B", 60 / 7, "The long way round", None, 250, 0),
        ("loop", "B>007>C>B", 2.5, None, None, 80, 1),
        ("up", "D>007", 0.4, None, None, 80, 1),
        ("there and back", "A>B>A", 13.0, "T", None, 80, 1),
    ],
    columns=["id", "stations", "departures", "name", "colour", "vehicle_capacity", "one_way"],
)
MARKETS = pd.DataFrame(
    {"origin": ["A"], "destination": ["C"], "demand": [100], "fare": [2], "alt_time": [20]}
)


def study(stations=STATIONS, links=LINKS, lines=LINES, **settings):
    settings = {"two_way": True, "operating_cost_per_place_km": 0.01, "vehicle_capacity": 90} | settings
    return netdesign.Network.from_frames(stations, links, MARKETS, lines, **settings)


def exported(source, tmp_path, **options):
    path = netdesign.export(source, tmp_path / "plan.gtfs.zip", date="2026-03-02", overwrite=True, **options)
    report = gtfs_guru.validate(str(path), date="2026-03-02")
    assert [notice.code for notice in report.errors()] == []
    with zipfile.ZipFile(path) as archive:
        return {name[:-4]: pd.read_csv(archive.open(name), dtype=str) for name in archive.namelist()}


def imported(tmp_path, **options):
    return netdesign.import_network("gtfs", tmp_path / "plan.gtfs.zip", tmp_path / "back", **options).network


def test_a_feed_is_valid_and_gives_back_its_lines(tmp_path):
    exported(study(), tmp_path)
    back = imported(tmp_path)
    lines = back.tables.lines.set_index("id").loc[LINES.id].reset_index()
    for column in ("stations", "vehicle_capacity", "one_way"):
        assert lines[column].tolist() == LINES[column].tolist()
    assert lines.departures.tolist() == [7, 8.571, 2.5, 0.4, 13]
    assert lines.name.tolist() == LINES.name.fillna(LINES.id).tolist()
    assert lines["mode"].tolist() == ["metro", "tram", "bus", "bus", "bus"]
    assert (lines.colour[0], lines.colour.nunique()) == ("#ff0000", 5)
    links = back.tables.links.set_index(["from", "to"])
    assert (links.time["A", "B"], links.time["007", "C"]) == (2.5, 4)
    walks = {("C", "D"): 2, ("D", "C"): 2, ("007", "A"): 38, ("A", "007"): 38}
    assert links.time[links.is_walk == 1].to_dict() == walks
    assert any(note.startswith("The study of this feed: No trip begins") for note in back.doubts)


@pytest.mark.parametrize("seed", range(4))
def test_any_headways_come_back(tmp_path, seed):
    random = np.random.default_rng(seed)
    departures, period = np.exp(random.uniform(-1, 3.5, len(LINES))), [60, 120][seed % 2]
    exported(study(lines=LINES.assign(departures=departures), period_minutes=period), tmp_path)
    back = imported(tmp_path, period=f"08:00-{8 + period // 60}:00").tables.lines.set_index("id")
    assert back.departures[LINES.id].tolist() == pytest.approx(departures, rel=1e-3)


def test_a_line_that_takes_hours_comes_back(tmp_path):
    exported(study(links=LINKS.assign(time=LINKS.time * 40)), tmp_path)
    back = imported(tmp_path).tables.lines.set_index("id")
    assert back.departures[LINES.id].tolist() == [7, 8.571, 2.5, 0.4, 13]


def test_trips_are_explicit_and_shapes_run_with_them(tmp_path):
    feed = exported(study(), tmp_path, hours="06:00-07:00", timezone="Europe/Berlin")
    assert "frequencies" not in feed
    assert feed["agency"].agency_timezone[0] == "Europe/Berlin"
    assert feed["trips"].query("route_id == '1'").direction_id.tolist() == ["0"] * 7 + ["1"] * 7
    times = feed["stop_times"].query("trip_id == '1-1-1'")
    assert times.stop_id.tolist() == ["C", "B", "A"]
    assert times.departure_time.tolist() == ["06:00:00", "06:03:00", "06:05:30"]
    shapes = feed["shapes"].set_index("shape_id").astype(float)
    assert shapes.shape_pt_lat["1-0"].tolist() == [50, 50.005, 50.01, 50.02]
    assert shapes.shape_pt_lat["1-1"].tolist() == [50.02, 50.01, 50.005, 50]
    assert float(times.shape_dist_traveled.iloc[1]) == pytest.approx(1.112, abs=1e-3)
    assert "shapes" not in exported(study(links=LINKS.drop(columns="geometry")), tmp_path)


def test_stations_in_one_place_leave_a_feed_valid(tmp_path):
    feed = exported(study(STATIONS.assign(lat=[50, 50.01, 50.01, 50.0205, 50.01, 50.015])), tmp_path)
    assert feed["stop_times"].query("trip_id == '1-0-1'").shape_dist_traveled.isna().all()


def test_a_result_exports_its_plan_and_not_todays_lines(tmp_path):
    plan = pd.DataFrame({"id": ["1", "new"], "stations": ["A>B>C>007", "B>007>D"], "headway": [4, 12]})
    network = study(lines=LINES.assign(mode=["rail", None, None, None, None]))
    feed = exported(netdesign.evaluate(network, lines=plan), tmp_path)
    assert feed["routes"].route_type.tolist() == ["2", "3"]
    assert "doubts.txt" in feed["routes"].route_desc[0]
    back = imported(tmp_path).tables.lines
    assert back[["id", "stations", "departures"]].to_numpy().tolist() == [
        ["1", "A>B>C>007", 15],
        ["new", "B>007>D", 5],
    ]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (lambda: "seville", {}, "study of link capacities"),
        (lambda: study(STATIONS[["id"]], LINKS.assign(length=1.0, geometry=None)), {}, "plain diagram"),
        (lambda: study(lines=None, new_lines=1), {}, "none runs"),
        (lambda: study(lines=LINES.assign(departures=5e5)), {}, "the limit is"),
        (study, {"timezone": "Madrid"}, "Europe/Madrid"),
        (study, {"hours": "9-5"}, "07:00-09:00"),
        (study, {"date": "1/2/26"}, "YYYY-MM-DD"),
    ],
)
def test_what_cannot_be_a_feed_is_refused_and_leaves_no_file(tmp_path, source, options, message):
    with pytest.raises(InputError, match=message):
        netdesign.export(source(), tmp_path / "plan.gtfs.zip", **options)
    assert not list(tmp_path.iterdir())


def test_a_gmns_export_gives_back_its_lines_and_gains_no_limits(tmp_path):
    network = study(STATIONS.assign(may_end=[1, 0, 1, 1, 1, 0]))
    folder = netdesign.export(network, tmp_path / "gmns")
    back = netdesign.import_network("gmns", folder, tmp_path / "back").network
    pd.testing.assert_frame_equal(
        *(each.tables.lines.reset_index(drop=True) for each in (back, network)), check_dtype=False
    )
    assert (back.settings.max_turn, back.settings.layover_time) == (None, 0)
    assert back.stations.may_end.tolist() == network.stations.may_end.tolist()
    assert back.links.is_walk.sum() == network.links.is_walk.sum()


def test_an_area_cuts_lines_into_their_stretches(tmp_path):
    exported(study(lines=pd.concat([LINES, LINES[:1].assign(id="U", stations="A>B>007>C>B")])), tmp_path)
    back = imported(tmp_path, area="7.9,49.9,8.01,50.1")
    assert dict(back.tables.lines[["id", "stations"]].to_numpy()) == {
        "1": "A>B>C",
        "ring": "B>C",
        "loop": "C>B",
        "there and back": "A>B>A",
        "U": "A>B",
        "U part 2": "C>B",
    }
    assert any("3 lines are cut" in note for note in back.doubts)


def departures_on_links(feed, folder, period):
    """The study of lines; and on each link its departures, and those that the study of links counts."""
    network = netdesign.import_network("gtfs", feed, folder / "lines", period=period).network
    links = netdesign.import_network(
        "gtfs", feed, folder / "links", period=period, lines=False, vehicle_capacity=1
    )
    counted = links.network.tables.links.groupby(["from", "to"]).existing_capacity.sum()
    run = counted * 0
    for line in network.tables.lines.itertuples():
        calls = line.stations.split(">")
        for hop in [*pairwise(calls), *([] if line.one_way else pairwise(calls[::-1]))]:
            run[hop] += line.departures
    return network, run, counted


@pytest.mark.parametrize("name", ["spo", "nyc_subway", "poa"])
def test_real_feeds_give_lines_that_match_their_links_and_evaluate(shared_data, tmp_path, name):
    feed = shared_data / f"formats/gtfs/{name}_gtfs.zip"
    _, run, counted = departures_on_links(feed, tmp_path / "steady", "12:00-13:00")
    assert (run - counted).abs().max() <= 1
    network, run, counted = departures_on_links(feed, tmp_path / "rising", "07:00-08:00")
    assert run.sum() == pytest.approx(counted.sum(), rel=0.01)
    apart = (run - counted).abs().sum() / (counted > 0).sum()
    assert any(f"differ by {apart:.1f} on average" in note for note in network.notes)
    result = netdesign.evaluate(network)
    assert result.converged
    assert 0 < result.lines.peak_load.max() <= 1 + 1e-6
