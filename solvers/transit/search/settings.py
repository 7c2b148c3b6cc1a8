"""The search's settings. benchmarks/ablation.py measures what each is worth."""

from math import inf
from typing import NamedTuple

# No one figure suits every network, so each run draws its own from such a range, evenly in the logarithm.
Between = tuple[float, float]


class Schedule(NamedTuple):
    """Of one annealing run. Temperatures and strides are in typical link costs, and fall geometrically."""

    steps: float
    temperature: Between  # at first: how much worse than the best a route may be, and still get riders
    last_temperature: float
    stride: Between  # at first: how far a step moves a price
    last_stride: float
    delay: float  # above 1, more of the steps are taken while hot
    gamma: Between = (0.2, 4.0)  # under limits, at first: the penalty on a price where there is room


class Stepping(NamedTuple):
    """A price follows the sign of its gradient more than the size, so that flows of any scale move alike."""

    momentum: float  # carries a price across the ridges where routes swap
    memory: float  # of a gradient's size; short, since sizes change as the temperature falls
    speed_up: float  # of a link's stride while its direction holds, so that a price can go far
    slow_down: float  # where it turns back
    most_boost: float  # of the stride; a step of many temperatures leaps over the ties that it should find
    sinking: float = 0.3  # strides by which the price of an unused link falls


class Mix(NamedTuple):
    """Which runs are made, and from which designs."""

    fresh: float  # share of runs that start anew, to bring in what no kick can reach
    crossed: float  # of the others, the share that cross two designs: a worse one is better in places
    kicks: tuple[str, ...]  # the rest make one of these; see `Kicks`
    elite: int = 6  # designs kept, since the best is often a dead end
    distinct: float = 0.02  # share of all capacity by which they must differ
    greed: float = 2.5  # above 1, better designs are parents more often


class Odds(NamedTuple):
    """Of each kind of move in a walk, where the study allows it."""

    grow: float = 3.0
    close: float = 2.0
    swap: float = 1.0  # close here and grow there
    reroute: float = 3.0
    bypass: float = 1.0
    loop: float = 0.2  # from here on they are low, since no draw of these kinds is passed over
    one_way: float = 0.06
    reprice: float = 0.4
    trains: float = 1.0
    shortcut: float = 0.5
    graft: float = 0.4


class WalkSettings(NamedTuple):
    """Of the walks over sets of open links: see corridors/."""

    work: float = 350  # rows read, per unit of the network's work: some thousands of sets
    link_work: float = 3.5e4  # and per link that it may open, which counts on small networks
    most_moves: float = 5e3  # on a sparse design, many short walks that are crossed beat a few long ones
    train_effort: float = 2.0  # times all three with whole trains, where the walk does the pricing too
    thorough: float = 50  # loadings per open link; a walk with fewer could not cool down from its heat
    odds: Odds = Odds()
    uncapped_swaps: float = 0.15  # of their odds, where no budget ties closing to growing
    capped_reprices: float = 5.0  # times theirs, under a budget: rationing one link may pay for another
    most_train_odds: float = 3.0  # times theirs, in a short walk: trains are what gains soonest
    smooth_share: float = 0.35  # of a fresh walk counts fractions of trains
    # Both lean low: a large network needs more fitting of its trains, so walks tend to end up too small.
    smooth_cost: Between = (0.93, 1.03)  # times the cost of those trains
    dearness: Between = (0.84, 1.06)  # times all costs, in a dear walk
    smooth_kicks: float = 0.3  # of kicked walks start so too
    dear_walks: float = 0.4  # of all walks spend that share at other costs
    many_loops: int = 10  # make a design a mesh
    district_share: float = 0.75  # of a kicked walk keeps to its district; the rest mends what that upset
    fresh_heat: Between = (0.05, 0.5)  # first temperatures, in typical lumps
    kicked_heat: Between = (0.03, 0.4)
    crossed_heat: Between = (0.03, 0.15)
    last_heat: float = 0.02
    relaxed_share: float = 0.4  # of fresh walks start from the relaxation's links, as the first ones do
    most_unaided: int = 500  # links; with more, all do, as no walk is long enough to get far
    open_above: Between = (0.15, 0.9)  # the openness that counts there: no one rounding suits a budget
    priced_share: float = 0.5  # of kicked walks keep their parent's prices, which favour the parent
    district: Between = (120, 800)  # links, so that a large design keeps what is good elsewhere
    # For the rest, see Beliefs.
    lumps: Between = (0.5, 1.0)  # at first in a fresh walk, so that a thin network can grow until it pays
    floor: Between = (0.03, 0.5)  # of the value that the best design adds
    stake: Between = (1.2, 1.8)
    tie: float = 0.02  # when cool
    train_tie: Between = (0.04, 0.12)  # with whole trains: wider, since full routes must tie in few loadings
    tie_power: float = 0.4  # of the temperature, by which it grows: prices settle sooner on wide ties
    elasticity: Between = (0.5, 1.0)
    overdraft: Between = (0.8, 1.5)  # at first
    last_overdraft: float = 4.0


class SearchSettings(NamedTuple):
    # The budget of work. Work is that of one Dial loading: see `Graph.work`.
    chains: int = 4  # fixed, so that a seed gives the same design on any number of threads
    large_work: float = 6e5  # from here on there is one chain, whose threads share out the origins
    tiny_work: float = 1500  # below it, kernels are so short that threads would only queue for Python
    usual_work: float = 6e3  # about 25 stations
    free_runs: int = 160  # at most, without limits; or else one for each pair of places where designs differ
    links_per_place: float = 13  # in such a place
    free_work: float = 5.5e7  # but no more than this over the work, which keeps large networks to seconds
    large_free_work: float = 1.1e8  # likewise on a large network, whose few runs end further apart
    free_patience: int = 30  # runs without a notable gain that end the search, at least
    tiny_patience: int = 100  # where runs cost next to nothing
    unrivalled_patience: float = 0.12  # or this share of those pairs, where the best design has no rivals
    rival: float = 0.003  # of the objective: a distinct design this near the best is its rival
    many_rivals: int = 5
    patience: float = 0.7  # with so many, and under limits: the share of runs that may pass without a gain
    usual_shortfall: float = 0.012  # of the median run; a wider one means that the best is easier to beat
    most_stretch: float = 4.0  # so patience grows with it, up to this factor
    notable: float = 3e-4  # of the objective
    limited_runs: float = 115  # at `usual_work`; a small network gets more, since one link matters more there
    limited_power: float = -0.5  # of the work, by which they fall
    most_limited_runs: int = 160
    limited_effort: float = 2.0  # times the steps, unless there are lumps: short runs seldom gain
    lumpy_work: float = 7.6e8  # rows read by walks, or the like, at `usual_work`: about a second
    lumpy_work_power: float = 0.57  # of the work, by which that grows
    lumpy_patience: Between = (0.2, 0.6)  # of that may pass without a gain: at no gap, and from the usual on
    usual_gap: float = 0.1  # of the gain, up to the bound
    brief_runs: float = 68  # at `usual_work`, in proportion to which a brief search makes its runs
    brief_power: float = -0.36  # of the work, by which they fall
    most_brevity: float = 0.125  # and at most this share of the next two, which a whole search seldom reaches
    most_lumpy_runs: int = 400
    runs_per_link: int = 3  # but with a handful of links to choose from, there are few sets
    large_lumpy_work: float = 2e6  # walks do not share out origins, so chains pay for longer
    large_lumpy_runs: int = 4  # on a large network, which otherwise gets one
    most_effort: float = 1.6  # times the steps of a run without limits: more prices take longer to settle
    usual_effort_work: float = 1e4  # above it, effort grows slowly with the work
    sparse_effort: float = 0.25  # where trees are not kept: a step takes seconds, and more gain about 0.2%
    spare_effort: Between = (1.0, 3.0)  # times the effort, in the time that a limit leaves over
    restart_after: int = 80  # runs without a notable gain, in that time
    # With lumps, the kept designs soon all resemble one, and a new start then gains more than they would.
    stale_after: int = 25  # runs without a notable gain
    last_restart: float = 0.62  # of the allowance; a later one could not catch up
    last_pooling: float = 0.8  # of the allowance; the rest crosses what the starts found
    pooled: int = 3  # designs of each start

    # Which design a run starts from.
    free_mix: Mix = Mix(
        0.06, 0.25, ("toll", "toll", "toll", "rescale", "open_pair", "serve_one_way"), 12, 0.035, 1.5
    )
    limited_mix: Mix = Mix(0.1, 0.35, ("toll", "toll", "rescale", "open_pair", "open_pair", "serve_one_way"))
    lumpy_mix: Mix = Mix(0.2, 0.4, ("open_pair", "open_pair", "serve_one_way"), 8, 0.05)
    lumpy_fresh_links: float = 250  # with more links, fewer runs are fresh: they end too far behind
    fresh_links: float = 22  # over the links: a small network's share of fresh runs, which can get all right
    most_fresh: float = 0.25
    district: Between = (0.02, 0.5)  # the share of all links that a crossing takes from the mate
    toll: Between = (0.6, 1.5)  # first prices, per operator's cost: they steer riders well at once
    wake_share: float = 0.5  # of kicks also open idle links, so that displaced riders have somewhere to go
    idle: float = 0.01  # of the mean capacity
    opening_price: float = 2.0  # utility, at most: links that pay only when rationed open at a price

    # Without limits. A fresh run is hot; one after a kick keeps most of its parent; the last closes on ties.
    free_stepping: Stepping = Stepping(0.85, 0.45, 1.25, 0.78, 15.0)
    free_fresh: Schedule = Schedule(150, (0.15, 1.0), 1e-3, (0.5, 2.0), 5e-4, 1.7)
    # Cooler on a large network: heat drives some prices far up, and there are too few kicks to undo that.
    large_fresh: Schedule = Schedule(150, (0.23, 0.23), 1e-3, (0.5, 0.5), 5e-4, 1.7)
    free_kicked: Schedule = Schedule(80, (0.025, 0.3), 1e-3, (0.04, 0.6), 5e-4, 1.3)
    free_crossed: Schedule = Schedule(70, (0.004, 0.03), 1e-3, (0.004, 0.03), 5e-4, 1.3)
    free_repriced: Schedule = Schedule(25, (0.001, 0.002), 1e-3, (5e-4, 1e-3), 3e-4, 1.0)
    free_final: Schedule = Schedule(80, (6e-4, 2e-3), 1e-4, (1e-4, 4e-4), 1e-5, 1.0)
    promising_shortfall: float = 0.0045  # of the best: a new design this near it is cut and repriced too
    new: float = 0.02  # share of all capacity by which it must differ from its parent for that
    rugged_gain: float = (
        0.02  # of the objective: where those steps add more on average, every run ends in them
    )
    cuts_tried: int = 6
    repricing_share: float = 0.05  # of kicks reprice all links instead: annealing cannot jump to a far price
    station_share: float = 0.05  # and try whole stations and cuts, which no one link's price can do
    stations_tried: int = 4
    repricings: int = 1  # passes over all links after a fresh run, and at the end

    # Under limits, runs are longer and gentler, since multipliers must settle as well as prices.
    limited_stepping: Stepping = Stepping(0.65, 0.72, 1.08, 0.65, inf)
    limited_fresh: Schedule = Schedule(300, (0.15, 1.0), 0.005, (0.1, 1.0), 2e-4, 1.5)
    limited_kicked: Schedule = Schedule(150, (0.03, 0.5), 0.005, (0.03, 0.6), 2e-4, 1.5)
    limited_crossed: Schedule = Schedule(120, (0.01, 0.06), 0.005, (0.01, 0.06), 2e-4, 1.5)
    limited_final: Schedule = Schedule(100, (0.01, 0.05), 5e-4, (0.003, 0.017), 1e-5, 1.5, (2.0, 2.0))
    polish_work: float = 1e5  # over the work gives the polish: small networks can afford more, and need it
    most_polish: int = 30
    final_steps: int = 60  # more for each unit of polish, in the last run
    blocc_steps: int = 5  # likewise: capacities can move along ridges that steps in prices fall off
    train_trials: int = 6  # likewise, of adding and removing trains
    unmeshed_trials: float = 0.1  # of those, where walks have fitted the trains and no routes tie
    thin: float = 0.02  # of the largest flow: a link with less is built only if it can pay

    # Fixed costs and whole trains. A blur is a share of the typical flow: see `weigh`.
    last_blur: Between = (1e-3, 0.02)  # the flow at which links break even, kept within these
    first_blur: Between = (5.0, 150.0)  # times the last: wide, so that links may grow before they must pay
    blurred_temperature: float = 0.02  # where the blurred run ends, as it only chooses links
    spread: float = 0.25  # of a fixed cost stays on its riders, or branches that do not pay would stay open
    empty_train: float = 0.4  # of a new link's last train runs empty, which is in effect a fixed cost
    opens_at: Between = (1.5, 5.0)  # times its break-even flow, as some of its riders have other routes
    opens_anyway: Between = (4e-3, 3e-2)  # of the largest flow: a trunk pays through its branches
    limited_opened: Schedule = Schedule(150, (0.03, 0.1), 0.005, (0.03, 0.2), 2e-4, 1.5)  # on those links
    blurred_share: float = 0.15  # of runs, the others being walks: blurring sees prices better, and scales
    small_lumps: float = 0.12  # of the best design's spending
    most_blurred_share: float = 0.75  # of runs where lumps are less than that, and of fresh ones on a mesh
    walks: WalkSettings = WalkSettings()
    sets_tried: int = 2  # of a walk's best without whole trains, since it only guesses their prices
    donor_share: float = 0.5  # of walks from a lesser design start from the best, and graft its parts
    dives: int = 8  # turns in which a blurred run rounds its links to whole trains
    diving: Schedule = Schedule(25, (0.02, 0.05), 0.01, (0.03, 0.06), 5e-3, 1.0, (0.5, 1.5))  # after each
    unwalked_trials: int = 12  # of adding and removing trains then, where no walk follows
    bound_work: tuple[float, float, float] = (1.5e4, 4e8, 4e9)  # the relaxation's: per work, least and most
    bound_share: float = 0.3  # of a time limit, at most
    close_enough: float = 1e-3  # of the gain: this near the bound, only the polish is left
