import html
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import netdesign
from netdesign.cli import main
from netdesign.comparing import offers, pools, trials
from netdesign.comparing.comparison import Comparison
from networks.notes import Note, Rank

# Three stations: only A-B pays. It carries 2 * 100 * expit(2) riders, at a fare of 3 and a cost of 1 each.
RIDERS = 200 / (1 + math.exp(-2))
OPTIMUM = 2 * RIDERS


@pytest.fixture(scope="module")
def three():
    return netdesign.load("three-stations")


@pytest.fixture(scope="module")
def city():
    return netdesign.generate_city(10, seed=3)


@pytest.fixture
def no_report(monkeypatch):
    """Drawing takes far longer than solving these networks, and has tests of its own."""
    monkeypatch.setattr(Comparison, "report", lambda self, **options: "")


@pytest.fixture
def solved(monkeypatch):
    """The demand factor of each call to `design`."""
    calls = []

    def counted(network, **options):
        calls.append(network.settings.demand_factor)
        return netdesign.design(network, **options)

    monkeypatch.setattr(trials, "design", counted)
    return calls


def as_found_in(network, result):
    """As if the solver had ended at this design there."""
    there = netdesign.evaluate(network, result)
    return replace(there, run=replace(result.run, upper_bound=there.run.upper_bound))


def run_command(*arguments):
    with pytest.raises(SystemExit) as leaving:
        main(["compare", *map(str, arguments)])
    return leaving.value.code


def test_gammas_get_a_row_per_start_and_the_default_design_as_reference(city):
    runs = netdesign.compare(city, gamma=[3, 2], starts=2, seed=5).runs
    assert runs["gamma"].fillna(0).tolist() == [2, 2, 3, 3, 0]
    assert runs["start"].tolist() == [1, 2, 1, 2, 1]
    assert runs["profit"][3] == netdesign.design(city, gamma=3, seed=6).profit
    assert runs["profit"][4] == netdesign.design(city, seed=5).profit
    assert (runs["penalised_profit"][:4] > runs["profit"][:4]).all()
    assert (runs["follower_gap"][:4] > 0).all()


def test_a_grid_of_factors_matches_the_closed_form(three):
    comparison = netdesign.compare(
        three, vary={"demand_factor": np.array([2, 1]), "cost_factor": "1, 2.5, 4"}
    )
    runs = comparison.runs
    assert len(runs) == 6
    expected = runs["demand_factor"] * RIDERS * (3 - runs["cost_factor"]).clip(lower=0)
    assert runs["profit"].tolist() == pytest.approx(expected.tolist(), rel=1e-4)
    often = comparison.link_frequency.set_index(["from", "to"])
    assert often["times_built"].to_dict() == {
        pair: 4 if set(pair) == {"A", "B"} else 0 for pair in often.index
    }
    assert often.loc[("A", "B"), "mean_added_capacity"] == pytest.approx(1.5 * RIDERS / 2, rel=1e-4)
    assert "assumptions and not choices" in comparison.advice


def test_the_smallest_budget_that_earns_all_is_recommended(three):
    comparison = netdesign.compare(three, vary={"budget": [400, 50, 200, 0]})
    assert comparison.runs["profit"].tolist() == pytest.approx([0, 100, OPTIMUM, OPTIMUM], rel=1e-4)
    assert comparison.advice.startswith("Use budget 200: its profit is 352.3, and a larger budget adds")
    assert f"Of that budget, only {RIDERS:.1f} is needed. The step from budget 50 adds" in comparison.advice


def test_a_decision_is_judged_over_all_assumptions(three):
    advice = netdesign.compare(three, vary={"budget": [20, 50], "demand_factor": [1, 2]}).advice
    assert advice.startswith("Use budget 50: its profit is 100 on average over demand_factor")
    assert "a larger budget may do better still" in advice


@pytest.mark.parametrize("method", [{}, {"gamma": 30}])
def test_a_larger_budget_never_scores_lower(three, monkeypatch, tmp_path, no_report, method):
    def stumbling(network, *, start, **options):
        if network.settings.budget > 50 and start is None:
            poor = netdesign.design(network.with_settings(budget=10), **options)
            return as_found_in(network, poor)
        return netdesign.design(network, start=start, **options)

    monkeypatch.setattr(trials, "design", stumbling)
    options = {"vary": {"budget": [50, 80, 120]}, "out": tmp_path / "out", **method}
    comparison = netdesign.compare(three, **options)
    runs = comparison.runs
    for _, sweep in runs.groupby("solver"):
        assert sweep["profit"].is_monotonic_increasing
        assert sweep["note"].str.startswith("Took the design of budget").tolist() == [False, True, True]
    assert runs.query("solver == 'search'")["profit"].tolist() == pytest.approx([100, 160, 240], rel=1e-4)
    for result in comparison.results:
        assert netdesign.evaluate(result.network, result.links).profit == pytest.approx(
            result.profit, rel=1e-4
        )
    monkeypatch.setattr(trials, "design", None)
    pd.testing.assert_frame_equal(netdesign.compare(three, **options).runs, runs)


def test_a_design_passes_down_to_every_budget_that_it_fits(three, monkeypatch):
    budgets = [100, *range(180, 480, 10)]  # more than are offered at a time
    poor, best = netdesign.design(three.with_settings(budget=10)), netdesign.design(three)

    def lucky_once(network, *, start, **options):
        return as_found_in(network, start or (best if network.settings.budget == budgets[-1] else poor))

    monkeypatch.setattr(trials, "design", lucky_once)
    comparison = netdesign.compare(three, vary={"budget": budgets})
    assert comparison.runs["profit"].tolist() == pytest.approx([20] + [OPTIMUM] * 30, rel=1e-4)
    assert comparison.advice.startswith("Use budget 180:")


@pytest.mark.parametrize(
    "vary",
    [
        {"demand_factor": [0.9, 1, 1.1], "cost_factor": [0.9, 1.1]},
        {"two_way": [False, True], "cost_factor": [0.95, 1, 1.05]},
        {"time_coefficient": [0.099, 0.1, 0.101]},
    ],
)
def test_no_scenario_does_better_with_anothers_design(city, vary):
    one, two = (netdesign.compare(city, solver="blocc", vary=vary, workers=count) for count in (1, 2))
    pd.testing.assert_frame_equal(
        *(each.runs.drop(columns="seconds") for each in (one, two)), check_exact=True
    )
    assert one.runs["note"].any()
    for result in one.results:
        assert netdesign.evaluate(result.network, result).profit == pytest.approx(result.profit, rel=1e-4)
        for other in one.results:
            with suppress(netdesign.InputError):  # not allowed there
                assert netdesign.evaluate(result.network, other).profit < result.profit * 1.0001


def test_methods_keep_their_own_designs(city):
    vary = {"cost_factor": [1, 1.01]}
    together = netdesign.compare(city, gamma=[2, 30], vary=vary).runs
    alone = netdesign.compare(city, gamma=2, vary=vary).runs
    assert together.query("gamma == 2")["profit"].tolist() == alone.query("gamma == 2")["profit"].tolist()
    assert together.query("gamma == 2")["profit"].max() < together.query("solver == 'search'")["profit"].min()


def test_scoring_the_offers_grows_with_the_runs_and_not_their_square(three, monkeypatch):
    scored, rescored = [], offers.rescored
    monkeypatch.setattr(offers, "NEAREST", 2)
    monkeypatch.setattr(offers, "rescored", lambda *pair: scored.append(1) or rescored(*pair))
    netdesign.compare(three, vary={"demand_factor": range(1, 21)})
    assert len(scored) == 2 * 20


def test_a_difference_within_the_seeds_spread_decides_nothing(three, monkeypatch):
    def by_luck(network, *, seed, **options):
        spent = {0: 60, 1: 100}[seed] + network.settings.budget / 100
        return as_found_in(network, netdesign.design(network.with_settings(budget=spent), seed=seed))

    monkeypatch.setattr(trials, "design", by_luck)
    monkeypatch.setattr(offers, "rescored", lambda *_: None)
    comparison = netdesign.compare(three, vary={"budget": [200, 400]}, starts=2)
    assert comparison.runs["profit"].tolist() == pytest.approx([124, 204, 128, 208], rel=1e-4)
    assert comparison.advice.startswith("Use budget 200: its profit is 164, and a larger budget adds nothing")


def test_a_tie_keeps_the_study_as_it_is_or_is_called_a_tie(three):
    assert netdesign.compare(three, vary={"two_way": [True, False]}).advice.startswith("Use two_way false:")
    advice = netdesign.compare(three, vary={"vehicle_capacity": [0.01, 0.02]}).advice
    assert re.match("Use vehicle_capacity 0.0. or vehicle_capacity 0.0.: .* too close to choose", advice)


def test_a_setting_may_rely_on_the_varied_one(tmp_path, no_report):
    arguments = ["--set", "objective=riders", "--vary", "budget=50,20", "--out", tmp_path / "out"]
    assert run_command("three-stations", *arguments) == 0
    assert pd.read_csv(tmp_path / "out" / "compare.csv")["riders"].tolist() == pytest.approx(
        [20, 50], rel=1e-4
    )
    vary = {"value_of_time": iter([1e9]), "demand_factor": [1, 2]}
    runs = netdesign.compare("three-stations", settings={"fare_factor": 2}, vary=vary).runs
    once = netdesign.design(netdesign.load("three-stations", fare_factor=2, value_of_time=1e9)).profit
    assert runs["profit"].tolist() == pytest.approx([once, 2 * once], rel=1e-4)
    with pytest.raises(netdesign.InputError, match="has no budget"):
        netdesign.compare("three-stations", settings={"objective": "riders"}, vary={"cost_factor": [1, 2]})


def test_an_edited_table_is_kept_beside_the_new_one(three, tmp_path, no_report):
    comparison = netdesign.compare(three, vary={"budget": [20, 50]}, out=tmp_path / "out")
    (tmp_path / "out" / "compare.csv").write_text("mine")
    for _ in range(2):
        comparison.save(tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("*earlier*")] == ["compare-earlier.csv"]
    assert (tmp_path / "out" / "compare-earlier.csv").read_text() == "mine"
    assert pd.read_csv(tmp_path / "out" / "compare.csv")["budget"].tolist() == [20, 50]


@pytest.mark.parametrize("edited", ["links.csv", "inputs/network.toml"])
def test_an_edited_run_is_never_overwritten(three, tmp_path, no_report, solved, edited):
    options = {"vary": {"budget": [20, 50]}, "out": tmp_path / "out"}
    file = tmp_path / "out" / netdesign.compare(three, **options).runs["folder"][0] / edited
    file.write_text(mine := file.read_text().replace("20", "21").replace("10", "11"))
    netdesign.compare(three, **options).save(tmp_path / "out")
    solved.clear()
    netdesign.compare(three, **options)
    assert (file.read_text(), solved) == (mine, [])
    for row in pd.read_csv(tmp_path / "out" / "compare.csv").itertuples():
        assert netdesign.open_result(tmp_path / "out" / row.folder).profit == pytest.approx(2 * row.budget)


def test_a_comparison_of_the_first_release_can_be_added_to(three, tmp_path, no_report):
    stored = Path(__file__).parents[1] / "saved" / "format-1" / "changed-rules" / "comparison"
    out = shutil.copytree(stored, tmp_path / "out")
    netdesign.compare(three, vary={"budget": [100, 250]}, out=out)
    assert (out / "compare-earlier.csv").read_bytes() == (stored / "compare.csv").read_bytes()
    for row in pd.read_csv(stored / "compare.csv").itertuples():
        assert netdesign.open_result(out / row.folder).profit == pytest.approx(row.profit, rel=1e-12)


def test_doubts_and_assumptions_reach_the_terminal_and_the_report(three):
    notes = (
        Note("Times look like <hours>.", Rank.DOUBT),
        Note("Demand is made up.", Rank.ASSUMPTION),
        Note("The budget is a guess.", Rank.ASSUMPTION, about="budget"),
    )
    study = netdesign.Network.from_tables(replace(three.tables, notes=notes))
    comparison = netdesign.compare(study, vary={"budget": [20, 50]})
    for text in (html.escape(str(comparison)), comparison.report().partition("<iframe")[0]):
        assert text.count("Times look like &lt;hours&gt;.") == 1
    for text in (str(comparison), comparison.report()):
        assert "Demand is made up." in text
    assert "a guess" not in str(comparison)


def test_threads_and_processes_give_the_same_results(city, monkeypatch):
    options = {"gamma": 5, "vary": {"cost_factor": [0.8, 1.2]}}
    one, two = (netdesign.compare(city, workers=count, **options).runs for count in (1, 2))
    monkeypatch.setattr(pools, "OWN_PROCESS", ("search", "blocc"))
    apart = netdesign.compare(city, workers=1, **options).runs
    for runs in (two, apart):
        pd.testing.assert_frame_equal(
            runs.drop(columns="seconds"), one.drop(columns="seconds"), check_exact=True
        )


def test_a_long_sweep_runs_in_processes(three, monkeypatch, solved):
    monkeypatch.setattr(pools, "RUNS_WORTH_PROCESSES", 3)
    runs = netdesign.compare(three, vary={"demand_factor": [1, 2, 3]}, workers=2).runs
    assert runs["profit"].tolist() == pytest.approx([OPTIMUM, 2 * OPTIMUM, 3 * OPTIMUM], rel=1e-4)
    assert not solved


def test_a_solver_that_refuses_is_a_row(three):
    comparison = netdesign.compare(three, solver="blocc,gam")
    assert comparison.runs["status"][1] == "refused"
    assert "link flows" in comparison.runs["note"][1]
    assert comparison.results[0].profit > 0
    assert "1 run (gam): Refused." in str(comparison)


def test_a_failed_run_loses_no_others_and_alone_is_run_again(three, monkeypatch, tmp_path, no_report, solved):
    working = trials.design

    def failing(network, **options):
        if network.settings.demand_factor == 2:
            raise MemoryError
        return working(network, **options)

    options = {"vary": {"demand_factor": [1, 2, 3]}, "out": tmp_path / "out"}
    with monkeypatch.context() as patch:
        patch.setattr(trials, "design", failing)
        runs = netdesign.compare(three, **options).runs
    assert (runs["status"] == "failed").tolist() == [False, True, False]
    assert "out of memory" in runs["note"][1]
    solved.clear()
    runs = netdesign.compare(three, **options).runs
    assert solved == [2]
    assert runs["profit"].tolist() == pytest.approx([OPTIMUM, 2 * OPTIMUM, 3 * OPTIMUM], rel=1e-4)


def test_only_runs_with_unchanged_inputs_are_resumed(three, tmp_path, no_report, solved):
    out = tmp_path / "out"
    first = netdesign.compare(three, vary={"demand_factor": [1, 2]}, out=out).runs
    assert netdesign.open_result(out / first["folder"][1]).profit == first["profit"][1]
    (out / first["folder"][0] / "solution.npz").write_bytes(b"damaged")
    (out / "notes.txt").write_text("mine")
    solved.clear()
    netdesign.compare(three, vary={"demand_factor": [1, 2, 3]}, out=out)
    assert sorted(solved) == [1, 3]
    solved.clear()
    netdesign.compare(three, vary={"demand_factor": [2]}, out=out, seed=1)
    tables = replace(three.tables, markets=three.tables.markets.assign(demand=50.0))
    halved = netdesign.compare(netdesign.Network.from_tables(tables), vary={"demand_factor": [2]}, out=out)
    assert solved == [2, 2]
    assert pd.read_csv(out / "compare.csv")["profit"].tolist() == pytest.approx([OPTIMUM], rel=1e-4)
    assert len(halved.runs) == 1
    assert (out / "notes.txt").read_text() == "mine"


def test_ctrl_c_keeps_the_finished_runs(three, monkeypatch, tmp_path, no_report):
    def interrupted(network, *, cancel, **options):
        if network.settings.demand_factor == 3:
            os.kill(os.getpid(), signal.SIGINT)
            assert cancel.wait(30)
        return netdesign.design(network, cancel=cancel, **options)

    monkeypatch.setattr(trials, "design", interrupted)
    comparison = netdesign.compare(
        three, vary={"demand_factor": [1, 2, 3, 4]}, workers=1, out=tmp_path / "out"
    )
    assert comparison.advice.startswith("Judging only by the runs that finished, plan on the link that")
    saved = pd.read_csv(tmp_path / "out" / "compare.csv")
    assert (saved["status"] == "not run").tolist() == [False, False, True, True]
    assert len(list((tmp_path / "out" / "runs").iterdir())) == 2


def test_progress_rises_to_one_and_cancel_stops(three):
    seen = []
    netdesign.compare(three, starts=3, progress=lambda share, best: seen.append((share, best)))
    assert [share for share, _ in seen] == sorted(share for share, _ in seen)
    assert seen[-1] == pytest.approx((1, OPTIMUM), rel=1e-4)
    cancel = threading.Event()
    cancel.set()
    nothing = netdesign.compare(three, starts=3, cancel=cancel)
    assert nothing.results == [None] * 3
    assert "none can be recommended" in nothing.report()


def test_a_script_without_a_main_guard_survives_the_death_of_a_process(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(
        "import os, netdesign\n"
        "from netdesign.comparing import pools, trials\n"
        "print('begun')\n"
        "def perform(trial, threads):\n"
        "    return os._exit(1) if trial.start == 1 else trials.perform(trial, threads)\n"
        "pools.OWN_PROCESS, pools.perform = ('search',), perform\n"
        "print(netdesign.compare('three-stations', starts=2).runs['profit'].round().tolist())\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == ["begun", "[nan, 352.0]"], done.stderr


def test_the_command_writes_the_table_and_the_report(tmp_path, capsys):
    out = tmp_path / "out"
    assert run_command("three-stations", "--gamma", "2,3", "--starts", 2, "--out", out) == 0
    printed, runs = capsys.readouterr().out, pd.read_csv(out / "compare.csv")
    named = ["gamma", "start", "profit", "penalised_profit", "follower_gap", "iterations", "seconds"]
    assert set(named) <= set(runs)
    assert runs.loc[runs["gamma"].isna(), "profit"].tolist() == pytest.approx([OPTIMUM], rel=1e-4)
    assert "Use the default search" in printed
    assert "Use the default search" in (out / "report.html").read_text(encoding="utf-8")


def test_a_folder_of_other_files_is_left_alone(tmp_path, capsys, solved):
    (tmp_path / "compare.csv").write_text("mine")
    assert run_command("three-stations", "--gamma", 2, "--out", tmp_path) == 2
    assert "Choose a new or empty" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("compare.csv", "mine")]
    assert not solved


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "nothing to compare"),
        ("--gamma 2,x", "gamma is 'x'"),
        ("--gamma 0", "above 0"),
        ("--gamma 2 --solver kkt", "Only blocc takes a gamma"),
        ("--solver simplex", "no solver"),
        ("--vary budget", "write KEY=V,V"),
        ("--vary budget=", "lacks a value"),
        ("--vary budgte=1,2", "Did you mean budget?"),
        ("--vary budget=1,-2", "0 or more"),
        ("--vary budget=1,000", "no thousands separator"),
        ("--vary budget=1 --vary budget=2", "twice"),
        ("--vary fleet=1,2", "is for line studies"),
        ("--vary name=a,b", "cannot be varied"),
        ("--vary fare_factor=1,2", "value_of_time"),
        ("--gamma 2,3 --starts 9999", "the limit is 10,000"),
        ("--gamma 2 --tiles osm", "tiles is 'osm'"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(arguments, words, tmp_path, capsys):
    assert run_command("three-stations", *arguments.split(), "--out", tmp_path / "out") == 2
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_comparison_shows_its_report_in_a_notebook(three):
    shown = netdesign.compare(three, gamma=[2, 30], starts=2)._repr_html_()
    page = html.unescape(shown.split('srcdoc="')[1].split('"')[0])
    for words in (
        "Gamma is a solver setting and not a policy",
        "Final profit against gamma",
        "Realised profit against time",
        "Penalised profit against time",
        "optimality gap against time",
        "<iframe",
    ):
        assert words in page


def test_a_setting_that_the_tables_overrule_is_not_swept():
    with pytest.raises(netdesign.InputError, match="fare_flat has no effect"):
        netdesign.compare(netdesign.load("three-stations", value_of_time=10), vary={"fare_flat": [1, 2]})


def test_varying_two_way_never_deletes_the_way_back():
    with pytest.raises(netdesign.InputError, match="list both directions"):
        netdesign.compare("seville-extension", vary={"two_way": [True, False]})
