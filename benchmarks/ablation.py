"""What each move, stage and setting of the default search is worth.

python -m benchmarks.ablation [--seconds S] [--write] [KIND ...]

Changing one thing at a time would need thousands of runs. So each run, on a seed of its own, makes a random
few of the changes, and a regression tells their effects apart. Public networks are used where they are there.
"""

import argparse
import time
from collections.abc import Callable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

import netdesign
from benchmarks.common import NETWORKS, markdown, write_table
from solvers.control import Control, Options
from solvers.transit.problem import DesignProblem
from solvers.transit.search.iterated import SETTINGS, search
from solvers.transit.search.settings import SearchSettings

Change = Callable[[SearchSettings], dict[str, Any]]  # gives the settings that it replaces

CHANGES_PER_RUN = 4  # on average; with many more, a move would be judged in a search too unlike ours
LEAST_SHORTFALL = {"free": 1e-4, "limited": 1e-4, "lumpy": 1e-3}  # of the gain: smaller ones count alike

TRACK = {"two_way": True, "capital_cost_per_km": 1e7, "periods_per_year": 3000}
STUDIES: dict[str, list[tuple[str, dict[str, Any]]]] = {
    "free": [
        ("seville", {}),
        ("city-25-seed-2", {"cost_factor": 2.5}),
        ("city-40-seed-1", {"cost_factor": 2}),
    ],
    "limited": [
        ("city-30-seed-4", {"cost_factor": 1.5, "two_way": True}),
        ("city-20-seed-5", {"objective": "riders", "budget": 1200}),
    ],
    "lumpy": [
        ("seville-extension", {}),
        ("city-30-seed-6", TRACK | {"cost_factor": 1.5}),
        ("city-20-seed-7", {"two_way": True, "vehicle_capacity": 600, "cost_factor": 1.5}),
        ("city-25-seed-8", TRACK | {"vehicle_capacity": 200, "budget": 2500}),
    ],
}
PUBLIC = {
    "free": ["nine-node", "seville", "sioux-falls", "mumford0"],
    "limited": [
        "nine-node-two-way",
        "nine-node-bounds",
        "seville-two-way",
        "seville-budget",
        "seville-bounds",
    ],
    "lumpy": [],
}


def parts(*names: str, **values: Any) -> Change:
    """Give these values to some fields of the settings of these names."""
    return lambda settings: {name: getattr(settings, name)._replace(**values) for name in names}


def setting(**values: Any) -> Change:
    return lambda _: values


def halved(name: str) -> Change:
    return parts(name, steps=getattr(SETTINGS, name).steps / 2)


def without(kick: str, name: str) -> Change:
    def change(settings: SearchSettings) -> dict[str, Any]:
        kicks = getattr(settings, name).kicks
        return parts(name, kicks=tuple(each for each in kicks if each != kick) or kicks)(settings)

    return change


def anywhere(mix: str, runs: str) -> dict[str, Change]:
    """`runs` begins the names of the schedules."""
    usual = getattr(SETTINGS, mix)
    return {
        "no fresh runs": parts(mix, fresh=0.0),
        "an elite of one": parts(mix, elite=1),
        **({"no crossing": parts(mix, crossed=0.0)} if usual.crossed else {}),
        **{f"no kick `{kick}`": without(kick, mix) for kick in usual.kicks},
        "kicks wake no idle links": setting(wake_share=0.0),
        "unused links keep their prices": parts(f"{runs}_stepping", sinking=0.0),
        "no boost": parts(f"{runs}_stepping", speed_up=1.0),
        "kicked runs half as long": halved(f"{runs}_kicked"),
    }


CHANGES: dict[str, dict[str, Change]] = {
    "free": anywhere("free_mix", "free")
    | {
        "no fresh runs": lambda now: parts("free_mix", fresh=0.0)(now) | {"most_fresh": 0.0},
        "no repricing": setting(repricings=0),
        "no cuts tried": setting(cuts_tried=0),
        "kicked designs are not improved": setting(promising_shortfall=-1.0),
        "no stations tried": setting(station_share=0.0),
    },
    "limited": anywhere("limited_mix", "limited")
    | {"no BLOCC steps": setting(blocc_steps=0), "a short last run": setting(final_steps=0)},
    "lumpy": anywhere("lumpy_mix", "limited")
    | {
        "no walks": setting(blurred_share=1.0),
        "no blurred runs": setting(blurred_share=0.0),
        "no start from the relaxation": setting(bound_work=(0.0, 0.0, 0.0)),
        "few trials of trains": setting(train_trials=0),
    },
}


def problems(kind: str) -> dict[str, DesignProblem]:
    """Each is designed once, which also loads its kernels."""
    public = [(str(NETWORKS / name), {}) for name in PUBLIC[kind] if NETWORKS.is_dir()]
    return {
        source: netdesign.design(netdesign.load(source, **settings), time_limit=0.01).program.problem
        for source, settings in STUDIES[kind] + public
    }


def runs(kind: str, seconds: float) -> pd.DataFrame:
    """A row per run: its study, gain and CPU seconds, and a 1 for each change that it made."""
    rows: list[dict[str, Any]] = []
    random, changes = np.random.default_rng(0), CHANGES[kind]
    for seed, (study, problem) in enumerate(cycle(problems(kind).items())):
        if sum(row["seconds"] for row in rows) > seconds:
            break
        made = {name: random.random() < CHANGES_PER_RUN / len(changes) for name in changes}
        settings = SETTINGS
        for name in filter(made.get, changes):
            settings = settings._replace(**changes[name](settings))
        began = time.process_time()
        found = search(problem, Control(), Options(seed), settings)
        gain = found.objective - problem.objective(problem.space.existing, problem.no_build.riders)
        rows.append({"study": study, "gain": gain, "seconds": time.process_time() - began} | made)
    return pd.DataFrame(rows)


def effects(kind: str, table: pd.DataFrame) -> pd.DataFrame:
    """The factor by which each change multiplies the shortfall and the time, with its 95% interval."""
    names = list(CHANGES[kind])
    shortfall = 1 - table.gain / table.groupby("study").gain.transform("max")
    design = np.c_[table[names], pd.get_dummies(table.study)].astype(float)
    columns = {"Studies": f"{kind}, {len(table)} runs", "Change": names}
    for title, figure in {"Shortfall": shortfall + LEAST_SHORTFALL[kind], "CPU time": table.seconds}.items():
        fitted = np.linalg.lstsq(design, np.log(figure))[0]
        variance = np.var(np.log(figure) - design @ fitted, ddof=design.shape[1])
        margin = 2 * np.sqrt(variance * np.diag(np.linalg.pinv(design.T @ design)))
        factors = np.exp([fitted, fitted - margin, fitted + margin]).T[: len(names)]
        columns[title] = [f"{factor:.2f} ({low:.2f} to {high:.2f})" for factor, low, high in factors]
    return pd.DataFrame(columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"of {', '.join(CHANGES)}; by default all")
    parser.add_argument("--seconds", type=float, default=300, help="of CPU time for each kind")
    parser.add_argument("--write", action="store_true", help="replace the tables in docs/benchmarks.md")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(CHANGES):
        parser.error(f"there is no kind {', '.join(unknown)}")
    for kind in options.kinds or CHANGES:
        table = markdown(effects(kind, runs(kind, options.seconds)))
        print(table, end="\n\n", flush=True)
        if options.write and kind != "lumpy":  # the page has no table of those
            write_table(f"ablation-{kind}", table)


if __name__ == "__main__":
    main()
