"""The search for lines, against brute force and the plain statement of the limits."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from solvers.control import Control
from solvers.draws import new_stream
from solvers.errors import UnsupportedProblemError
from solvers.lines.plan import Line
from solvers.lines.search import search
from solvers.lines.search.annealing import Stage, new_tally
from solvers.lines.search.figures import worth
from solvers.lines.search.moves import Move, new_draft
from solvers.lines.search.prepared import PreparedProblem
from solvers.lines.search.settings import PlanSearchSettings
from solvers.lines.space import Change, PlanLimit
from solvers.lines.verify import verified
from tests.solvers.lines.rides import line_of, problem_of, track_of, travel_of
from tests.solvers.lines.towns import best_of_all, changed, is_curable, limited_town, town

BRIEF = PlanSearchSettings(moves=30)
CROSSING = PlanSearchSettings(moves=30, shortest_run=0, shortest_rugged_run=2, least_population=4)
ROAD = track_of(4, [(0, 1, 10), (1, 2, 10), (2, 3, 10)])


def without_waits(seed, stops, **limits):
    return changed(town(seed, stops, captive=True, wait=0.0), **limits)


def road(demand=2400, captive=False, **limits):
    """Trips from 0 to 2 on a road that goes on to 3."""
    travel = travel_of(ROAD, [(0, 2, demand)], captive=captive, utility=np.array([3.0]))
    return problem_of(travel, 1.0, **{"run_cost": np.full(6, 5.0), "places": 100.0, "new_lines": 1} | limits)


def routes(problem, solution):
    return [(problem.space.stations(line), line.departures) for line in solution.plan]


@pytest.mark.parametrize("seed", range(14))
def test_the_plan_is_the_best_of_all(seed):
    problem = limited_town(seed, 4)
    best = best_of_all(problem)
    if best is None:
        with pytest.raises(UnsupportedProblemError, match="No plan was found"):
            search(problem, 0, Control())
    else:
        assert search(problem, 0, Control()).objective == approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_the_plan_is_the_best_of_all_within_a_capital_budget(seed):
    problem = replace(town(seed, 5), cost_weight=0.0)
    capital = {"link_capital": problem.space.track.minutes, "station_capital": np.arange(5.0)}
    free = best_of_all(problem := changed(problem, max_departures=2, **capital))
    problem = changed(problem, capital_budget=45)
    assert free > search(problem, 0, Control()).objective == approx(best_of_all(problem))


@pytest.mark.parametrize("seed", range(3))
def test_the_routes_are_the_best_of_all_where_nobody_waits(seed):
    problem = without_waits(seed, 6, max_stations=4, max_departures=2)
    assert PreparedProblem(problem).has_only_rides
    assert search(problem, 0, Control()).objective == approx(best_of_all(problem))


@pytest.mark.parametrize(
    "problem",
    [limited_town(seed, 9) for seed in range(24)]
    + [limited_town(seed, 36) for seed in (0, 1, 2, 4, 5, 6)]  # large enough for moves to be screened
    + [
        without_waits(seed, stops, new_lines=stops // 2, max_stations=7)
        for seed, stops in enumerate([9, 18, 70])
    ],
)
def test_a_chain_keeps_the_limits_and_the_figures_of_its_plans(problem):
    """A hot chain wanders through all kinds of plan. Only limits on the whole plan may be passed."""
    prepared, space = PreparedProblem(problem), problem.space
    lines = prepared.limits.today.copy()
    draft = new_draft(lines, space.track.stations, new_stream(np.random.default_rng(0)))
    stage = Stage(0.02 * prepared.potential, 60, np.arange(len(Move)), prepared.scoring, np.inf, new_tally())
    for _ in range(12):
        figures, _ = prepared.anneal(lines, lines, draft, stage)
        plan = prepared.plan(lines)
        assert {each.limit for each in space.breaches(plan)} <= {
            PlanLimit.BUDGET,
            PlanLimit.FLEET,
            PlanLimit.LOWER,
        }
        solution = verified(problem, plan, "evaluated")
        is_allowed = space.allows(plan) and np.isfinite(solution.objective)
        assert np.isfinite(worth(figures, prepared.scoring)) == is_allowed
        if is_allowed and not figures.crowding:
            assert worth(figures, prepared.scoring) == approx(
                solution.objective, abs=2e-5 * prepared.potential
            )
        if not prepared.has_only_rides:
            assert (figures.cost, figures.vehicles) == approx((space.cost(plan), space.vehicles(plan).sum()))


@pytest.mark.parametrize("has_zone", [False, True])
def test_the_guess_is_exact_for_one_short_line(has_zone):
    """Each trip then has its ends on that line, and takes as long as its way back. Losses count 1.5."""
    problem = town(0, 36, has_zone)
    problem = replace(problem, travel=replace(problem.travel, utility=np.full(len(problem.reward), 2.0)))
    prepared = PreparedProblem(changed(problem, new_lines=1))
    lines, menu = prepared.limits.today.copy(), np.array([Move.ADD, Move.GROW, Move.TRIM, Move.RETIME])
    draft = new_draft(lines, problem.space.track.stations, new_stream(np.random.default_rng(0)))
    stage = Stage(prepared.potential, 1, menu, prepared.scoring, np.inf, new_tally(), is_rough=True)
    guessed, exact = [], [0.0]
    for _ in range(22):
        guessed.append(prepared.anneal(lines, lines, draft, stage)[0].earned - exact[-1])
        exact.append(problem.reward @ verified(problem, prepared.plan(lines), "evaluated").assignment.riders)
    changes = np.diff(exact)
    assert np.array(guessed) == approx(np.where(changes < 0, 1.5, 1) * changes, abs=1e-6 * prepared.potential)
    assert min((changes < 0).sum(), (changes > 0).sum()) > 2


def test_a_run_with_rough_stages_reports_only_true_objectives():
    problem = changed(town(0, 200), new_lines=12, max_stations=15)
    solution = search(problem, 0, Control(), settings=PlanSearchSettings(moves=0, least_moves_per_call=6))
    assert solution.iterations > 1.2 * 6 * 12 * 15  # rough stages have more moves
    assert 0 < max(step.objective for step in solution.history) <= solution.objective * (1 + 1e-5)
    assert problem.space.allows(solution.plan)


@pytest.mark.parametrize("seed", range(0, 18, 2))
def test_crossed_plans_are_allowed_and_no_worse_than_today(seed):
    problem = changed(limited_town(seed, 9), new_lines=3, max_departures=8, budget=np.inf, fleet=np.inf)
    solution = search(problem, seed, Control(), settings=CROSSING)
    assert problem.space.allows(solution.plan)
    assert not is_curable(problem, solution)
    today = verified(problem, problem.space.today, "evaluated")
    if problem.space.allows(today.plan) and not is_curable(problem, today):
        assert solution.objective >= today.objective


@pytest.mark.parametrize("problem", [town(1, 12), town(1, 36), without_waits(1, 12, max_stations=5)])
def test_a_seed_gives_one_plan_on_any_number_of_threads(problem):
    problem = changed(problem, new_lines=4)
    one, three = (search(problem, 5, Control(), threads, settings=CROSSING) for threads in (1, 3))
    assert (one.plan, one.iterations) == (three.plan, three.iterations)


def test_the_plan_is_no_worse_than_the_start():
    problem = changed(town(2, 14), new_lines=4)
    good = search(problem, 0, Control(), settings=PlanSearchSettings(moves=300))
    hasty = PlanSearchSettings(moves=0, least_moves_per_call=0.1)
    assert search(problem, 1, Control(), settings=hasty).objective < good.objective
    assert search(problem, 1, Control(), start=good.plan, settings=hasty).objective >= good.objective


def test_cancelling_keeps_the_best_so_far():
    problem, cancel, seen = changed(town(3, 20), new_lines=4), threading.Event(), []

    def progress(share_done, objective):
        seen.append(objective)
        if objective > 0:
            cancel.set()

    endless = PlanSearchSettings(moves=1e9, most_work=np.inf, least_population=10**9)
    solution = search(problem, 0, Control(progress=progress, cancel=cancel), 2, settings=endless)
    assert solution.stop == "interrupted"
    assert solution.objective >= max(seen) * (1 - 1e-5) > 0
    assert problem.space.allows(solution.plan)


def test_a_time_limit_buys_more_moves_and_the_history_rises():
    problem = changed(town(4, 12), new_lines=3)
    default = search(problem, 0, Control(), settings=BRIEF)
    longer = search(problem, 0, Control(time_limit=1.0), 2, settings=BRIEF)
    assert (default.stop, longer.stop) == ("converged", "time limit")
    assert longer.iterations > default.iterations
    objectives = [step.objective for step in longer.history]
    assert objectives[:-1] == sorted(objectives[:-1])
    assert objectives[-1] == longer.objective


@pytest.mark.parametrize("max_load", [1.0, 0.85])
def test_a_line_gets_the_departures_that_its_riders_need_even_at_a_loss(max_load):
    today = (line_of(ROAD, [0, 1, 2], 2, 100, today=0),)
    limits = {"today": today, "changes": (Change.DEPARTURES,), "new_lines": 0, "run_cost": np.full(6, 50.0)}
    solution = search(road(max_load=max_load, **limits), 0, Control())
    needed = next(
        count for count in range(2, 99) if 2400 / (1 + np.exp(3 / count - 1)) <= 100 * count * max_load
    )
    assert solution.plan[0].departures == needed
    assert not solution.assignment.delay.any()


@pytest.mark.parametrize(
    "limit", [{"max_departures": 6}, {"upper": np.full(6, 650.0)}, {"budget": 125}, {"fleet": 4}]
)
def test_crowding_stays_where_a_limit_forbids_more_departures(limit):
    problem = road(**limit)
    solution = search(problem, 0, Control())
    assert routes(problem, solution) == [([0, 1, 2], 6)]
    assert solution.objective == approx(600 - 6 * 4 * 5)


def test_among_parallel_links_a_line_of_today_keeps_its_own_and_a_new_one_takes_the_quickest():
    track = track_of(3, [(0, 1, 5), (0, 1, 9), (0, 1, 7), (1, 2, 5)])
    today = (Line((1,), 2.0, np.inf, today=0),)
    problem = problem_of(travel_of(track, [(0, 2, 100)]), new_lines=1, max_departures=2)
    extension = changed(problem, today=today, changes=(Change.ENDS,), new_lines=0)
    assert [search(each, 0, Control()).plan[0].links for each in (extension, problem)] == [(1, 3), (0, 3)]


def test_nothing_is_run_that_gains_nothing():
    problem = road(100, captive=True, new_lines=3, max_departures=4, places=np.inf)
    problem = replace(problem, travel=replace(problem.travel, wait=0.0))
    assert routes(problem, search(problem, 0, Control())) == [([0, 1, 2], 1)]


def test_lines_are_found_that_pay_only_as_a_whole():
    """No part of the road has any trips, so each shorter line only loses its fixed costs."""
    track = track_of(12, [(at, at + 1, 2) for at in range(11)])
    travel = travel_of(track, [(0, 11, 1000)], captive=False, utility=np.array([6.0]))
    problem = problem_of(travel, fixed_cost=np.full(22, 40.0), run_cost=np.full(22, 0.2), new_lines=1)
    assert routes(problem, search(problem, 0, Control()))[0][0] == list(range(12))


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (road(lower=np.full(6, 100.0), budget=10), "budget|least capacity"),
        (road(100, captive=True, max_departures=4, max_stations=2), "serves every trip"),
        (road(captive=True, max_departures=4), "places for every trip"),
        (road(captive=True), "Nothing limits departures"),
    ],
)
def test_a_study_without_a_best_plan_is_refused_with_its_cause(problem, cause):
    with pytest.raises(UnsupportedProblemError, match=cause):
        search(problem, 0, Control())


@pytest.mark.parametrize("problem", [road(0), road(0, captive=True, max_departures=2), road(new_lines=0)])
def test_nothing_is_run_without_trips_or_lines(problem):
    assert search(problem, 0, Control()).plan == ()
