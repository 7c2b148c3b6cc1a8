"""Local search over whole trains."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.random import Generator

from solvers.arrays import Floats
from solvers.transit.search.limited.scoring import Score, Scorer
from solvers.transit.space import DesignSpace

_MOST_PAIRED = 40  # moves that are also tried two at a time
# Rules of thumb, seen on generated cities. They only say which moves to try first.
_REWARD_AT_STAKE = 0.5  # mean rewards per place on a full link, since riders have other routes
_HELD_BACK = 0.25  # riders that a full link turns away, per rider on it and unit of price

Move = tuple[tuple[int, int], ...]  # links, each with the trains to add to it


def in_whole_trains(
    scorer: Scorer, wanted: Floats, cost_price: float, trials: int, random: Generator
) -> Score:
    """Round `wanted` to whole trains, then add and remove trains while that pays and trials are left.

    `cost_price` is what a unit of cost counts for, the budget included.
    """
    space = scorer.problem.space
    best = scorer.score(_affordable_trains(space, wanted))
    seen = {best.capacity.tobytes()}
    is_improving = trials > 0
    while is_improving:
        is_improving = False
        gains = _likely_gains(space, best, wanted, scorer.problem.mean_reward, cost_price, random)
        for move in _moves(space, best.capacity, gains):
            if is_improving and len(move) > 1:  # single moves again first
                break
            trial = _moved(space, best.capacity, move)
            if trial.tobytes() in seen or not space.affords(trial):
                continue
            if len(seen) > trials or scorer.control.stop:
                return best
            seen.add(trial.tobytes())
            score = scorer.score(trial)
            if score.objective > best.objective + 1e-6 * abs(best.objective):
                best, is_improving = score, True
                if len(move) > 1:  # the flows that ranked the moves are out of date
                    break
    return best


def _moved(space: DesignSpace, capacity: Floats, move: Move) -> Floats:
    moved = capacity.copy()
    for link, trains in move:
        moved[[link, space.twin[link]]] += trains * space.step
    moved[(moved < capacity) & (moved < space.least_open - space.step / 2)] = 0.0  # below the least service
    return space.in_whole_steps(moved.clip(space.lower, space.upper), 0.5)


def _affordable_trains(space: DesignSpace, wanted: Floats) -> Floats:
    capacity = space.in_whole_steps(wanted, 0.5)
    while not space.affords(capacity) and (capacity > space.lower).any():
        most_rounded_up = np.argmax(np.where(capacity > space.lower, capacity - wanted, -np.inf))
        capacity = _moved(space, capacity, ((int(most_rounded_up), -1),))
    return capacity


def _likely_gains(
    space: DesignSpace, now: Score, wanted: Floats, reward: float, cost_price: float, random: Generator
) -> dict[tuple[int, int], float]:
    """Of a train more or less on each corridor that allows it, the most promising first."""
    capacity, step = now.capacity, space.step
    held_back = np.where(capacity > 0, _HELD_BACK * now.price * capacity, wanted).clip(0, step)
    on_last_train = (now.flow - capacity + step).clip(0, step)
    at_stake = _REWARD_AT_STAKE * reward * random.lognormal(0, 0.25, len(capacity))
    train = cost_price * space.unit_cost * step
    opening = cost_price * space.fixed_cost * (space.lower == 0)
    may_grow = (capacity < space.upper) & space.open_stations(capacity)[space.ends].any(axis=1)
    per_link = {
        1: (at_stake * held_back - train - opening * (capacity == 0), may_grow | (wanted > capacity)),
        -1: (
            train + opening * (capacity < space.least_open + step / 2) - at_stake * on_last_train,
            capacity > space.lower,
        ),
    }
    place = np.arange(len(capacity))
    gains = {
        (int(link), trains): float(gain[link] + gain[space.twin[link]] * (space.twin[link] != link))
        for trains, (gain, is_allowed) in per_link.items()
        for link in np.flatnonzero(is_allowed & (space.twin >= place))
    }
    return dict(sorted(gains.items(), key=lambda item: -item[1]))


def _moves(space: DesignSpace, capacity: Floats, gains: dict[tuple[int, int], float]) -> Iterator[Move]:
    """The promising changes all at once, then ever fewer of them; then each alone and on its stretch;
    then in pairs."""
    batch: list[tuple[int, int]] = []
    spare = space.budget - space.cost(capacity)
    for (link, trains), gain in sorted(gains.items(), key=lambda item: item[0][1]):  # savings first
        cost = trains * space.step * space.unit_cost[list({link, space.twin[link]})].sum()
        if gain > 0 and cost < spare:
            batch.append((link, trains))
            spare -= cost
    batch.sort(key=lambda single: -gains[single])
    while len(batch) > 1:
        yield tuple(batch)
        del batch[(len(batch) + 2) // 3 :]
    for link, trains in gains:
        yield ((link, trains),)
        if len(stretch := _stretch(space, capacity, link)) > 1:
            yield tuple((each, trains) for each in stretch)
    yield from combinations(list(gains)[:_MOST_PAIRED], 2)


def _stretch(space: DesignSpace, capacity: Floats, link: int) -> list[int]:
    """An open corridor and its neighbours of equal capacity, which turn away much the same riders."""
    is_alike = (capacity == capacity[link]) & (capacity > 0) & (space.twin >= np.arange(len(capacity)))
    alike = np.flatnonzero(is_alike)
    one, other = space.ends[link]
    return list(alike[((space.ends[alike] == one) | (space.ends[alike] == other)).any(axis=1)].tolist())
