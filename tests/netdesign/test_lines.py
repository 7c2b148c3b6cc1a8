"""Line studies from their files to their results, against figures worked out by hand."""

import math
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from pytest import approx

import netdesign
from netdesign import InputError, Network

STATIONS = pd.DataFrame(
    {"id": list("ABCD"), "name": ["Ash", "Birch", "Cedar", "Dell"], "x": [0, 2, 5, 2], "y": [0, 0, 0, 3]}
)
LINKS = pd.DataFrame(
    {"from": list("ABB"), "to": list("BCD"), "time": [4, 6, 5], "length": [2, 3, 3], "capacity_cost": 0.1}
)
MARKETS = pd.DataFrame(
    {"origin": list("AAD"), "destination": list("CDC"), "demand": [600, 300, 200], "fare": 3, "alt_time": 20}
)


def lines(*rows, **columns):
    return pd.DataFrame(rows, columns=["id", "stations", "departures"]).assign(**columns)


def town(today=None, stations=STATIONS, links=LINKS, markets=MARKETS, **settings):
    today = lines(("red", "A>B>C", 6)) if today is None else today
    return Network.from_frames(
        stations, links, markets, today, **{"two_way": True, "vehicle_capacity": 100} | settings
    )


def share(minutes):
    return 1 / (1 + math.exp(0.1 * (minutes - 20)))


@pytest.fixture(scope="module")
def two_lines():
    network = town(
        links=LINKS.assign(fixed_cost=[900, 900, 40]),
        access_weight=2,
        layover_time=3,
        operating_cost_per_vehicle_hour=30,
        operating_cost_per_vehicle_km=0.5,
        cost_per_line=7,
        new_lines=1,
    )
    return netdesign.evaluate(network, lines=lines(("red", "A>B>C", 6), ("blue", "Dell > birch", 3)))


def test_riders_count_their_waits_and_changes(two_lines):
    felt = [10 + 2 * 5, 9 + 2 * (5 + 10) + 5, 11 + 2 * (10 + 5) + 5]
    riders = [demand * share(minutes) for demand, minutes in zip(MARKETS.demand, felt, strict=True)]
    assert two_lines.markets.riders.tolist() == approx(riders)
    assert two_lines.markets.time.tolist() == approx([15, 24, 26])
    assert two_lines.markets.no_build_riders.tolist() == approx([300, 0, 0])
    assert two_lines.summary["transfers"] == approx(riders[1] + riders[2])
    assert two_lines.summary["waiting_hours"] == approx((5 * riders[0] + 15 * (riders[1] + riders[2])) / 60)
    assert two_lines.stations.transfers.tolist() == approx([0, riders[1] + riders[2], 0, 0])
    assert two_lines.indicators.design["no_change_share"] == approx(riders[0] / sum(riders))
    red = two_lines.lines.iloc[0]
    assert (red.boardings, red.peak_flow) == approx((sum(riders), riders[0] + riders[1]))
    assert (red.peak_from, red.peak_to, red.peak_load) == ("A", "B", approx(red.peak_flow / 600))
    assert red.revenue == approx(3 * (riders[0] + (riders[1] + riders[2]) / 2))
    assert two_lines.lines.revenue.sum() == approx(two_lines.revenue)


def test_each_line_pays_for_its_places_hours_and_km_and_only_new_track_is_charged(two_lines):
    red = 4 * 600 * 0.1 + 30 * 6 * 26 / 60 + 0.5 * 6 * 10 + 7
    blue = 2 * 300 * 0.1 + 30 * 3 * 16 / 60 + 0.5 * 3 * 6 + 7
    table = two_lines.lines
    assert table.cost.tolist() == approx([red, blue])
    assert (two_lines.cost, two_lines.no_build.cost) == approx((red + blue + 40, red))
    assert table[["headway", "length", "round_trip_time", "vehicles"]].to_numpy().tolist() == [
        [10, 5, 26, 3],
        [20, 3, 16, 1],
    ]
    assert table.status.tolist() == ["existing", "new"]
    text = " ".join(str(two_lines).split())
    assert all(
        words in text
        for words in ("Dell and Birch", "New track: 3 km in 1 link (Birch to Dell)", "New stations: Dell")
    )


def test_a_market_and_a_link_are_explained(two_lines):
    routes = two_lines.explain("Ash", "Dell").routes
    assert routes[["line", "stations"]].to_numpy().tolist() == [
        ["red", ("Ash", "Birch")],
        ["blue", ("Birch", "Dell")],
    ]
    assert two_lines.link_users("B", "C").riders.sum() == approx(two_lines.links.flow[1])
    assert "No line calls at Dell" in netdesign.evaluate(two_lines.network).explain("A", "D").text


def test_a_plan_is_saved_exported_and_read_back(two_lines, tmp_path):
    folder = two_lines.save(tmp_path / "out")
    opened = netdesign.open_result(folder)
    assert opened.summary == two_lines.summary
    for name, table in two_lines.tables.items():
        pd.testing.assert_frame_equal(opened.tables[name], table)
    assert netdesign.evaluate(folder / "inputs", lines=folder / "lines.csv").profit == approx(
        two_lines.profit
    )
    for ending in ("xlsx", "gpkg"):
        file = netdesign.export(folder, tmp_path / f"plan.{ending}")
        again = netdesign.evaluate(file, lines=file)
        assert (again.profit, again.no_build.cost) == approx((two_lines.profit, two_lines.no_build.cost))
    graph = Network.from_graph(two_lines.network.to_graph())
    assert netdesign.evaluate(graph, two_lines).profit == approx(two_lines.profit)


def test_a_plan_with_edited_inputs_names_the_table_that_evaluate_takes(two_lines, tmp_path):
    folder = two_lines.save(tmp_path / "out", map=False)
    markets = folder / "inputs" / "markets.csv"
    markets.write_text(markets.read_text().replace("600", "700"))
    with pytest.raises(InputError, match=r"Evaluate .*lines\.csv on those inputs"):
        netdesign.open_result(folder)


def test_no_table_of_an_earlier_plan_stays_beside_a_capacity_design(two_lines, tmp_path):
    two_lines.save(tmp_path / "out", map=False)
    folder = netdesign.evaluate("three-stations").save(tmp_path / "out", map=False)
    assert not [*folder.glob("lines.csv"), *folder.glob("inputs/lines.csv")]
    assert netdesign.open_result(folder).lines is None


@pytest.mark.parametrize(
    ("change", "departures"),
    [({"departures": 12}, 12), ({"headway": 15}, 4), ({"departures": 12, "headway": 15}, None)],
)
def test_either_column_of_a_results_plan_may_be_edited(two_lines, change, departures):
    plan = two_lines.lines.assign(**change)
    if departures is None:
        with pytest.raises(InputError, match="departures and headway disagree"):
            netdesign.evaluate(two_lines.network, lines=plan)
    else:
        assert netdesign.evaluate(two_lines.network, lines=plan).lines.departures.tolist() == [departures] * 2


def test_a_crowded_line_carries_its_places_at_a_delay():
    markets = pd.DataFrame(
        {"origin": ["A"], "destination": ["C"], "demand": [2400], "fare": 1, "alt_time": 15}
    )
    result = netdesign.evaluate(town(markets=markets))
    assert (result.riders, result.segments.delay.sum()) == approx((600, 10 * math.log(3)), rel=1e-5)
    assert result.markets.turned_away[0] == approx(600, rel=1e-5)
    assert "Full on part of the way: red." in result.summary["notes"]


def test_passengers_walk_from_a_zone_and_between_stations():
    stations = STATIONS.assign(through=[1, 1, 1, 0])
    result = netdesign.evaluate(town(stations=stations, access_weight=2))
    assert result.markets.riders.tolist() == approx([600 * share(20), 300 * share(24), 200 * share(26)])
    walking = netdesign.evaluate(town(links=LINKS.assign(is_walk=["no", "no", "yes"]), access_weight=2))
    assert walking.riders == approx(result.riders)
    assert walking.links.status[2] == "walk"


def test_a_line_takes_the_parallel_link_that_it_names():
    links = pd.concat([LINKS, LINKS[:1].assign(time=9, id="slow")])
    result = netdesign.evaluate(town(lines(("red", "A>B>C", 6), links="slow"), links=links))
    assert result.segments.time[0] == 9
    assert netdesign.evaluate(result.network, result).segments.time[0] == 9
    assert netdesign.evaluate(town(links=links)).segments.time[0] == 4


@pytest.mark.parametrize(
    ("row", "columns", "words"),
    [
        (("x", "A>C", 6), {}, "no link goes from A to C. List every station"),
        (("x", "A>Z", 6), {}, "unknown station 'Z'"),
        (("x", "B>D", 6), {}, "the link from B to D is forbidden"),
        (("x", "A", 6), {}, "fewer than two stations"),
        (("x", "A>B", 0), {}, "departures is not above 0"),
        (("x", "A>B", None), {}, "departures and headway are empty"),
        (("x", "A>B", 6), {"colour": ["red", "loud"]}, "colour is not known"),
        (("x", "A>B", 6), {"may_change": ["All", "some"]}, "may_change is not known"),
    ],
)
def test_a_bad_line_gets_its_file_row_and_remedy(tmp_path, row, columns, words):
    town(links=LINKS.assign(max_capacity=[None, None, 0])).save(tmp_path / "town")
    lines(("red", "A>B>C", 6), row, **columns).to_csv(tmp_path / "town" / "lines.csv", index=False)
    with pytest.raises(InputError, match=f"lines.csv, row 3: .*{words}") as refusal:
        netdesign.load(tmp_path / "town")
    assert [bool(fault.remedy) for fault in refusal.value.faults] == [True]


def test_a_plan_beyond_the_limits_is_evaluated_and_says_so():
    result = netdesign.evaluate(town(budget=250), lines=lines(("red", "A>B>C", 6), ("blue", "D>B", 3)))
    assert "the cost is within the budget (300 against 250)" in result.summary["notes"][0]
    assert not result.proven_optimal


def test_the_design_is_the_best_of_all_plans_tried_by_hand():
    network = town(lines(("red", "A>B", 2)), new_lines=1, max_departures=5, vehicle_capacity=200)
    result = netdesign.design(network)
    by_hand = [
        lines(("red", red, one), *([("new", new, two)] if two else []))
        for red, new in (("A>B>C", "A>B>D"), ("A>B>C", "D>B"), ("A>B>C", "D>B>C"), ("A>B>D", "A>B>C"))
        for one in range(3, 6)
        for two in (0, 2, 3, 4)
    ]
    assert (
        result.upper_bound
        >= result.profit
        >= max(netdesign.evaluate(network, lines=plan).profit for plan in by_hand) - 1e-9
    )
    assert result.lines.status[0] == "extended"


def test_a_result_says_whether_more_search_may_pay():
    result = netdesign.design("seville-lines", threads=1)
    hasty = replace(result, run=replace(result.run, iterations=2000, solve_seconds=3.2))
    assert "more may not pay" in " ".join(str(result).split())
    assert "a time limit of 30 seconds is likely to pay" in " ".join(str(hasty).split())


def test_travel_time_needs_no_money_and_is_minimised():
    network = Network.from_frames(
        STATIONS,
        LINKS[["from", "to", "time"]],
        MARKETS.iloc[:, :3],
        two_way=True,
        objective="travel_time",
        new_lines=2,
        wait_factor=0,
    )
    result = netdesign.design(network)
    assert result.objective == result.summary["objective"] == approx((600 * 10 + 300 * 9 + 200 * 16) / 1100)
    assert result.upper_bound <= result.objective == approx(result.history.objective.iloc[-1])
    assert "Profit" not in str(result)
    partial = netdesign.evaluate(network, lines=lines(("red", "A>B>C", 6)))
    assert partial.summary["objective"] is None
    assert "Not every trip is served" in partial.summary["notes"][0]


@pytest.mark.parametrize("size", [1000, 100])
def test_counts_are_kept_on_todays_lines(size):
    network = town(markets=MARKETS.assign(demand=[900, 10, 10]), base_share=0.25, vehicle_capacity=size)
    assert ("red from A to B (900 against 600 places)" in " ".join(network.doubts)) == (size == 100)
    for each in (network, network.scenario(cost_factor=2)):
        assert netdesign.evaluate(each).markets.riders[0] == approx(900)


@pytest.mark.parametrize("today", [None, lines(("red", "A>B>C", 1))])
def test_max_load_sizes_service_in_both_kinds_of_study(today):
    network = Network.from_frames(
        STATIONS, LINKS, MARKETS, today, two_way=True, vehicle_capacity=10, max_load=0.8
    )
    result = netdesign.design(network)
    assert result.links.load.max() <= 0.8 + 1e-6
    assert result.cost == approx(0.1 * result.links.capacity.sum())
    assert netdesign.evaluate(network, result).profit == approx(result.profit, rel=1e-5)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: town(vehicle_capacity=None), "needs a vehicle size"),
        (lambda: town(new_lines=1.5), "whole number"),
        (lambda: town(min_departures=5, max_departures=4), "min_departures is above"),
        (lambda: netdesign.load("three-stations", objective="travel_time"), "is for line studies"),
        (lambda: netdesign.design(town(), solver="kkt"), "takes no line studies"),
        (lambda: netdesign.evaluate(town(), LINKS.assign(capacity=1)), "takes a plan of lines"),
    ],
)
def test_what_does_not_fit_a_kind_of_study_is_refused(attempt, words):
    with pytest.raises(InputError, match=words):
        attempt()


def test_published_plans_give_their_figures_and_an_independent_check_holds(shared_data, tmp_path):
    studies, checker = shared_data / "lines", shared_data.parent / "tools" / "check_lines.py"
    for known in pd.read_csv(studies / "best_known.csv").itertuples():
        result = netdesign.evaluate(studies / known.network, lines=studies / known.network / known.file)
        assert result.objective == approx(known.objective, rel=1e-6)
    study = studies / "mandl-service"
    crowded = netdesign.evaluate(study, lines=pd.read_csv(study / "plan.csv").assign(departures=3))
    assert crowded.segments.delay.max() > 1
    if checker.exists():
        verdict = subprocess.run(
            [sys.executable, checker, study, crowded.save(tmp_path / "out", map=False)],
            capture_output=True,
            text=True,
        )
        assert verdict.stdout.strip().endswith("holds"), verdict


def test_captive_passengers_who_do_not_fit_are_said_to_and_fail_no_later_plan():
    network = town(markets=MARKETS[:1].assign(demand=900), objective="travel_time", max_departures=12)
    today = netdesign.evaluate(network)
    assert (today.status, today.summary["notes"][0][:32]) == (
        "not converged",
        "These lines cannot hold everyone",
    )
    assert netdesign.design(network).status == "converged"
