"""The default search against stored good designs, which `evaluate` scores. No outside data is needed.

Each file holds the built links of the best design known for its study. Replace it only with a better one.
"""

from pathlib import Path

import pytest

import netdesign

TRACK = {"two_way": True, "capital_cost_per_km": 1e7, "periods_per_year": 3000}
# The study, its settings, and the share of the stored design's gain that each seed must reach.
STUDIES = {
    "seville": ("seville", {}, 0.9995),
    "seville-extension": ("seville-extension", {}, 0.98),
    "thin-margins": ("city-40-seed-21", {"cost_factor": 1.8}, 0.995),
    "nearly-captive": ("city-16-seed-28", {"mode_constant": 30, "cost_factor": 3}, 0.99),
    "middle-sized": ("city-80-seed-22", {}, 0.998),
    "two-way": ("city-25-seed-23", {"two_way": True, "cost_factor": 1.5}, 0.997),
    "most-riders": ("city-25-seed-24", {"objective": "riders", "budget": 1500}, 0.99),
    "fixed-costs": ("city-20-seed-25", TRACK, 0.99),
    "whole-trains": ("city-16-seed-26", {"two_way": True, "vehicle_capacity": 300}, 0.99),
}


def stored_design(name):
    source, settings, _ = STUDIES[name]
    file = Path(__file__).with_name("good_designs") / f"{name}.csv"
    return netdesign.evaluate(netdesign.load(source, **settings), file)


def gain(result):
    problem = result.program.problem
    return result.objective - problem.objective(problem.space.existing, problem.no_build.riders)


@pytest.mark.parametrize("name", STUDIES)
def test_each_seed_comes_close_to_the_stored_design(name):
    stored = stored_design(name)
    found = [netdesign.design(stored.network, seed=seed, threads=1) for seed in (0, 1)]
    assert stored.converged
    assert min(map(gain, found)) >= STUDIES[name][2] * gain(stored) > 0
    assert stored.objective <= found[0].upper_bound


def test_blocc_comes_close_to_the_stored_design_under_a_budget():
    stored = stored_design("most-riders")
    assert gain(netdesign.design(stored.network, solver="blocc")) >= 0.99 * gain(stored)
