"""How often each link and each line is built across the designs, and what they all build."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.api.result import Result
from netdesign.comparing.figures import is_built, tracks
from netdesign.comparing.runs import Runs
from netdesign.inputs.lines import JOIN
from netdesign.model.lines.outcome import LineOutcome
from netdesign.model.lines.today import places_today
from netdesign.model.outcome import finite
from netdesign.results.tables import station_ids
from netdesign.wording import counted
from solvers.arrays import Floats


def link_frequency(runs: Runs) -> pd.DataFrame:
    network, added = _added(runs)
    built = np.count_nonzero(added, axis=0)
    mean = added.sum(axis=0) / np.maximum(built, 1)
    return pd.DataFrame(
        {
            "from": station_ids(network, network.links.tail),
            "to": station_ids(network, network.links.head),
            "id": network.links.id,
            "existing_capacity": finite(places_today(network)),
            "times_built": built,
            "share_built": built / max(len(added), 1),
            "mean_added_capacity": finite(mean),
        }
    )


def track_frequency(runs: Runs) -> pd.DataFrame:
    """A row for both directions of a link, built if either is. The most often built come first."""
    network, added = _added(runs)
    links, name = network.links, network.stations.name
    added_per_track = pd.DataFrame(added.T).groupby(tracks(links)).max()
    first, built = added_per_track.index.to_numpy(), (added_per_track > 0).sum(axis=1).to_numpy()
    table = pd.DataFrame(
        {
            "name": name[links.tail[first]] + " \N{EN DASH} " + name[links.head[first]],
            "tail": links.tail[first],
            "head": links.head[first],
            "exists": np.bincount(tracks(links), links.exists)[first] > 0,
            "times_built": built,
            "places": added_per_track.sum(axis=1).to_numpy() / np.maximum(built, 1),
        }
    )
    return table.sort_values(["times_built", "places"], ascending=False, kind="stable")


def _added(runs: Runs) -> tuple[Network, Floats]:
    """Designs by links: the places that are added where a link is built."""
    network = runs.trials[0].network
    rows = [np.where(is_built(each), each.outcome.added_capacity, 0.0) for each in runs.scenario_designs]
    return network, np.reshape(rows, (len(rows), len(network.links)))


def line_frequency(runs: Runs) -> pd.DataFrame:
    """A row for each new, extended or rerouted line, told by its stations. The most often built first."""
    stations, departures = runs.network.stations, dict[tuple[int, ...], list[float]]()
    for result in runs.scenario_designs:
        for calls, count in _built_lines(result).items():
            departures.setdefault(calls, []).append(count)
    rows = [
        (
            JOIN.join(stations.id[list(calls)]),
            f" {JOIN} ".join(stations.name[list(calls)]),
            len(counts),
            len(counts) / len(runs.scenario_designs),
            np.mean(counts),
        )
        for calls, counts in departures.items()
    ]
    table = pd.DataFrame(rows, columns=["stations", "names", "times_built", "share_built", "mean_departures"])
    return table.sort_values(["times_built", "mean_departures"], ascending=False, ignore_index=True)


def _built_lines(result: Result) -> dict[tuple[int, ...], float]:
    outcome, built = result.outcome, {}
    if isinstance(outcome, LineOutcome) and result.lines is not None:
        for line, status in zip(outcome.plan, result.lines["status"], strict=True):
            calls = tuple(outcome.problem.space.stations(line))
            if status not in ("existing", "retimed"):
                built[calls if line.one_way else min(calls, calls[::-1])] = line.departures
    return built


@dataclass(frozen=True)
class CommonPart:
    """What every design builds, by name."""

    lines: list[str]
    links: list[str]
    is_connected: bool  # each link joins today's network or, where there is none, they all join up


def common_part(runs: Runs) -> CommonPart:
    count, table, lines = len(runs.scenario_designs), track_frequency(runs), line_frequency(runs)
    common, existing = table[table["times_built"] == max(count, 1)], table[table["exists"]]
    graph = nx.from_pandas_edgelist(pd.concat([common, existing]), "tail", "head")
    pieces, today = list(nx.connected_components(graph)), set(existing["tail"])
    is_connected = all(piece & today for piece in pieces) if today else len(pieces) == 1
    return CommonPart(
        lines["names"][lines["times_built"] == count].tolist(), common["name"].tolist(), is_connected
    )


def named(names: list[str], shown: int) -> str:
    return "; ".join(names[:shown]) + (f"; and {len(names) - shown:,} more" if len(names) > shown else "")


def common_words(runs: Runs, shown: int) -> dict[str, str]:
    """On the links, and on the lines, of which any design builds some."""
    common, tracks_built, said = common_part(runs), track_frequency(runs), {}
    design = "design"
    if runs.sweeps_alone and not all(each.outcome.added_capacity.any() for each in runs.designs.values()):
        design += " that changes anything"
    if len(line_frequency(runs)):
        said["lines"] = f"No line has the same stations in every {design}."
        if common.lines:
            said["lines"] = (
                f"Every {design} runs {counted(len(common.lines), 'line')}: {named(common.lines, shown)}."
            )
    if common.links:
        said["links"] = (
            f"Every {design} builds {counted(len(common.links), 'link')}: {named(common.links, shown)}."
        )
        if not common.is_connected:
            today = "today's network" if tracks_built["exists"].any() else "up"
            said["links"] += f" That is no scheme by itself: not all of it joins {today}."
    elif tracks_built["times_built"].any():
        said["links"] = f"No link is built in every {design}."
    return said
