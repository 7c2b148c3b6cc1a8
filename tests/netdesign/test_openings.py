"""Capital budgets, the least service, and what a result says of its gap and its waits."""

import math
from dataclasses import replace

import pandas as pd
import pytest
from pytest import approx

import netdesign
from solvers.control import Step


def spokes(links=None, **settings):
    """From A, 200 ride to B and 100 to C, each paying 2 for a place that costs 1."""
    own = pd.DataFrame(
        {"from": "A", "to": ["B", "C"], "time": 1, "capacity_cost": 1, "capital_cost": [7e3, 3e3]}
    )
    markets = pd.DataFrame(
        {"origin": "A", "destination": ["B", "C"], "demand": [400, 200], "fare": 2, "alt_time": 1}
    )
    stations = pd.DataFrame({"id": list("ABC"), "capital_cost": 1e3})
    settings = {"periods_per_year": 1000, "discount_rate": 0, "lifetime_years": 10} | settings
    return netdesign.Network.from_frames(stations, own.assign(**links or {}), markets, **settings)


def capacities(b, c):
    return pd.DataFrame({"from": "A", "to": ["B", "C"], "capacity": [b, c]})


def said(result):
    return " ".join(result.summary["notes"])


@pytest.mark.parametrize(
    ("settings", "built"),
    [
        ({"capital_budget": 0}, [0, 0]),
        ({"capital_budget": 5000}, [0, 100]),
        ({"capital_budget": 12_999}, [200, 0]),
        ({"capital_budget": 13_000}, [200, 100]),
        ({"capital_budget": 9000, "objective": "riders"}, [200, 0]),
        ({"capital_budget": 9000, "budget": 50.5}, [0, 50]),
    ],
)
def test_a_capital_budget_caps_what_is_opened(settings, built):
    result = netdesign.design(spokes(**settings))
    assert list(result.links["capacity"]) == approx(built, rel=1e-4)
    assert result.outcome.capital_cost <= settings["capital_budget"]


def test_welfare_opens_a_link_whose_fares_do_not_pay_for_it():
    """Fixed costs are 300.2, fares exceed the places by 200, and a unit of utility is worth 2."""
    links, settings = {"capital_cost": [3e6, 9e6]}, {"value_of_time": 12, "mode_constant": 1}
    assert not netdesign.design(spokes(links, **settings)).riders
    result = netdesign.design(spokes(links, objective="welfare", **settings))
    assert list(result.links["capacity"]) == approx([200, 0], rel=1e-4)
    assert result.objective == approx(200 + 800 * math.log(2) - 300.2, rel=1e-5)
    assert result.gap < 0.01


def test_what_exists_needs_no_capital():
    result = netdesign.design(spokes({"existing_capacity": [10, 0]}, capital_budget=4000))
    assert list(result.links["capacity"]) == approx([200, 100], rel=1e-4)


def test_too_much_capital_is_refused():
    with pytest.raises(netdesign.InputError, match="capital of 13,000, over the capital_budget of 9,000"):
        netdesign.evaluate(spokes(capital_budget=9000), capacities(1, 1))
    with pytest.raises(netdesign.InputError, match="committed links need a capital of 9,000"):
        netdesign.design(spokes({"min_capacity": [1, 0]}, capital_budget=8000))
    with pytest.raises(netdesign.InputError, match=r"cannot honour .*a capital budget"):
        netdesign.design(spokes(capital_budget=9000), solver="blocc")


@pytest.mark.parametrize(
    ("links", "fewest", "departures"),
    [
        ({}, 1, [4, 2]),
        ({}, 3, [4, 3]),
        ({}, 5, [5, 0]),
        ({"max_capacity": [1000, 100]}, 3, [4, 0]),
        ({"min_capacity": [0, 1]}, 5, [5, 5]),
        ({"existing_capacity": [0, 50]}, 5, [5, 2]),
    ],
)
def test_a_new_link_gets_the_least_service_or_none(links, fewest, departures):
    result = netdesign.design(spokes(links, vehicle_capacity=50, min_departures=fewest))
    assert list(result.links["departures"]) == departures
    assert "min_departures" not in result.network.idle_settings


def test_a_thinner_service_is_refused_and_the_setting_needs_trains():
    with pytest.raises(netdesign.InputError, match="fewer departures than min_departures"):
        netdesign.evaluate(spokes(vehicle_capacity=50, min_departures=3), capacities(150, 100))
    assert "min_departures" in spokes(min_departures=3).idle_settings


@pytest.mark.parametrize(("wait_time", "verdict"), [(0, "too high"), (6, None), (20, "too low")])
def test_headways_that_contradict_the_wait_are_pointed_out(wait_time, verdict):
    words = said(netdesign.evaluate(spokes(vehicle_capacity=50, wait_time=wait_time), capacities(200, 0)))
    assert ("wait about 7.5 minutes" in words) == ("line study" in words) == bool(verdict)
    assert not verdict or verdict in words


@pytest.fixture(scope="module")
def extension():
    return netdesign.design(netdesign.load("seville-extension", budget=12_000))


def test_the_gap_is_a_small_share_of_the_gain_and_evaluate_does_not_wait_for_it(extension):
    unbuilt = netdesign.evaluate(extension.network).objective
    gap = (extension.upper_bound - extension.objective) / (extension.objective - unbuilt)
    assert extension.summary["gap"] == approx(gap)
    assert 0 < gap < 0.06
    assert f"{gap:.1%} of its gain over no build" in said(extension)
    evaluated = netdesign.evaluate(extension.network, extension)
    assert evaluated.gap > 0.5
    assert "a design run finds a tighter one" in said(evaluated)


@pytest.mark.parametrize(
    ("found_at", "room", "advice"),
    [(9.0, 0.1, "is likely to pay"), (2.0, 0.1, "may not pay"), (9.0, 0.005, "can add little")],
)
def test_more_search_is_advised_while_it_improves_and_there_is_room(extension, found_at, room, advice):
    best, gain = extension.objective, extension.gain
    history = Step(1.0, best - 0.05 * gain), Step(found_at, best), Step(10.0, best)
    run = replace(extension.run, history=history, upper_bound=best + room * gain)
    assert advice in said(replace(extension, run=run))


@pytest.mark.parametrize(("stop", "advice"), [("converged", "200 seconds"), ("time limit", "may not pay")])
def test_more_search_is_advised_for_whole_trains_on_many_stations_unless_it_was_had(stop, advice):
    network = netdesign.generate_city(130, 0).with_settings(vehicle_capacity=300)
    found = netdesign.design(network, time_limit=0.01)
    history = Step(1.0, found.objective), Step(20.0, found.objective)
    run = replace(found.run, history=history, stop=stop, solve_seconds=20.0)
    assert advice in said(replace(found, run=run))
