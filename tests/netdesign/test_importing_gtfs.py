"""The fields of a GTFS feed, each against what the reference says of it."""

import shutil

import pandas as pd
import pytest

import netdesign
from networks.notes import Rank

WEEK = "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\n"
STOPS = "stop_id,stop_name,stop_lat,stop_lon,parent_station\n"
FEED = {
    "stops": STOPS + "A,Ash,50,8,\nB,Bay,50.02,8,\nC,Cob,50.04,8,\nD,Dun,50.041,8,\nE,Elm,50.06,8,\n",
    "routes": "route_id,route_short_name,route_type\nr,Red,3\ng,Green,3\n",
    "calendar": WEEK + "W,1,1,1,1,1,0,0,20260105,20260626\n",
}
OUT, ON = "A 7:10, B 7:14, C 7:18", "D 7:20, E 7:24"


@pytest.fixture
def imported(tmp_path):
    """Each trip is `route service id`, with its calls as `stop time [pickup drop_off [window]]`."""

    def run(trips, files=(), lines=False, **options):
        calls = [
            ",".join([name.split()[2], str(number), stop, time, time, *more])
            for name, text in trips.items()
            for number, (stop, time, *more) in enumerate(call.split(" ") for call in text.split(", "))
        ]
        header = (
            "trip_id,stop_sequence,stop_id,arrival_time,departure_time,pickup_type,drop_off_type,location_id"
        )
        own = {
            "trips": "\n".join(["route_id,service_id,trip_id", *(name.replace(" ", ",") for name in trips)]),
            "stop_times": "\n".join([header, *calls]),
        }
        for folder in ("feed", "study"):
            shutil.rmtree(tmp_path / folder, ignore_errors=True)
        (tmp_path / "feed").mkdir()
        for name, text in (FEED | own | dict(files)).items():
            (tmp_path / "feed" / f"{name}.txt").write_text(text)
        return netdesign.import_network(
            "gtfs", tmp_path / "feed", tmp_path / "study", vehicle_capacity=1, lines=lines, **options
        )

    return run


def links(account, column="time"):
    table = account.network.tables.links
    return dict(zip(table["from"] + table["to"], table[column], strict=True))


def rank_of(account, words):
    (note,) = (note for note in account.network.tables.notes if words in note)
    return note.rank


def test_a_stop_where_nobody_gets_on_or_off_is_passed(imported):
    assert links(imported({"r W 1": "A 7:10, B 7:14 1 1, C 7:18"})) == {"AC": 8}
    assert links(imported({"r W 1": "A 7:10 0 1, B 7:14 3 2, C 7:18 1 0, E 7:30 1 1"})) == {"AB": 4, "BC": 4}
    assert rank_of(imported({"r W 1": "A 7:10, B 7:14 1 0, C 7:18"}), "only get on") == Rank.DOUBT


def test_headways_count_from_the_first_stop_even_if_it_is_passed(imported):
    windows = {"frequencies": "trip_id,start_time,end_time,headway_secs,exact_times\n1,6:55:00,6:56:00,600,1"}
    account = imported({"r W 1": "A 0:00 1 1, B 0:06, C 0:10"}, windows)
    assert links(account, "existing_capacity") == {"BC": 1}


@pytest.mark.parametrize(
    ("windows", "from_a", "from_b"),
    [
        ("7:00:00,7:31:00,1800,1", 2, 2),
        ("7:00:00,7:30:00,1800,1", 1, 1),
        ("6:58:00,9:00:00,1500,1", 2, 3),  # 6:58, 7:23 and 7:48, and four minutes later at B
        ("7:15:00,7:16:00,3600,0", 1, 1),
        ("6:00:00,9:00:00,1500,", 2.4, 2.4),
        ("23:00:00,8:00:00,600,0", 6, 6),
    ],
)
def test_departures_of_repeated_trips(imported, windows, from_a, from_b):
    files = {"frequencies": f"trip_id,start_time,end_time,headway_secs,exact_times\n1,{windows}\n"}
    assert links(imported({"r W 1": OUT}, files), "existing_capacity") == {"AB": from_a, "BC": from_b}


def test_headways_of_a_trip_that_is_not_listed_are_a_doubt(imported):
    files = {"frequencies": "trip_id,start_time,end_time,headway_secs\ntypo,07:00:00,08:00:00,600\n"}
    assert rank_of(imported({"r W t": OUT}, files), "frequencies.txt, row 2: its headways") == Rank.DOUBT


def test_the_usual_day_is_that_of_the_whole_calendar(imported):
    trips = {"r W 1": OUT, "r W 2": OUT, "r W 3": OUT, "r H 4": OUT, "r H 5": OUT}
    trips |= {f"r FAIR f{number}": OUT for number in range(9)}
    holidays = pd.bdate_range("2026-01-05", periods=25).strftime("%Y%m%d")
    changes = ["FAIR,20260401,1", *(f"W,{day},2\nH,{day},1" for day in holidays)]
    files = {"calendar_dates": "\n".join(["service_id,date,exception_type", *changes])}
    assert links(imported(trips, files), "existing_capacity")["AB"] == 3
    files["feed_info"] = "feed_start_date,feed_end_date\n20260105,20260130\n"
    assert links(imported(trips, files), "existing_capacity")["AB"] == 2


def test_a_service_without_an_end_does_not_make_the_usual_day_a_far_one(imported):
    files = {"calendar": WEEK + "W,1,1,1,1,1,0,0,20260105,20261218\nEVER,1,1,1,1,1,0,0,20000101,20991231\n"}
    account = imported({"r W 1": OUT, "r EVER 2": OUT, "r EVER 3": OUT}, files)
    assert links(account, "existing_capacity")["AB"] == 3


def test_a_day_is_judged_by_its_runs_and_not_by_its_patterns(imported):
    files = {
        "calendar": WEEK + "W,1,1,0,1,1,0,0,20260105,20260109\nH,0,0,1,0,0,0,0,20260105,20260109\n",
        "frequencies": "trip_id,start_time,end_time,headway_secs\n1,6:00,9:00,300\n2,6:00,9:00,1800",
        "calendar_dates": "service_id,date,exception_type\nW,20260109,2\nW,20260105,2\nW,20260106,1\n",
    }
    assert links(imported({"r W 1": OUT, "r H 2": OUT}, files), "existing_capacity")["AB"] == 12


def test_service_on_demand_is_set_aside_and_fixed_stops_stay(imported):
    account = imported({"r W 1": "A 7:10,   2 2 zone, B 7:14", "g W 2": "  2 1 zone,   1 2 zone"})
    assert links(account) == {"AB": 4}
    assert account.counts["trips of vehicles"].set_aside == {"on demand": 1}
    assert rank_of(account, "on demand") == Rank.DOUBT


def test_clocks_that_start_again_at_midnight_or_run_backwards(imported):
    account = imported({"r W 1": "A 23:50, B , C 0:14", "g W 2": ON, "r W 3": "C 7:30, A 7:10"})
    assert links(account) == {"AB": 12, "BC": 12, "DE": 4}
    assert rank_of(account, "run backwards") == Rank.DOUBT
    with pytest.raises(netdesign.InputError, match=r"row 3: .*times that rise"):
        imported({"r W 1": "C 7:30, A 7:10"})


@pytest.mark.parametrize(
    ("rows", "minutes"),
    [
        ("C,D,4,,1,2,,", 2),
        (",,4,,1,2,,", 2),
        (",,5,,1,2,,", 2),
        ("C,D,2,300,,,r,g", 5),
        ("C,D,2,300,,,r,g\nC,D,2,240,,,,", 4),
        ("C,D,3,,1,2,,\nC,D,2,240,,,,", 4),
        ("C,D,,,,,,", 3),
        ("C,D,2,0,,,,", 3),
        ("C,D,3,,,,,", None),
        ("C,D,1,,1,sunday,,", None),
        ("C,D,2,300,,,r,gone", None),
    ],
)
def test_transfers_by_type_and_by_whom_they_are_for(imported, rows, minutes):
    header = "from_stop_id,to_stop_id,transfer_type,min_transfer_time,from_trip_id,to_trip_id,"
    account = imported(
        {"r W 1": OUT, "g W 2": ON}, {"transfers": f"{header}from_route_id,to_route_id\n{rows}"}
    )
    assert (links(account).get("CD"), links(account).get("DC")) == (minutes, None)


def test_pathways_and_a_walking_distance_join_stations_unless_the_feed_forbids_it(imported):
    trips = {"r W 1": OUT, "g W 2": ON}
    assert rank_of(imported(trips), "--walk-distance") == Rank.DOUBT
    paths = {"pathways": "from_stop_id,to_stop_id,is_bidirectional\nC,D,1\n"}
    assert links(imported(trips, paths)).keys() == {"AB", "BC", "DE", "CD", "DC"}
    barred = {"transfers": "from_stop_id,to_stop_id,transfer_type\nD,C,3\n"}
    assert links(imported(trips, barred, walk_distance=200)).keys() == {"AB", "BC", "DE", "CD"}


def test_platforms_across_a_junction_merge_and_stops_along_a_street_do_not(imported):
    places = {"A": 0, "a": 11, "B": 24, "b": 35, "C": 200, "c": 222}  # in steps of 11 m
    stops = "".join(
        f"{stop},{'Cob' if stop in 'Cc' else 'Long Street'},{50 + at / 1e4},8,{'P' * (stop == 'c')}\n"
        for stop, at in places.items()
    )
    trips = {"r W 1": OUT, "r W 2": "c 7:10, b 7:14, a 7:18"}
    assert links(imported(trips, {"stops": STOPS + stops})).keys() == {"AB", "BP", "PB", "BA"}
    assert len(imported(trips, {"stops": STOPS + stops}, merge_distance=50).network.stations) == 6


def test_routes_by_name_or_id_and_modes_left_out_by_default_are_a_doubt(imported):
    trips, files = {"r W 1": OUT, "g W 2": ON}, {"routes": FEED["routes"].replace("Red,3", "Red,1")}
    assert rank_of(imported(trips, files), "--modes") == Rank.DOUBT
    assert rank_of(imported(trips, files, modes="metro"), "--modes") == Rank.NOTE
    assert links(imported(trips, files, routes="green")) == {"DE": 4}
    assert len(links(imported(trips, files, routes=["r", "Green"]))) == 3
    with pytest.raises(netdesign.InputError, match=r"no route 'Blue'\. It has 'Red', 'Green'"):
        imported(trips, files, routes="Red,Blue")


def test_own_demand_may_name_platforms(imported, tmp_path):
    (tmp_path / "od.csv").write_text("origin,destination,trips\nA,C,10\nA,P,5\nA,D,1\nA,Z,4\n")
    stops = FEED["stops"].replace("50.04,8,", "50.04,8,P").replace("50.041,8,", "50.041,8,P")
    account = imported({"r W 1": OUT, "g W 2": ON}, {"stops": stops}, demand=tmp_path / "od.csv")
    assert account.network.tables.markets.to_numpy().tolist() == [["A", "P", 16]]
    assert rank_of(account, "4 of the 20 trips") == Rank.DOUBT


def runs(route, calls, *starts, minutes=2):
    """Trips that leave at these minutes after 7:00."""
    return {
        f"{route} W {route}{calls}{start}": ", ".join(
            "{} {}:{:02d}".format(stop, *divmod(420 + start + minutes * place, 60))
            for place, stop in enumerate(calls)
        )
        for start in starts
    }


def lines(account):
    return account.network.tables.lines[["id", "stations", "departures", "one_way"]].to_numpy().tolist()


def test_directions_that_mirror_each_other_are_one_line(imported):
    files = {"routes": "route_id,route_short_name,route_type,route_color\nr,Red,3,E4002B\ng,,3,green\n"}
    trips = runs("r", "ABC", 1, 15, 40) | runs("r", "CBA", 3, 20, 33) | runs("g", "DE", 5)
    account = imported(trips, files, lines=True)
    assert lines(account) == [["r", "A>B>C", 3, 0], ["g", "D>E", 1, 1]]
    assert account.network.lines.name.tolist() == ["Red", "g"]
    assert account.network.lines.colour.tolist() == ["#e4002b", ""]
    assert [link.id for link in account.network.links if link.existing_capacity == 0] == ["C-D", "D-C"]
    assert account.network.links.is_walk.sum() == 2


def test_the_peak_direction_and_short_runs_keep_every_links_departures(imported):
    trips = runs("r", "ABC", 1, 9, 15, 31, 40) | runs("r", "CBA", 3, 33) | runs("r", "AB", 22, 50)
    account = imported(trips, lines=True)
    assert lines(account) == [["r", "A>B>C", 2, 0], ["r (2)", "A>B>C", 3, 1], ["r (3)", "A>B", 2, 1]]
    assert {link.id: link.existing_capacity for link in account.network.links} == {
        "A-B": 7,
        "B-C": 5,
        "C-B": 2,
        "B-A": 2,
    }


def test_an_even_headway_gives_its_mean_departures(imported):
    assert lines(imported(runs("r", "ABC", *range(-50, 120, 25)), lines=True))[0][2] == 2.4
    assert lines(imported(runs("r", "ABC", 10, 20, 30), lines=True))[0][2] == 3


def test_rare_variants_are_folded_in_or_set_aside_and_counted(imported):
    trips = (
        runs("r", "ABCD", 1, 9, 15, 31, 40)
        | runs("r", "ABC", 59)
        | runs("r", "DEA", 59)
        | runs("r", "BA", 200)
    )
    account = imported(trips, lines=True)
    assert lines(account) == [["r", "A>B>C>D", pytest.approx(5 + 1 / 3, abs=1e-3), 1]]
    assert list(account.counts["stop patterns"].set_aside.values()) == [1, 1, 1]
    assert not [note for note in account.network.doubts if "No line runs" in note]


@pytest.mark.parametrize("has_lines", [True, False])
def test_track_that_is_served_only_at_other_hours_is_not_new(imported, has_lines):
    trips = runs("r", "AB", 1, 31) | runs("r", "BA", 1, 31) | runs("r", "ABC", 200) | runs("r", "CBA", 200)
    network = imported(trips, lines=has_lines).network
    network = network.with_settings(capital_cost_per_km=1e6, capital_cost_per_station=1e6, periods_per_year=1)
    table = network.links.to_frame().assign(capacity=2)
    plan = table[:1].assign(id="r", stations="A>B>C", departures=2)
    result = netdesign.evaluate(network, **{"lines": plan} if has_lines else {"capacities": table})
    assert (result.appraisal.new_km, result.appraisal.new_stations, result.appraisal.capital_cost) == (
        0,
        0,
        0,
    )
    assert sorted(result.links["status"]) == 2 * ["existing"] + 2 * ["expanded"]
    assert sorted(netdesign.evaluate(network).links["status"]) == 2 * ["existing"] + 2 * ["unused"]
    assert "New track" not in str(result)


def test_todays_lines_may_change_only_on_measured_demand(imported, tmp_path):
    trips = runs("r", "ABC", 1) | runs("r", "CBA", 3) | runs("g", "DE", 5) | runs("g", "ACEA", 5)
    assert set(imported(trips, lines=True).network.tables.lines.may_change) == {"nothing"}
    (tmp_path / "od.csv").write_text("origin,destination,trips\nA,C,10\n")
    table = imported(trips, lines=True, demand=tmp_path / "od.csv").network.tables.lines
    assert dict(zip(table.stations, table.may_change, strict=True)) == {
        "A>B>C": "ends",
        "D>E": "nothing",
        "A>C>E>A": "departures",
    }
