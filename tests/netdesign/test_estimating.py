"""Demand at new stations: made-up cities with known parameters, some of whose stations are hidden."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import netdesign
from netdesign import InputError, Network

RULES = {
    "two_way": True,
    "line_speed": 40,
    "fare_flat": 2,
    "alt_speed": 15,
    "operating_cost_per_place_km": 0.01,
}
ASKED = RULES | {"estimate_demand": True}


def city(count=12, hidden=3, seed=1):
    """Stations, a chain of links, the counts, and the true trips of all pairs. The last stations are new."""
    random = np.random.default_rng(seed)
    ids = np.array([f"{each:03}" for each in range(count)])
    x, y, population, jobs = random.uniform((0, 0, 1e3, 1e3), (20, 20, 2e4, 2e4), (count, 4)).T
    x[:3], y[:3] = (-1, 21, -1), (-1, 21, -0.7)  # so that the counts span all distances
    km = np.hypot(x[:, None] - x, y[:, None] - y)
    trips = np.outer(population + jobs / 4, population / 5 + jobs) * km**0.4 * np.exp(-km / 6) / 1e6
    stations = pd.DataFrame({"id": ids, "x": x, "y": y, "population": population, "jobs": jobs})
    exists = np.arange(1, count) < count - hidden
    links = pd.DataFrame(
        {"from": ids[:-1], "to": ids[1:], "length": km.diagonal(1), "existing_capacity": 1e5 * exists}
    )
    old = count - hidden
    origin, destination = np.nonzero(trips[:old, :old])
    counts = pd.DataFrame(
        {"origin": ids[origin], "destination": ids[destination], "demand": trips[origin, destination]}
    )
    return stations, links, counts, trips


def matrix(network):
    trips = np.zeros((len(network.stations),) * 2)
    trips[network.markets.origin, network.markets.destination] = network.markets.demand
    return trips


def built(network):
    return netdesign.evaluate(network, network.links.to_frame()[["from", "to"]].assign(capacity=1e5))


def test_population_and_jobs_give_back_the_hidden_stations_trips():
    stations, links, counts, trips = city()
    network = Network.from_frames(stations, links, counts, **ASKED)
    assert matrix(network) == approx(trips, rel=0.01)
    assert network.markets.is_estimated.sum() == 12 * 11 - 9 * 8
    assumption = next(note for note in network.notes if "estimated" in note)
    assert assumption.rank.name == "ASSUMPTION"
    assert "100% of that in the right market" in assumption
    assert "by 0% when it is left out" in assumption
    assert len(network.tables.markets) == len(counts)


def test_noisy_counts_with_missing_zeros_give_totals_within_a_tenth():
    stations, links, counts, trips = city(60, 10)
    counts["demand"] = np.random.default_rng(0).poisson(counts["demand"] / 50)
    assert (counts["demand"] == 0).mean() > 0.2
    network = Network.from_frames(stations, links, counts[counts["demand"] > 0], **ASKED)
    assert matrix(network)[50:].sum(1) == approx(trips[50:].sum(1) / 50, rel=0.1)


def test_a_similar_station_lends_its_number_of_trips_and_not_its_place():
    stations, links, counts, trips = city(hidden=1)
    stations["similar_to"] = ["011"] * 11 + ["004"]  # a station's own counts overrule it
    found = matrix(Network.from_frames(stations, links, counts, **ASKED))
    assert found[11] == approx(trips[11] * trips[4, :11].sum() / trips[11].sum(), rel=0.01)
    assert found[:, 11] == approx(trips[:, 11] * trips[:11, 4].sum() / trips[:, 11].sum(), rel=0.01)


def test_a_new_station_shares_its_neighbours_ties():
    stations, links, counts, _ = city(30, 1)
    stations.loc[29, ["x", "y"]] = stations.loc[5, ["x", "y"]].to_numpy()
    stations["similar_to"] = "005"
    counts.loc[(counts["origin"] == "005") & (counts["destination"] == "008"), "demand"] *= 5
    found = matrix(Network.from_frames(stations, links, counts, **ASKED))
    assert found[29, 8] / found[29, 9] == approx(found[5, 8] / found[5, 9], rel=0.15)


def test_remote_new_stations_get_no_more_trips_with_each_other_than_near_ones():
    stations, links, counts, _ = city()
    near = stations.assign(similar_to="004")
    remote = near.assign(x=near["x"] + 100 * (near.index >= 9))
    among = [matrix(Network.from_frames(each, links, counts, **ASKED))[9:, 9:] for each in (near, remote)]
    assert among[1] == approx(among[0], rel=0.01)


def test_an_empty_cell_is_unknown_and_not_zero():
    stations, links, counts, _ = city()
    alone = matrix(Network.from_frames(stations.drop(columns="jobs"), links, counts, **ASKED))
    stations.loc[11, "jobs"] = np.nan
    assert matrix(Network.from_frames(stations, links, counts, **ASKED))[11, :9] == approx(alone[11, :9])


def test_candidates_have_no_say():
    stations, links, counts, _ = city()
    more = pd.concat([links[:-1], pd.DataFrame({"from": ["000"], "to": ["010"], "length": [30.0]})])
    one, other = (
        Network.from_frames(stations, each, counts, **ASKED, base_share=0.2) for each in (links, more)
    )
    assert np.array_equal(one.markets.demand, other.markets.demand)
    assert np.array_equal(one.demand.utility, other.demand.utility)


def test_a_study_that_does_not_ask_keeps_its_markets_and_is_told_how_to():
    stations, links, counts, _ = city()
    network = Network.from_frames(stations.assign(similar_to="nowhere"), links, counts, **RULES)
    assert network.markets.demand.tolist() == counts["demand"].tolist()
    assert "009, 010, 011. To estimate their trips, set estimate_demand = true" in network.doubts[-1]
    assert "is_estimated" not in built(network).markets
    assert len(Network.from_frames(*city()[:3], **ASKED).with_settings(estimate_demand=False).markets) == 72


@pytest.mark.parametrize("fit", [{"base_share": 0.2}, {"observed_share": 0.2}])
def test_estimates_leave_today_as_it_was_observed_also_in_a_scenario(fit):
    plain = Network.from_frames(*city()[:3], **RULES, **fit)
    asked = plain.with_settings(estimate_demand=True)
    assert asked.demand.utility[:72] == approx(plain.demand.utility)
    assert built(asked).no_build.total_riders == approx(built(plain).no_build.total_riders)
    for scenario in (asked.scenario(demand_factor=2), plain.scenario(estimate_demand=True, demand_factor=2)):
        assert scenario.markets.demand == approx(2 * asked.markets.demand)
        assert scenario.demand.utility == approx(asked.demand.utility)
        assert np.array_equal(scenario.markets.is_estimated, asked.markets.is_estimated)


def test_estimates_stay_apart_from_counts_in_the_check_the_result_and_its_files(tmp_path):
    stations, links, counts, trips = city()
    network = Network.from_frames(stations, links, counts, **ASKED, base_share=0.2)
    report = netdesign.check(network)
    assert report.estimated.trips == approx((trips.sum() - counts["demand"].sum()) / 0.2, rel=0.01)
    assert "Of all, estimated" in str(report)
    result = netdesign.open_result(built(network).save(tmp_path / "result"))
    table = result.markets
    assert (
        table["counted_riders"].isna().tolist()
        == table["is_estimated"].tolist()
        == [False] * 72 + [True] * 60
    )
    assert result.indicators.loc["estimated_riders", "change"] == approx(table["riders"][72:].sum())
    assert "Markets whose demand is estimated bring" in str(result)
    netdesign.export(result, tmp_path / "gmns")
    netdesign.export(result, tmp_path / "all.xlsx")
    netdesign.export(result, tmp_path / "all.omx")
    assert pd.read_csv(tmp_path / "gmns" / "demand.csv")["estimate"].count() == 60
    netdesign.import_network("gmns", tmp_path / "gmns", tmp_path / "again")
    for again in (
        netdesign.load(tmp_path / "again"),
        netdesign.load(tmp_path / "result" / "inputs"),
        netdesign.load(tmp_path / "all.xlsx"),
    ):
        assert matrix(again) == approx(matrix(network))
        assert again.markets.is_estimated.sum() == 60


def test_similar_to_survives_a_gmns_export(tmp_path):
    stations = pd.DataFrame({"id": list("ABCDEN"), "x": [0, 2, 4, 6, 9, 4], "y": [0, 1, 1, 0, 1, 4]})
    stations["similar_to"] = [None] * 5 + ["D"]
    trips = pd.DataFrame(permutations("ABCDE", 2), columns=["origin", "destination"]).assign(demand=100.0)
    network = netdesign.new_study(stations, tmp_path / "study", demand=trips, estimate_demand=True)
    netdesign.export(network, tmp_path / "gmns")
    again = netdesign.import_network("gmns", tmp_path / "gmns", tmp_path / "again").network
    assert again.markets.is_estimated.sum() == 10
    assert again.markets.demand == approx(network.markets.demand)


def test_a_new_line_study_serves_the_estimated_markets(tmp_path):
    stations, _, counts, trips = city()
    today = {"Red": stations["id"][:9].tolist()}
    netdesign.new_study(
        stations,
        tmp_path / "s",
        lines=today,
        demand=counts.assign(fare=1),
        estimate_demand=True,
        base_share=0.3,
    )
    network = netdesign.load(tmp_path / "s")
    assert 0.3 * matrix(network) == approx(trips, rel=0.01)
    plan = pd.DataFrame({"id": ["Red"], "stations": [">".join(today["Red"])], "departures": [10]})
    assert netdesign.evaluate(network, lines=plan).riders == approx(counts["demand"].sum(), rel=1e-3)


def test_listed_pairs_keep_their_own_fares():
    stations, links, counts, trips = city(hidden=1)
    ids = stations["id"]
    pairs = pd.MultiIndex.from_product([ids, ids], names=["origin", "destination"]).to_frame(index=False)
    listed = pairs.merge(counts, how="left").fillna(0.0).assign(fare=np.arange(144.0))
    network = Network.from_frames(stations, links, listed, **ASKED | {"fare_flat": None})
    assert matrix(network) == approx(trips, rel=0.01)
    assert network.markets.fare.tolist() == list(range(144))
    with pytest.raises(InputError, match="estimated markets have no fare"):
        Network.from_frames(stations, links, counts.assign(fare=1), **ASKED | {"fare_flat": None})
    assert (
        "lack alt_time_bus"
        in Network.from_frames(stations, links, counts.assign(alt_time_bus=9), **ASKED).doubts[0]
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"similar_to": "4"}, r"unknown station in similar_to \('4', perhaps '004'\)"),
        ({"similar_to": "010"}, "names a station without trips"),
        (
            {"population": [np.nan] * 9 + [5.0] * 3, "jobs": np.nan},
            "stations with trips have population or jobs",
        ),
        ({"x": np.nan, "y": np.nan}, "needs coordinates"),
    ],
)
def test_what_cannot_be_estimated_is_refused(columns, message):
    stations, links, counts, _ = city()
    with pytest.raises(InputError, match=message):
        Network.from_frames(stations.assign(**columns), links, counts, **ASKED)


def test_too_few_counts_are_refused_and_no_basis_is_a_doubt():
    with pytest.raises(InputError, match="needs trips at 5 stations, and 4 have any"):
        Network.from_frames(*city(hidden=8)[:3], **ASKED)
    stations, links, counts, _ = city()
    assert (
        "without effect" in Network.from_frames(stations[["id", "x", "y"]], links, counts, **ASKED).doubts[0]
    )


def test_a_fit_with_as_many_unknowns_as_markets_is_doubted():
    stations, links, counts, _ = city()
    assert not Network.from_frames(stations, links, counts, **ASKED).doubts
    assert "8 markets are too few" in Network.from_frames(stations, links, counts[:8], **ASKED).doubts[0]


def test_a_large_study_gets_a_sample_of_markets_with_the_right_totals():
    stations, links, counts, trips = city(800, 250)
    network = Network.from_frames(stations, links, counts, **ASKED)
    assert network.markets.is_estimated.sum() <= 90_000
    found = matrix(network)
    assert found[550:].sum(1) == approx(trips[550:].sum(1), rel=0.1)
    assert found[:550, 550:].sum(0) == approx(trips[:550, 550:].sum(0), rel=0.1)
