"""Fixed costs, whole trains and capital: the search and the bound against brute force and other solvers."""

from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pyomo.environ as pyo
import pytest
from pytest import approx
from scipy.special import expit

from solvers.control import Control
from solvers.transit.bounds import pricing
from solvers.transit.bounds.markets_alone import upper_bound
from solvers.transit.bounds.relaxation import relax
from solvers.transit.kkt.exact import prove
from solvers.transit.passengers.equilibrium import Passengers
from solvers.transit.search.annealing import Annealer
from solvers.transit.search.candidate import Candidate
from solvers.transit.search.corridors.proposing import Proposer
from solvers.transit.search.corridors.walk import Walker
from solvers.transit.search.iterated import SETTINGS, search
from solvers.transit.search.limited.chain import LimitedChain
from solvers.transit.search.limited.lumpy_chain import LumpyChain
from solvers.transit.space import Capital
from solvers.transit.verify import verified
from tests.solvers.networks import free_space, opposites, small_study, town, with_limits


def every_choice(space, options):
    corridors = np.flatnonzero(space.twin >= np.arange(len(space.twin)))
    for choice in product(range(options), repeat=len(corridors)):
        counts = np.zeros(len(space.twin))
        counts[corridors] = counts[space.twin[corridors]] = choice
        yield counts


def with_capital(problem, seed):
    """A budget for some part of what all links and stations would need."""
    random, space = np.random.default_rng(seed), problem.space
    links = np.tile(random.uniform(1, 3, len(space.twin) // 2), 2) * (space.existing == 0)
    stations = random.uniform(0, 2, len(space.station_cost)) * ~space.open_stations(space.existing)
    budget = random.uniform(0.4, 0.7) * (links.sum() + stations.sum())
    return with_limits(problem, capital=Capital(links, stations, budget))


def relaxed_bound(problem, work=4e8):
    least = verified(problem, problem.space.lower, "converged").objective
    return relax(problem, least, work, Control()).bound


def from_nothing_to_a_proof(problem):
    proven = prove(problem, verified(problem, problem.space.lower, "converged"), Control(60))
    assert proven.stop == "optimal"
    return proven


def brute_force(problem):
    """The best whole trains, by rules that are written out here."""
    space, passengers, objectives = problem.space, Passengers(problem.travel), []
    for counts in every_choice(space, 4):
        design = space.lower + space.step * counts
        is_thin = (space.lower == 0) & (counts > 0) & (counts < space.fewest_steps)
        links, stations, budget = space.capital or (0 * counts, 0 * space.station_cost, 0)
        capital = links[design > 0].sum() + stations[np.unique(space.ends[design > 0])].sum()
        is_allowed = not is_thin.any() and capital <= budget and space.cost(design) <= space.budget
        assert space.allows(design) == is_allowed
        if is_allowed:
            objectives.append(problem.objective(design, passengers.solve(design, 1e-7).riders))
    return max(objectives)


@pytest.mark.parametrize("seed", range(14))
def test_whole_trains_agree_with_brute_force(seed):
    problem = with_limits(small_study(seed, step=35.0), fewest_steps=2 if seed > 10 else 1)
    problem = with_capital(problem, seed) if 5 < seed < 13 else problem
    problem = replace(problem, surplus_value=1.5) if seed in (3, 7, 13) else problem
    best, found = brute_force(problem), search(problem, Control())
    assert problem.space.allows(found.capacity)
    assert found.objective == approx(best, rel=1e-5)
    assert best <= min(upper_bound(problem), relaxed_bound(problem) + 1e-6 * abs(best))


def test_a_search_that_keeps_starting_over_polishes_the_best_of_all_starts(monkeypatch):
    anew, polished, fresh = [], [], LumpyChain.fresh
    monkeypatch.setattr(LumpyChain, "fresh", lambda *given: anew.append(given[1] is None) or fresh(*given))
    monkeypatch.setattr(LumpyChain, "polished", lambda _, design, effort: polished.append(design) or design)
    hasty = SETTINGS._replace(stale_after=2, last_restart=1.0, last_pooling=1.0, lumpy_patience=(1, 1))
    found = search(with_limits(town(30, 3), step=150.0), Control(), settings=hasty)
    assert sum(anew) > 2 * SETTINGS.chains
    assert ((polished[0].capacity > 0) == (found.capacity > 0)).all()


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 5, 7, 8, 10, 11])
def test_fixed_costs_agree_with_the_exact_solver(seed):
    problem = small_study(seed, step=0.0)
    problem = with_capital(problem, seed) if seed > 7 else problem
    best, found = from_nothing_to_a_proof(problem).objective, search(problem, Control())
    assert problem.space.allows(found.capacity)
    assert found.objective == approx(best, rel=2e-4)
    assert best <= min(upper_bound(problem), relaxed_bound(problem) + 1e-6 * abs(best))


def test_the_exact_solver_keeps_to_the_least_service_and_the_capital():
    free = small_study(12, step=35.0)
    limited = with_limits(with_capital(free, 12), fewest_steps=3)
    proven = from_nothing_to_a_proof(limited)
    assert limited.space.allows(proven.capacity)
    assert proven.objective == approx(brute_force(limited), rel=2e-4)
    assert proven.objective < brute_force(free)


def dear_town(stations, seed, budget):
    problem = town(stations, seed)
    fixed = np.full(len(problem.space.twin), 25.0)
    return with_limits(
        problem,
        twin=opposites(problem),
        fixed_cost=fixed,
        station_cost=np.full(stations, 30.0),
        budget=budget,
    )


def relaxation_over_all_routes(problem):
    travel, space, model = problem.travel, problem.space, pyo.ConcreteModel()
    graph, half = nx.MultiDiGraph(), len(space.twin) // 2
    graph.add_edges_from(
        zip(travel.tail.tolist(), travel.head.tolist(), range(2 * half), [{}] * 2 * half, strict=True)
    )
    model.open = pyo.Var(range(half + travel.nodes), bounds=(0, 1))
    model.capacity, model.mix = pyo.Var(range(half), bounds=(0, None)), pyo.VarList(bounds=(0, 1))
    model.rows, flow, revenue = pyo.ConstraintList(), [0.0] * 2 * half, 0.0
    for k, (origin, destination) in enumerate(
        zip(travel.origin.tolist(), travel.destination.tolist(), strict=True)
    ):
        through = {}
        for path in nx.all_simple_edge_paths(graph, origin, destination):
            links, mix = [link for *_, link in path], model.mix.add()
            riders = float(travel.demand[k] * expit(travel.utility[k] - travel.link_cost[links].sum())) * mix
            revenue += float(problem.reward[k]) * riders
            for gate in [
                half + origin,
                *(half + head for _, head, _ in path),
                *(link % half for link in links),
            ]:
                through[gate] = through.get(gate, 0.0) + mix
            for link in links:
                flow[link] += riders
        for gate, mix in through.items():
            model.rows.add(mix <= model.open[gate])
    for link in range(2 * half):
        model.rows.add(flow[link] <= model.capacity[link % half])
    cost = sum(2 * float(space.unit_cost[e]) * model.capacity[e] + 50 * model.open[e] for e in range(half))
    cost += sum(30 * model.open[half + station] for station in range(travel.nodes))
    model.rows.add(cost <= min(space.budget, 1e9))
    model.profit = pyo.Objective(expr=revenue - cost, sense=pyo.maximize)
    pyo.SolverFactory("scip_direct").solve(model)
    return pyo.value(model.profit)


@pytest.mark.parametrize("budget", [np.inf, 500.0])
def test_the_bound_is_the_linear_program_over_all_routes(budget):
    problem = dear_town(6, 1, budget)
    exact = relaxation_over_all_routes(problem)
    assert 0 < exact * (1 - 1e-7) <= relaxed_bound(problem) <= 1.003 * exact < upper_bound(problem)
    assert exact <= relaxed_bound(problem, work=1e6) < np.inf


def test_the_bound_holds_where_pricing_runs_out_of_labels(monkeypatch):
    problem = dear_town(6, 1, np.inf)
    full = relaxed_bound(problem)
    monkeypatch.setattr(pricing, "_LABELS", 3)
    monkeypatch.setattr("solvers.transit.bounds.relaxation.price_routes", pricing.price_routes.py_func)
    assert 1.01 * full < relaxed_bound(problem, work=3e7) < np.inf


@pytest.mark.parametrize(("stations", "surplus_value"), [(5, 0.0), (40, 0.0), (20, 2.0)])
def test_the_quick_flows_are_those_of_a_loading(stations, surplus_value):
    problem, random = dear_town(stations, 2, np.inf), np.random.default_rng(0)
    links = len(problem.space.twin)
    travel = replace(problem.travel, link_cost=random.uniform(0.1, 1, links))
    problem = replace(problem, travel=travel, surplus_value=surplus_value)
    walker, annealer = Walker(problem, random, Control()), Annealer(problem, Control(), 1, None, 1)
    for share_open in (0.2, 0.5, 1.0):
        is_open, price = random.random(links) < share_open, random.random(links)
        flow, value = annealer.load(np.where(is_open, price, np.inf))
        quick_value, quick_flow, _ = walker.load(is_open, price)
        assert quick_value == approx(value, rel=1e-4)
        assert quick_flow == approx(flow, abs=1e-4 * flow.max())


def test_the_quick_flows_hold_on_branches_with_parallel_links_and_stations_that_no_one_passes():
    town_alone, random = town(50, 4), np.random.default_rng(1)
    travel, doubled = town_alone.travel, np.r_[0 : len(town_alone.travel.tail), 0:12]
    tail, head, arrival = travel.tail[doubled], travel.head[doubled], np.r_[0:44, 50:56]
    travel = replace(travel, nodes=56, tail=tail, head=arrival[head], destination=arrival[travel.destination])
    travel = replace(travel, link_cost=random.uniform(0.1, 0.5, len(tail)))
    problem = replace(town_alone, travel=travel, space=free_space(tail, head, 50, np.ones(len(tail))))
    walker, annealer = Walker(problem, random, Control()), Annealer(problem, Control(), 1, None, 1)
    corridor = np.minimum(tail, head) * 50 + np.maximum(tail, head)
    for share_open in random.uniform(0.03, 0.7, 60):
        is_open = (random.random(50 * 50) < share_open)[corridor] & (random.random(len(tail)) < 0.9)
        price = random.random(len(tail)) / 4
        flow, value = annealer.load(np.where(is_open, price, np.inf))
        quick_value, quick_flow, _ = walker.load(is_open, price)
        assert quick_value == approx(value, rel=1e-4)
        assert quick_flow == approx(flow, abs=1e-4 * flow.max())


def test_nearly_tied_routes_share_their_riders_and_lose_none():
    problem, random = dear_town(20, 2, np.inf), np.random.default_rng(0)
    travel, walker = problem.travel, Walker(problem, random, Control())
    is_open, price = np.ones(len(travel.tail), bool), random.random(len(travel.tail))
    (value, flow, _), (tied_value, tied_flow, _) = (walker.load(is_open, price, tie) for tie in (1e-9, 0.1))
    change = tied_flow - flow
    assert tied_value == value
    assert np.abs(change).max() > 0.01 * flow.max()
    assert np.bincount(travel.head, change) == approx(np.bincount(travel.tail, change), abs=1e-3 * flow.max())


@pytest.mark.parametrize("is_two_way", [True, False])
def test_a_walk_judges_whole_trains_as_the_passengers_do(is_two_way):
    problem = town(20, 3)
    problem = with_limits(problem, step=150.0, **{"twin": opposites(problem)} if is_two_way else {})
    chain = LimitedChain(Annealer(problem, Control(), 1, None, 1), SETTINGS, np.random.default_rng(0))
    nothing = Candidate(0.0, problem.space.lower, problem.space.lower)
    best = Proposer(chain, nothing, None).anew(nothing, 1.0)[0]
    true = verified(problem, best.capacity, "converged")
    assert problem.space.allows(best.capacity)
    assert true.equilibrium.price[best.is_open].max() > 0.1
    assert best.gain == approx(true.objective, rel=0.01)
