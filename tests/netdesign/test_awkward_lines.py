"""Seeded random line studies with awkward features: each gives a verified result or a clear refusal.

NETDESIGN_AWKWARD=1000 runs that many in place of the quick sample.
"""

import os
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

import netdesign

NAMES = ["007", "NA", "Gràcia", "=A1", "a, b", "St. John's", "1.0", "x;y", "L1"]
EXPORTS = ["plan.xlsx", "plan.gpkg", "plan.geojson", "gmns", "plan.gtfs.zip"]


class Dice:
    def __init__(self, seed, is_plain):
        self.random, self.is_plain = np.random.default_rng(seed), is_plain

    def often(self, chance):
        return bool(self.random.random() < chance)

    def rarely(self, chance):
        """Never in a plain study, which has only two-way links and new lines."""
        return self.often(chance) and not self.is_plain

    def one(self, *choices):
        return choices[self.random.integers(len(choices))]

    def some(self, size, chance):
        return self.random.random(size) < chance

    def amounts(self, size, scale):
        """With ties and zeros."""
        values = self.random.integers(1, 4, size) / 3 if self.often(0.5) else self.random.random(size)
        return scale * values * ~self.some(size, self.one(*[0] * 10, *[0.2] * 7, 0.5, 0.5, 1))


def awkward_stations(dice):
    count = dice.one(*range(2, 9))
    stations = pd.DataFrame({"id": NAMES[:count] if dice.rarely(0.3) else list("ABCDEFGH"[:count])})
    if dice.often(0.8):
        stations[["lat", "lon"]] = [37.4, -6.0] + dice.random.integers(0, 6, (count, 2)) / 5000
    for column, chance in (("through", 0.85), ("may_end", 0.6)):
        if dice.rarely(0.15):
            stations[column] = dice.some(count, chance).astype(int)
    return stations


def awkward_links(dice, ids, two_way):
    """Mostly a tree and some more; also islands, one-way links, parallel links and walks."""
    pairs = [(dice.one(*range(end)), end) for end in range(1, len(ids)) if end == 1 or dice.often(0.93)]
    more = [tuple(sorted(dice.random.choice(len(ids), 2, False))) for _ in range(dice.one(0, 1, 3, 6))]
    pairs = pairs + more if dice.rarely(0.3) else list(dict.fromkeys(pairs + more))
    if not two_way:
        pairs += [pair[::-1] for pair in pairs if dice.often(0.85)]
    size = len(pairs)
    links = pd.DataFrame(ids[np.array(pairs)], columns=["from", "to"])
    links["id"] = [f"k{number}" for number in range(size)]
    links["time"] = dice.amounts(size, dice.one(1, 6, 6, 30))
    if dice.rarely(0.2):
        links["is_walk"] = dice.some(size, 0.2).astype(int)
    return links


def todays_lines(dice, stations, links, two_way):
    """Random walks, so they may loop, double back, or repeat each other."""
    stops = set(stations["id"][stations.get("through", stations.index * 0 + 1) == 1])
    rides = links[
        (links.get("is_walk", links.index * 0) == 0) & links[["from", "to"]].isin(stops).all(axis=1)
    ]
    hops = set(zip(rides["from"], rides["to"], strict=True))
    hops |= {hop[::-1] for hop in hops if two_way}
    rows = []
    for number in range(dice.one(1, 1, 2, 3) * bool(hops)):
        one_way, calls = dice.often(0.3), list(dice.one(*sorted(hops)))
        one_way |= tuple(calls[::-1]) not in hops
        for _ in range(dice.one(0, 1, 2, 4)):
            onward = [end for start, end in sorted(hops) if start == calls[-1]]
            onward = [end for end in onward if one_way or (end, calls[-1]) in hops]
            if onward := [end for end in onward if end != calls[-2] or dice.often(0.15)]:
                calls.append(dice.one(*onward))
        rows.append(
            {
                "id": dice.one(f"{number}", f"L{number + 2}"),
                "stations": " > ".join(calls),
                "departures": dice.one(0.5, 2, 6, 7.5, 30),
                "one_way": int(one_way),
                "may_change": dice.one("nothing", "departures", "ends", "all"),
                "vehicle_capacity": dice.one(np.nan, np.nan, 40),
            }
        )
    return pd.DataFrame(rows) if rows else None


def awkward_settings(dice, money):
    objective = dice.one("profit", "profit", "travel_time", *["riders", "welfare"] * (not dice.is_plain))
    settings = {"objective": objective, "new_lines": dice.one(0, 1, 1, 2, 2, 3, 4), "time_coefficient": 0.15}
    for key, chance, values in (
        ("max_departures", 0.9, (3, 6, 12, 40)),
        ("min_departures", 0.2, (2, 3)),
        ("min_line_stations", 0.15, (3, 4)),
        ("max_line_stations", 0.2, (4, 5)),
        ("transfer_penalty", 0.3, (0, 20)),
        ("wait_factor", 0.2, (0, 1)),
        ("access_weight", 0.2, (0, 2)),
        ("layover_time", 0.2, (4,)),
        ("rider_benefit", 0.2, (1,)),
        ("budget", 0.25, (0, money / 50, money / 5, money)),
        ("fleet", 0.25, (0, 1, 3, 10)),
    ):
        if dice.often(chance):
            settings[key] = dice.one(*values)
    for key in ("operating_cost_per_vehicle_hour", "cost_per_line"):
        if dice.rarely(0.4):
            settings[key] = money * dice.one(0.001, 0.03)
    if objective == "riders" and "fleet" not in settings:
        settings.setdefault("budget", money / 3)
    return settings | ({"value_of_time": 12} if objective == "welfare" or dice.rarely(0.1) else {})


def with_works(dice, links, settings, money):
    """Capital, projects with rules between them, and stages. Gives the table of projects."""
    capital, projects = money * 2e3, None
    links["capital_cost"] = capital * dice.one(0.1, 1)
    settings["periods_per_year"] = 3000
    if dice.often(0.6):
        pair = [" ".join(sorted(ends)) for ends in zip(links["from"], links["to"], strict=True)]
        project_of = {each: dice.one("", "p", "q", "r") for each in pair}
        links["project"] = [project_of[each] for each in pair]
        if len(ids := sorted(set(project_of.values()) - {""})) > 1 and dice.often(0.5):
            projects = pd.DataFrame({"id": ids[:1], dice.one("requires", "excludes"): ids[1:2]})
    if dice.often(0.6):
        settings["stages"] = {
            year: capital * dice.one(0, 1, 3) for year in (2030, 2035, 2040)[: dice.one(1, 2, 3)]
        }
    elif dice.often(0.5):
        settings["capital_budget"] = capital * dice.one(0, 1, 3)
    return projects


def awkward_study(seed):
    """The tables and the settings. Every fourth is plain."""
    dice = Dice(seed, seed % 4 == 0)
    stations, two_way = awkward_stations(dice), not dice.rarely(0.3)
    ids = stations["id"].to_numpy()
    links = awkward_links(dice, ids, two_way)
    origin, destination = np.nonzero(dice.some((len(ids), len(ids)), dice.one(0.4, 0.8, 1)))
    size = len(origin)
    demand = 10 ** dice.random.uniform(-3, 5, size) if dice.often(0.2) else dice.amounts(size, 300)
    markets = pd.DataFrame({"origin": ids[origin], "destination": ids[destination], "demand": demand})
    markets["fare"], markets["alt_time"] = (
        dice.amounts(size, 4),
        dice.amounts(size, dice.one(30, 90, 90, 4000)),
    )
    trips = demand.sum() or 1.0
    settings = awkward_settings(dice, trips) | {"two_way": two_way}
    has_size = dice.often(0.75)
    links["capacity_cost"] = dice.amounts(len(links), dice.one(0.02, 0.2)) * has_size
    if has_size:
        settings["vehicle_capacity"] = trips * dice.one(0.002, 0.02, 0.05, 0.1, 1)
        settings |= {"max_load": 0.8} if dice.often(0.15) else {}
    lines = todays_lines(dice, stations, links, two_way) if dice.rarely(0.65) else None
    for column, chance, scale in (("existing_capacity", 0.3, 0.1), ("min_capacity", 0.2, 0.05)):
        if dice.rarely(0.12):
            links[column] = dice.amounts(len(links), trips * scale) * dice.some(len(links), chance)
    if dice.rarely(0.15):
        most = trips * np.array([dice.one(0, 0.1, 0.3, np.nan, np.nan) for _ in links.index])
        links["max_capacity"] = most + links.filter(regex="(min|existing)_capacity").sum(axis=1)
    if "lat" in stations and dice.rarely(0.2):
        settings["max_turn"] = dice.one(0, 60, 120)
    projects = with_works(dice, links, settings, trips) if dice.rarely(0.3) else None
    if "capital_cost" not in links and dice.often(0.2):
        links["fixed_cost"] = dice.amounts(len(links), trips / 10)
    if dice.rarely(0.1):
        links["is_idle"] = dice.some(len(links), 0.3).astype(int)
    return (stations, links, markets, lines, projects), settings


def minutes_to(goal, rides, walks, zones, wait, penalty, after=None):
    """By iterating the equations of optimal strategies. `rides` lists (departures, hops) for each way.

    Given the minutes `after` a first ride, those of travellers who have yet to board, short of the goal.
    """
    best, earlier = defaultdict(lambda: np.inf, {} if after else {goal: 0.0}), None
    while earlier != best:
        earlier, offers = dict(best), defaultdict(list)
        for departures, hops in rides:
            aboard, from_call = np.inf, {}
            for place in [*range(len(hops))][::-1] * (2 if hops[0][0] == hops[-1][1] else 1):
                aboard = from_call[place] = hops[place][2] + min(aboard, (after or best)[hops[place][1]])
            for place, minutes in from_call.items():
                offers[hops[place][0]].append((minutes + (0 if after else penalty), departures))
        for station in offers.keys() - {goal}:
            served, total = 0.0, wait
            for minutes, departures in sorted(offers[station]):
                if minutes < (total / served if served else np.inf):
                    served, total = served + departures, total + departures * minutes
                    best[station] = min(best[station], total / served)
        for start, end, minutes in walks:
            if start != goal and (end == goal or end not in zones):
                best[start] = min(best[start], minutes + best[end])
    return best if after else minutes_to(goal, rides, walks, zones, wait, penalty, best)


def assert_is_equilibrium(result):
    """From the result's tables alone."""
    network, segments, markets = result.network, result.segments, result.markets
    settings, departures = network.settings, result.lines.set_index("id")["departures"]
    segments = segments.assign(minutes=segments["time"] + segments["delay"])
    rides = [
        (departures[line], list(way[["from", "to", "minutes"]].itertuples(index=False)))
        for (line, _), way in segments.groupby(["line", "direction"])
    ]
    walks = result.links[network.links.is_walk & network.links.is_allowed]
    walks = list(zip(walks["from"], walks["to"], settings.access_weight * walks["time"], strict=True))
    zones = set(network.stations.id[~network.stations.through])
    wait = settings.access_weight * settings.wait_factor * settings.period_minutes
    to = {
        goal: minutes_to(goal, rides, walks, zones, wait, settings.transfer_penalty)
        for goal in set(markets["destination"])
    }
    pairs = zip(markets["origin"], markets["destination"], strict=True)
    best = np.array([np.inf if origin == end else to[end][origin] for origin, end in pairs])
    share = np.isfinite(best) if result.sense < 0 else expit(network.demand.utility - 0.15 * best)
    riders = markets["demand"] * share
    assert np.abs(markets["riders"] - riders).sum() <= 1e-5 * riders.sum()
    assert not (segments["flow"] > segments["places"] * (1 + 1e-4)).any()
    assert ((segments["delay"] < 1e-4) | (segments["flow"] >= segments["places"] * (1 - 1e-4))).all()
    if result.sense < 0 and riders.sum() and np.isfinite(result.objective):
        assert result.objective == approx(riders[riders > 0] @ best[riders > 0] / riders.sum(), abs=1e-6)


def assert_keeps_the_limits(result):
    settings, lines = result.network.settings, result.lines
    new = lines[lines["status"] == "new"]
    assert result.is_allowed
    assert len(new) <= settings.new_lines
    assert new["departures"].between(settings.min_departures, settings.max_departures or np.inf).all()
    assert settings.fleet is None or lines["vehicles"].sum() <= settings.fleet
    assert settings.budget is None or result.cost <= settings.budget * (1 + 1e-8)
    works = result.links["spending"].sum() + result.stations["spending"].sum()
    assert max(lines["cost"].sum(), works) <= result.cost * (1 + 1e-9)
    assert lines["revenue"].sum() == approx(result.revenue, rel=1e-5, abs=1e-9)


def is_fit(result):
    """Whether a design could have kept this plan."""
    is_sound = result.is_allowed and result.converged and np.isfinite(result.score)
    return is_sound and not result.outcome.is_crowded.any()


def check_design(network, seed):
    """None for a study that is refused."""
    try:
        today = netdesign.evaluate(network)
    except netdesign.InputError as error:
        assert "every trip must be served" in str(error)
        return None
    if today.converged:
        assert_is_equilibrium(today)
    try:
        result = netdesign.design(network, seed=seed, threads=1)
    except netdesign.InputError as error:
        assert not is_fit(today) or "max_departures" in str(error)
        return None
    assert result.converged
    for stage in [result.stage(number + 1) for number in range(len(result.stage_responses))] or [result]:
        assert_is_equilibrium(stage)
        assert_keeps_the_limits(stage)
    slack = 1e-5 * (abs(result.score) + result.revenue)
    assert result.score <= result.sense * result.upper_bound + slack
    assert not is_fit(today) or result.discounted_score >= today.score - slack
    if result.stages is not None:
        capital = np.cumsum(list(network.settings.stage_capital.values()))
        assert (result.stages["capital_cost"].cumsum() <= capital * (1 + 1e-8)).all()
    return result


def check_files(result, folder, export):
    """What is saved or exported comes back with the same figures."""
    result.save(folder / "result", map=False)
    opened = netdesign.open_result(folder / "result")
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(opened.tables[name], table)
        assert not np.isinf(table.select_dtypes("number")).any(axis=None)
    assert str(opened) == str(result)
    network, plan = netdesign.load(folder / "result" / "inputs"), folder / "result" / "lines.csv"
    has_places = result.network.stations.lon is not None
    if export.endswith("zip") and has_places and len(result.lines):
        netdesign.export(opened, folder / export)
        fed = netdesign.import_network("gtfs", folder / export, folder / "fed", period="08:00-12:00").network
        run = fed.lines.departures @ (np.diff(fed.lines.start) * (2 - fed.lines.one_way))
        assert run == approx(4 * result.links["departures"].sum(), rel=1e-3)
    elif export == "gmns" and result.markets["demand"].any():
        netdesign.export(opened, folder / export)
        network = netdesign.import_network("gmns", folder / export, folder / "imported").network
        assert not [doubt for doubt in network.doubts if "not used" in doubt or "not read" in doubt]
    elif export.endswith(("xlsx", "gpkg")) or (export.endswith("json") and has_places):
        network = netdesign.load(netdesign.export(opened, folder / export))
        plan = plan if export.endswith("json") else folder / export
    again = netdesign.evaluate(network, lines=plan)
    assert again.objective == approx(result.objective, rel=1e-4, abs=1e-5 * result.revenue + 1e-9)
    assert again.is_allowed


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("NETDESIGN_AWKWARD", "12"))))
def test_a_line_study_gives_a_verified_plan_or_a_refusal(seed, tmp_path):
    frames, settings = awkward_study(seed)
    try:
        network = netdesign.Network.from_frames(*frames, **settings)
    except netdesign.InputError as error:
        assert all(fault.file and fault.remedy for fault in error.faults)
        return
    if result := check_design(network, seed):
        check_files(result, tmp_path, EXPORTS[seed % len(EXPORTS)])
