"""Which setting to use, and why, in one sentence."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, stdev

from netdesign.api.result import Result
from netdesign.comparing import regret, steps
from netdesign.comparing.figures import ALLOWANCES, DECISIONS
from netdesign.comparing.frequency import common_part, common_words, named
from netdesign.comparing.runs import Runs
from netdesign.comparing.trials import NEGLIGIBLE, ROUNDING, Case, gain, value_text
from netdesign.wording import amount, counted, percent
from solvers.registry import DEFAULT_SOLVER

# Of a design's gain over building nothing: the least standard deviation over seeds that a single start is
# taken to have. The search's is mostly below 0.05%, but can reach 1% where a budget meets fixed costs.
USUAL_SPREAD = 0.002
SURE = 2 * math.sqrt(2)  # standard errors of one mean that make two of a difference: 95% sure
NEARLY_ALL = 0.99  # of an allowance: what is left buys nothing
MOST_NAMED = 3  # settings, links or lines in one sentence


@dataclass(frozen=True)
class Advice:
    sentence: str
    cases: tuple[Case, ...] = ()  # those that follow it


@dataclass(frozen=True)
class _Choice:
    """A decision and a method, with its results under each assumption."""

    setting: Case
    cases: tuple[Case, ...]
    results: tuple[Result, ...]
    score: float  # the mean, with each assumption counting alike
    bound: float  # no design scores higher
    negligible: float  # a difference that is not worth having, however sure it is
    noise: float  # a difference that the seeds alone may make

    def clearly_beats(self, other: "_Choice") -> bool:
        """By more than luck, or by more than any luck could have given the other."""
        return self.score - self.negligible > min(other.score + self.noise, other.bound)


def recommend(runs: Runs) -> Advice:
    advice = _judge(runs)
    if runs.interrupted or any(attempt.status == "failed" for attempt in runs.attempts):
        sentence = advice.sentence[0].lower() + advice.sentence[1:]
        return Advice(f"Judging only by the runs that finished, {sentence}", advice.cases)
    return advice


def _judge(runs: Runs) -> Advice:
    if runs.options:
        option, sentence = regret.verdict(runs)
        return Advice(
            sentence, tuple(case for case, found in runs.cases.items() if found and option == case.method)
        )
    assumptions = [key for key in runs.varied if key not in DECISIONS]
    choices = _choices(runs, assumptions)
    if not choices:
        return Advice("No setting has a verified design in every scenario, so none can be recommended.")
    if len(choices) == 1:
        return _single(runs, choices[0], assumptions)
    top = max(choices, key=lambda choice: choice.score)
    near = sorted(
        (choice for choice in choices if not top.clearly_beats(choice) or choice is top),
        key=lambda choice: (_preference(runs, choice), -choice.score),
    )
    best = near[0]
    averaged = runs.over_stages + f" on average over {' and '.join(assumptions)}" * bool(assumptions)
    equal = [choice for choice in near if _preference(runs, choice) == _preference(runs, best)]
    if len(equal) > 1:
        names = " or ".join(_name(runs, choice) for choice in equal[:MOST_NAMED])
        names += f" or any of {len(equal) - MOST_NAMED:,} others" if len(equal) > MOST_NAMED else ""
        span = runs.goal.span([choice.score for choice in equal]) + averaged
        sentence = f"Use {names}: their {span}, which is too close to choose between them."
    else:
        next_best = max((choice for choice in choices if choice is not best), key=lambda choice: choice.score)
        reason = _reason(runs, best, next_best)
        sentence = f"Use {_name(runs, best)}: its {runs.goal.at(best.score)}{averaged}, {reason}."
    sentence += "".join(_unused([result for choice in equal for result in choice.results], _allowed(best)))
    if len(equal) == len(best.cases) == 1:
        sentence = f"{sentence} {steps.last_step(runs, best.cases[0])}".strip()
    return Advice(sentence, tuple(case for choice in equal for case in choice.cases))


def _choices(runs: Runs, assumptions: list[str]) -> list[_Choice]:
    """Only those with a result under each assumption that has any, so that their averages compare."""
    solved = {case.without(DECISIONS).settings for case, results in runs.cases.items() if results}
    groups: dict[Case, list[Case]] = {}
    for case in runs.cases:
        if case.without(DECISIONS).settings in solved:
            groups.setdefault(case.without(assumptions), []).append(case)
    results = {setting: [runs.cases[case] for case in cases] for setting, cases in groups.items()}
    seen = {method.method: _seen_spread(runs, method.method) for method in runs.methods}
    return [
        _choice(setting, groups[setting], starts, seen[setting.method])
        for setting, starts in results.items()
        if all(starts)
    ]


def _seen_spread(runs: Runs, method: str) -> float:
    """How far the method's runs fell short of each other's designs, as a root mean square."""
    return math.sqrt(fmean(trial.shortfall**2 for trial in runs.trials if trial.case.method == method))


def _choice(setting: Case, cases: list[Case], starts: list[list[Result]], seen_spread: float) -> _Choice:
    """`starts` has the results of each case."""
    results = tuple(result for each in starts for result in each)
    score = fmean(fmean(result.discounted_score for result in each) for each in starts)
    bound = fmean(min(result.run.upper_bound for result in each) for each in starts)
    negligible = NEGLIGIBLE * fmean(map(gain, results)) + ROUNDING * abs(score)
    noise = SURE * fmean(_error(each, seen_spread) for each in starts)
    return _Choice(setting, tuple(cases), results, score, bound, negligible, noise)


def _error(starts: list[Result], seen_spread: float) -> float:
    """The standard error of their mean score."""
    if len(starts) == 1:
        return max(USUAL_SPREAD * gain(starts[0]), seen_spread)
    return stdev(result.discounted_score for result in starts) / math.sqrt(len(starts))


def _preference(runs: Runs, choice: _Choice) -> tuple[tuple[float, ...], bool, int]:
    """Of choices that do as well: the least allowances, the default search, and the study as it stands."""
    changes = runs.changes(choice.setting.without(ALLOWANCES))
    return tuple(_allowed(choice).values()), choice.setting.solver != DEFAULT_SOLVER, changes


def _allowed(choice: _Choice) -> dict[str, float]:
    """The allowances that vary."""
    settings = dict(choice.setting.settings)
    return {key: settings[key] for key in ALLOWANCES if key in settings}


def _name(runs: Runs, choice: _Choice) -> str:
    setting = choice.setting
    method = ("the " if setting.solver == DEFAULT_SOLVER else "") + setting.method
    if not setting.settings:
        return method
    return setting.scenario + (f" with {method}" if len(runs.methods) > 1 else "")


def _reason(runs: Runs, best: _Choice, next_best: _Choice) -> str:
    name, lead, goal = _name(runs, next_best), best.score - next_best.score, runs.goal
    allowed, other = _allowed(best), goal.figure(next_best.score)
    if not best.clearly_beats(next_best):
        larger = [ALLOWANCES[key].more for key, value in _allowed(next_best).items() if value > allowed[key]]
        verdict = f"{larger[0]} adds nothing clear" if larger else "no other setting does clearly better"
        return f"and {verdict} ({name} reaches {other})"
    base = goal.sense * next_best.score
    margin = percent(lead / base) if lead < 3 * base else amount(lead)
    reason = (
        f"which is {margin} {'more' if goal.sense > 0 else 'less'} than with the next best, {name} ({other})"
    )
    for key, value in allowed.items():
        is_largest = value == max(dict(case.settings)[key] for case in runs.cases)
        if is_largest and all(_uses_all(result, key, value) for result in best.results):
            return f"{reason}; it uses all of that, so {ALLOWANCES[key].more} may do better still"
    return reason


def _uses_all(result: Result, key: str, allowed: float) -> bool:
    return ALLOWANCES[key].used(result) >= NEARLY_ALL * allowed


def _unused(results: list[Result], allowed: dict[str, float]) -> Iterator[str]:
    for key, value in allowed.items():
        if not any(_uses_all(result, key, value) for result in results):
            yield " " + ALLOWANCES[key].left_over.format(amount(max(map(ALLOWANCES[key].used, results))))


def _commitment(runs: Runs) -> str:
    common = common_part(runs)
    if common.lines:
        return f"Plan on {_in_every_scenario(common.lines, 'line')}"
    if common.links:
        links = _in_every_scenario(common.links, "link")
        return (
            f"Plan on {links}"
            if common.is_connected
            else f"Commit to no link yet, since {links} would not all join up"
        )
    if not common_words(runs, MOST_NAMED):
        return (
            "Add no route, since no scenario does"
            if runs.has_lines
            else "Build nothing, since no scenario does"
        )
    return f"Commit to no {'line' if runs.has_lines else 'link'} yet, since none is built in every scenario"


def _in_every_scenario(names: list[str], thing: str) -> str:
    things = counted(len(names), thing) if len(names) > 1 else thing
    return f"the {things} that every scenario builds ({named(names, MOST_NAMED)})"


def _single(runs: Runs, choice: _Choice, assumptions: list[str]) -> Advice:
    """With nothing to choose between, say what holds across the assumptions, or which start did best."""
    scores = [result.discounted_score for result in choice.results]
    span = runs.goal.span(scores) + runs.over_stages
    if len(choice.cases) > 1:
        are = (
            "is an assumption and not a choice"
            if len(assumptions) == 1
            else "are assumptions and not choices"
        )
        return Advice(
            f"{_commitment(runs)}: {' and '.join(assumptions)} {are}, and across the scenarios {span}."
        )
    if len(runs.cases) == 1 and len(scores) > 1:
        seed = max(choice.results, key=lambda result: result.discounted_score).run.seed
        return Advice(
            f"Use seed {value_text(seed)}: no start does better, and over the starts {span}.", choice.cases
        )
    name = _name(runs, choice)
    figure = runs.goal.at(choice.score) + runs.over_stages
    return Advice(f"Use {name}: it alone gave a design, and its {figure}.", choice.cases)
