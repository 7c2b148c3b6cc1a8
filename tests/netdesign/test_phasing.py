"""Projects and stages, against brute force over every design of small studies."""

import json
import threading
from dataclasses import replace
from functools import cache
from itertools import combinations_with_replacement, permutations, product

import numpy as np
import pandas as pd
import pytest

import netdesign
from netdesign import InputError, Network
from netdesign.cli import main
from netdesign.model.phasing import choosing
from netdesign.model.programs import build_program
from netdesign.wording import amount
from networks.log import Log

# A-B exists. By link: its ends, minutes, capital and project.
NEW = [
    ("BC", 4, 300, "east"),
    ("CD", 5, 200, "east"),
    ("BE", 3, 400, "north"),
    ("EF", 6, 250, "far"),
    ("AE", 2, 500, "short"),
]
RULES = pd.DataFrame(
    {
        "id": ["far", "short"],
        "name": ["Far end", None],
        "requires": ["north", None],
        "excludes": [None, "north"],
    }
)
STATION, PLACES = 50, 400
SETTINGS = {
    "two_way": True,
    "vehicle_capacity": PLACES,
    "periods_per_year": 1,
    "lifetime_years": 10,
    "discount_rate": 0.1,
}
STAGES = {2030: 500, 2032: 450, 2036: 600}
KINDS = ["capacities", "lines"]


def frames(seed=0, projects=True):
    stations = pd.DataFrame({"id": list("ABCDEF"), "capital_cost": STATION})
    rows = [(*ends, time, capital, project) for ends, time, capital, project in [("AB", 4, 0, None), *NEW]]
    links = pd.DataFrame(rows, columns=["from", "to", "time", "capital_cost", "project"])
    links = links.assign(capacity_cost=0.02, max_capacity=PLACES, existing_capacity=[PLACES] + [0] * len(NEW))
    markets = pd.DataFrame(permutations("ABCDEF", 2), columns=["origin", "destination"])
    markets = markets.assign(demand=60 * np.random.default_rng(seed).random(30) ** 2, fare=2.0, alt_time=15.0)
    return stations, links if projects else links.drop(columns="project"), markets


def study(kind="capacities", seed=0, projects=True, **settings):
    """One vehicle fits a link, so a set of links has one design; and so few plans, that all can be tried."""
    lines = None
    if kind == "lines":
        lines = pd.DataFrame({"id": ["1"], "stations": ["A>B"], "departures": [1]})
        settings |= {"new_lines": 1, "max_departures": 1, "period_minutes": 10}
    return Network.from_frames(
        *frames(seed, projects), lines, RULES if projects else None, **SETTINGS | settings
    )


def track_of(routes):
    return frozenset(
        place
        for place, (ends, *_) in enumerate(NEW)
        if any(ends in each or ends[::-1] in each for each in routes)
    )


def capacities(track):
    rows = [(*NEW[place][0], PLACES) for place in track]
    return pd.DataFrame([("A", "B", PLACES), *rows], columns=["from", "to", "capacity"])


def plan(*routes):
    return pd.DataFrame(
        {"id": ["1", "2"][: len(routes)], "stations": [">".join(each) for each in routes], "departures": 1}
    )


@cache
def best_by_track(kind, seed, cost_factor=1):
    """The best score on each set of new links, from every design that there is."""
    network = study(kind, seed, projects=False, cost_factor=cost_factor)
    program, best = build_program(network), {}
    if kind == "lines":
        pairs = {ends[::way] for ends in ["AB", *(each[0] for each in NEW)] for way in (1, -1)}
        walks = ("".join(each) for count in range(2, 7) for each in permutations("ABCDEF", count))
        routes = [each for each in walks if all(each[at : at + 2] in pairs for at in range(len(each) - 1))]
        new = [(), *((each,) for each in routes if each < each[::-1])]
        plans = [(old, *more) for old in routes if "AB" in old for more in new]
        plans = [each for each in plans if sum(len(one) - 1 for one in each) == len(track_of(each)) + 1]
        tables = [(track_of(each), plan(*each)) for each in plans]
    else:
        tracks = [frozenset(np.flatnonzero(flags).tolist()) for flags in product([0, 1], repeat=len(NEW))]
        tables = [(track, capacities(track)) for track in tracks]
    for track, table in tables:
        design = program.read_design(network, table, True, Log())[0]
        if program.allows(design):
            best[track] = max(
                best.get(track, -np.inf), program.outcome(network, program.respond(design)).score
            )
    return best


def capital(track):
    stations = {station for place in track for station in NEW[place][0]} - set("AB")
    return sum(NEW[place][2] for place in track) + STATION * len(stations)


def keeps_rules(track):
    return (0 in track) == (1 in track) and (2 in track or 3 not in track) and not {2, 4} <= track


def hangs_together(track):
    return (0 in track or 1 not in track) and (bool({2, 4} & track) or 3 not in track)


def best_total(scores, is_allowed):
    weights = [sum(1.1**-year for year in range(*span)) for span in ((0, 2), (2, 6), (6, 10))]
    return max(
        np.average([scores[track] for track in tracks], weights=weights)
        for tracks in combinations_with_replacement(sorted(filter(is_allowed, scores), key=len), 3)
        if tracks[0] <= tracks[1] <= tracks[2]
        and all(
            capital(track) <= cap for track, cap in zip(tracks, np.cumsum([*STAGES.values()]), strict=True)
        )
    )


def built(result):
    return frozenset(np.flatnonzero(result.links["capacity"][1 : 1 + len(NEW)]).tolist())


@pytest.fixture
def few_searches(monkeypatch):
    """Too few to try every set, as in a large study."""
    usual = choosing._Workload.of
    monkeypatch.setattr(choosing._Workload, "of", lambda network: replace(usual(network), searches=3))


@cache
def phased(kind):
    return netdesign.design(study(kind, stages=STAGES, value_of_time=0.5e3), threads=1)


@pytest.mark.parametrize(("kind", "seed", "cost_factor"), [("capacities", 0, 0.01), ("lines", 1, 1)])
def test_the_best_projects_are_chosen(kind, seed, cost_factor):
    scores = best_by_track(kind, seed, cost_factor)
    best = max(filter(keeps_rules, scores), key=scores.get)
    assert scores[best] < max(scores.values())  # so the rules bind
    result = netdesign.design(study(kind, seed, cost_factor=cost_factor), threads=1)
    assert (built(result), result.summary["selection"]) == (best, "exact")
    assert result.score == pytest.approx(scores[best])


def test_projects_keep_within_the_capital_budget(few_searches):
    scores = best_by_track("capacities", 0)
    result = netdesign.design(study(capital_budget=1100), threads=1)
    assert result.run.selection == "heuristic"
    assert built(result) == max(
        (each for each in scores if keeps_rules(each) and capital(each) <= 1100), key=scores.get
    )


@pytest.mark.parametrize(
    ("kind", "seed", "projects"), [("capacities", 0, False), ("capacities", 3, True), ("lines", 1, False)]
)
@pytest.mark.parametrize("method", ["exact", "heuristic"])
def test_the_best_sequence_is_found(kind, seed, projects, method, request):
    if method == "heuristic":
        request.getfixturevalue("few_searches")
    result = netdesign.design(study(kind, seed, projects, stages=STAGES), threads=1)
    expected = best_total(best_by_track(kind, seed), keeps_rules if projects else hangs_together)
    assert result.run.selection == method
    assert result.discounted_score == pytest.approx(expected)
    tracks = [built(result.stage(number)) for number in (1, 2, 3)]
    assert tracks[0] <= tracks[1] <= tracks[2] != tracks[0]
    assert result.stages["capital_cost"].cumsum().tolist() == [capital(track) for track in tracks]
    assert (result.stages["capital_cost"] + result.stages["carried_over"].diff()).tolist()[1:] == [450, 600]


def test_a_busy_link_does_not_open_cut_off_from_the_rest():
    stations, links, markets = frames(projects=False)
    markets.loc[(markets["origin"] + markets["destination"]).isin(["CD", "DC"]), "demand"] = 400
    result = netdesign.design(
        Network.from_frames(stations, links, markets, **SETTINGS, stages="2030: 300, 2032: 300")
    )
    assert result.links["stage"][1:3].tolist() == [2, 2]
    assert result.stages["opens"][1] in ("B > C > D", "D > C > B")
    assert result.stations["stage"].fillna(0).tolist() == [0, 0, 2, 2, 0, 0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_project_is_set_against_the_design_without_it_and_its_dependents(kind):
    network = study(kind, value_of_time=12)

    def evaluated(*routes):
        if kind == "lines":
            return netdesign.evaluate(network, lines=plan(*routes))
        return netdesign.evaluate(network, capacities(track_of(routes)))

    whole = evaluated("ABCD", "BEF")
    table = whole.projects.set_index("id")
    for project, rest in {"east": ("AB", "BEF"), "north": ("ABCD",), "far": ("ABCD", "BE")}.items():
        other, row = evaluated(*rest), table.loc[project]
        assert row["added_riders"] == pytest.approx(whole.riders - other.riders)
        assert row["added_cost"] == pytest.approx(whole.cost - other.cost)
        assert row["capital_cost"] == capital(built(whole)) - capital(built(other))
        benefits = whole.appraisal.present_benefits - other.appraisal.present_benefits
        assert row["bcr"] == pytest.approx(
            benefits / (whole.appraisal.present_costs - other.appraisal.present_costs)
        )
    assert table["counted_with"].tolist() == ["", "Far end", "", ""]
    assert table["built"].tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("routes", "words"),
    [
        (("ABC",), "east is built only in part"),
        (("AB", "EF"), "Far end requires north"),
        (("AB", "AEB"), "north and short exclude"),
    ],
)
def test_evaluate_refuses_capacities_and_flags_lines_that_break_a_rule(routes, words):
    with pytest.raises(InputError, match=words):
        netdesign.evaluate(study(), capacities(track_of(routes)))
    result = netdesign.evaluate(study("lines"), lines=plan(*routes))
    assert words in result.summary["notes"][0]
    assert not result.is_allowed


def test_a_project_pays_for_a_link_that_it_would_rather_leave_out():
    stations, links, markets = frames()
    markets.loc[(markets["origin"] == "D") | (markets["destination"] == "D"), "demand"] = 0
    markets["demand"] *= 5
    result = netdesign.design(
        Network.from_frames(stations, links, markets, **SETTINGS | {"vehicle_capacity": None})
    )
    assert 0 < result.links["capacity"][2] <= 1
    assert result.projects["capital_cost"][0] == 300 + 200 + 2 * STATION


@pytest.mark.parametrize("kind", KINDS)
def test_each_stage_works_by_itself_and_the_appraisal_follows_them(kind):
    result = phased(kind)
    years, stages = result.cash_flows, result.stages
    for row in stages.itertuples():
        own = result.stage_service.query(f"stage == {row.stage}")
        again = netdesign.evaluate(result.network, **{kind: own})
        assert (again.riders, again.cost) == pytest.approx((row.riders, row.cost))
        assert years["capital"][row.year - 1] == pytest.approx(row.capital_cost)
    assert years["riders"].tolist() == pytest.approx([0, *np.repeat(stages["added_riders"], [2, 4, 4])])
    assert years["capital"][2039] == pytest.approx(-stages["capital_cost"] @ [0, 0.2, 0.6])
    assert result.appraisal.npv == pytest.approx(stages["npv"].sum())


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_result_keeps_its_stages_and_projects(kind, tmp_path):
    result = phased(kind)
    again = netdesign.open_result(result.save(tmp_path / "out", tiles="none"))
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table)
    assert str(again) == str(result)
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "What is built when" in report
    assert (
        report.count(">2030<") == 1 + result.links["stage"].eq(1).sum() / 2 + result.stages["new_stations"][0]
    )
    assert "Stage 3" in str(result)
    assert [row["year"] for row in json.loads((tmp_path / "out/summary.json").read_text())["stages"]] == [
        *STAGES
    ]


@pytest.mark.parametrize("name", ["a.xlsx", "a.gpkg", "a.gmns", "graph"])
def test_projects_travel_with_a_network(name, tmp_path):
    result = phased("capacities")
    if name == "graph":
        network = Network.from_graph(result.network.to_graph())
    elif name == "a.gmns":
        netdesign.export(result, tmp_path / name)
        network = netdesign.import_network("gmns", tmp_path / name, tmp_path / "study").network
    else:
        netdesign.export(result, tmp_path / name)
        network = netdesign.load(tmp_path / name)
    assert network.settings.stage_capital == STAGES
    assert not [doubt for doubt in network.doubts if "project" in doubt or "stage" in doubt]
    names = network.projects.name
    assert names[np.argwhere(network.projects.requires)].tolist() == [["Far end", "north"]]
    assert sorted(names[network.projects.excludes.any(axis=0)]) == ["north", "short"]


def test_compare_phases_each_scenario_on_its_own(tmp_path):
    study(stages=STAGES).save(tmp_path / "study")
    with pytest.raises(SystemExit, match="0"):
        main(
            ["compare", str(tmp_path / "study"), "--vary", "cost_factor=1,2", "--out", str(tmp_path / "out")]
        )
    spent = sorted(pd.read_csv(file)["capital_cost"].sum() for file in (tmp_path / "out").rglob("stages.csv"))
    alone = [
        netdesign.design(study(stages=STAGES, cost_factor=each)).stages["capital_cost"].sum()
        for each in (1, 2)
    ]
    assert spent == sorted(alone)


def test_compare_ranks_by_the_whole_programme():
    network = study(stages={2030: 400, 2036: 1e4}, value_of_time=10)
    comparison = netdesign.compare(network, vary={"capital_budget": [1e4]})
    whole, last = comparison.runs.loc[0, ["discounted_objective", "objective"]]
    assert whole < 0.95 * last
    assert f"{amount(whole)} over all stages" in comparison.advice
    assert comparison.steps["objective"].iloc[1] == whole


def test_the_first_step_of_a_phased_sweep_is_against_no_build():
    comparison = netdesign.compare(study(stages=STAGES, value_of_time=10), vary={"capital_budget": [1000]})
    step, case = comparison.steps.iloc[1], comparison.results[0].appraisal
    assert step["added_cost"] == pytest.approx(case.present_costs)
    assert step["added_benefit"] == pytest.approx(case.present_benefits)
    assert step["bcr"] == pytest.approx(case.bcr)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stopped_run_gives_an_allowed_sequence(kind, few_searches):
    cancel = threading.Event()
    network = study(kind, stages=STAGES)
    stopped = netdesign.design(network, cancel=cancel, progress=lambda *_: cancel.set())
    for result, status in (
        (stopped, "interrupted"),
        (netdesign.design(network, time_limit=1e-6), "time limit"),
    ):
        assert result.status == status
        assert all(keeps_rules(built(result.stage(number))) for number in (1, 2, 3))
        assert (result.stages["capital_cost"].cumsum() <= np.cumsum([*STAGES.values()])).all()


@pytest.mark.parametrize(
    ("rules", "links", "words"),
    [
        (
            {"id": ["far"], "requires": ["east; nort"]},
            {},
            r"projects.*row 1.*unknown project in requires \('nort'",
        ),
        ({"id": ["west"]}, {}, "no new link is in this project"),
        ({"id": ["far", "far"]}, {}, "duplicate id"),
        (
            {"id": ["far", "north"], "requires": ["north", None], "excludes": [None, "far"]},
            {},
            "row 1.*never be built",
        ),
        (
            {"id": ["east"], "excludes": ["far"]},
            {"min_capacity": [0, 1, 0, 0, 1, 0]},
            "rows 2.*5.*min_capacity commits",
        ),
    ],
)
def test_faulty_projects_are_refused(rules, links, words):
    stations, own, markets = frames()
    with pytest.raises(InputError, match=words):
        Network.from_frames(stations, own.assign(**links), markets, projects=pd.DataFrame(rules), **SETTINGS)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"stages": "2030: 1,000,000"}, "no thousands separator"),
        ({"stages": [100, 200]}, "opening year and capital"),
        ({"stages": "2030: 1, 2030: 2"}, "a year of its own"),
        ({"stages": "2030: 1, 2040: 2"}, "after the appraisal ends"),
        ({"stages": "2030: 1", "opening_year": 2031}, "Leave opening_year out"),
        ({"stages": "2030: 1", "base_year": 2030}, "before base_year"),
    ],
)
def test_faulty_stages_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        study(**settings)


def test_committed_links_need_the_first_stages_capital():
    stations, links, markets = frames()
    links["min_capacity"] = [0, 1, 0, 0, 0, 0]
    with pytest.raises(InputError, match="need capital of 600 from the start, and stages gives 500"):
        netdesign.design(Network.from_frames(stations, links, markets, **SETTINGS, stages=STAGES))
