"""The search's tuned numbers. They depend on a study's size and limits, never on its units."""

from dataclasses import dataclass, field

from solvers.lines.search.moves import Move


def _move_shares() -> dict[Move, float]:
    """Ends and departures settle quickly. The middle of a line is what takes long."""
    often = dict.fromkeys((Move.REGROW, Move.SLIDE, Move.RETIME, Move.CROSS, Move.REORDER, Move.VIA), 2.0)
    return dict.fromkeys(Move, 1.0) | often | {Move.DETOUR: 6.0, Move.RESTORE: 0.3}


def _route_shares() -> dict[Move, float]:
    """Where nobody waits and lines cost nothing, all lines run, and their departures do not matter."""
    never = dict.fromkeys((Move.RETIME, Move.SHIFT, Move.DROP), 0.0)
    seldom = dict.fromkeys((Move.ADD, Move.REPLACE, Move.SPLIT, Move.CORRIDOR, Move.RESTORE), 0.2)
    return _move_shares() | never | seldom | {Move.DETOUR: 20.0, Move.REORDER: 5.0, Move.VIA: 3.0}


@dataclass(frozen=True)
class PlanSearchSettings:
    """A call is that of one line at one station. A run is one chain's cooling."""

    # Temperatures, in the potential earnings per call, which is the size of a small move.
    hot: float = 0.14  # where a run from today's lines begins: whole lines still come and go
    warm: float = 0.036  # where a run from crossed plans begins; from 0.05, a long one forgets its parents
    cool: float = 0.01  # little but the ends still moves, so a run quenches from here
    cold: float = 0.001  # only ties are still taken
    quench: float = 0.1  # of a run
    moves_to_cool: float = 60  # per call, from hot; a shorter run starts colder, or it would not settle

    # The default budget: a few seconds, which bring most cities within about 1% of a long search.
    moves: float = 1000  # times the expected calls to the power 1.5
    most_work: float = 1.2e9  # in `work_of_move`: about 8 s on one core
    most_route_work: float = 6e8  # where nobody waits, which leaves only the routes to find
    least_moves_per_call: float = 2  # whatever the work, or a large plan is hardly built
    effort: float = 1.0  # scales the budget

    # In a first run that is short for its plan, every other stage is rough: it takes moves on the screen's
    # guess. With rough stages alone, or with larger moves in them, the guess's errors undo the plan.
    rough_below: float = 60  # moves per call
    rough_until: float = 0.9  # of the run
    rough_moves: tuple[Move, ...] = (*list(Move)[: Move.REORDER], Move.VIA, Move.ADD, Move.RETIME)

    # How moves are divided. With fixed costs, a budget or a fleet, runs end far apart, so short ones do best.
    shortest_run: float = 2  # moves per call and lines squared: many lines gain more from two long runs
    shortest_rugged_run: float = 20  # moves per call
    longest_run: float = 4  # times the shortest; the rest of a large budget goes to more crossings
    first_runs: float = 3  # a run from today's lines is so many times as long as one from crossed plans
    crossings: int = 8  # per plan of the population, at least; by then the plans of a small one are alike
    population: float = 2.6  # times the root of the most plans that the shortest runs would allow
    least_population: int = 6  # fewer plans soon become alike, and two long runs do better
    alike: float = 0.9  # the share of stations in common from which two plans compete for one place

    # A chain pays only a part of its costs at first, since a first line seldom pays for itself.
    first_paid: float = 0.4
    paid_by: float = 0.4  # of a run, if its plan is worth having
    surely_paid_by: float = 0.75
    worth_having: float = 5  # temperatures above today's score: a plan that is not about to melt away

    # A chain may pass a limit on the whole plan, for a fine that keeps it near that limit.
    first_fine: float = 0.3  # in the potential earnings per stop, for a link's cost, a vehicle or a market
    within_limits: float = 0.3  # the share of moves that should end within a limit
    fine_step: float = 1.3

    finalists: int = 4  # verified where there is crowding, which the chains only estimate
    adaptation: float = 0.5  # the power of its success that scales a move's share; at 1, large ones vanish
    move_shares: dict[Move, float] = field(default_factory=_move_shares)
    route_shares: dict[Move, float] = field(default_factory=_route_shares)
