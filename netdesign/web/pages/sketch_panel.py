"""What stands beside the map: the sketch's figures against its base, and the fields of what is selected."""

from typing import Any

import numpy as np

from netdesign.api.network import Network
from netdesign.results.headlines import period_name
from netdesign.results.indicators import INDICATORS, OF_LINES
from netdesign.results.reporting import objective_name
from netdesign.web.editing.cells import station_labels
from netdesign.web.editing.gestures import Subject
from netdesign.web.editing.sketch import Sketch
from netdesign.web.editing.track import counted_stations
from netdesign.web.editing.typed import shown_number
from netdesign.wording import rounded
from networks.tidy.calls import split_calls

_SAME = 1e-6  # relative: two solves of the passengers' problem agree no more closely
_USUAL_PLACES = 1000  # offered for committing a link, where vehicles have no size


def panel_of(sketch: Sketch, subject: Subject) -> dict[str, Any]:
    """What is selected stands under its kind, if it is still there."""
    network = sketch.own.result.network
    lines = _lines(sketch) if network.lines is not None else None
    panel = {
        "sketch": sketch,
        "figures": _figures(sketch),
        "lines": lines,
        "period": period_name(network.settings),
    }
    if subject.kind == "station" and subject.key in network.stations.id:
        panel["station"] = _station(network, subject.key)
    if subject.kind == "link" and subject.key.isdecimal() and int(subject.key) < len(network.links):
        panel["link"] = _link(sketch, int(subject.key))
    if subject.kind == "line" and lines and subject.key in lines:
        panel["line"] = lines[subject.key]
    return panel


def link_marks(network: Network) -> dict[str, list[int]]:
    links = network.links
    is_committed = links.min_capacity > links.existing_capacity
    return {
        "forbidden": np.flatnonzero(~links.is_allowed).tolist(),
        "committed": np.flatnonzero(is_committed).tolist(),
    }


def _figures(sketch: Sketch) -> dict[str, tuple[str, str]]:
    """By label: the sketch's figure, and its change from the base."""
    result, cases = sketch.own.result, (sketch.own.result.outcome, sketch.base)
    names = ["riders", "revenue", "cost", "profit"] if result.sense > 0 else ["mean_minutes", "cost"]
    names += ["vehicles"] * (result.network.lines is not None) + ["capital_cost"]
    every = INDICATORS | OF_LINES
    # Capacity that exists is free, whereas today's lines pay their way.
    cost = "Added cost" if result.lines is None and result.no_build.capacity.any() else "Cost"
    labels = {"cost": cost + ", with works" * any(case.capital_cost for case in cases)}
    rows = {
        labels.get(name, every[name].label): [every[name].figure(case, case) for case in cases]
        for name in names
    }
    if (aim := objective_name(result)) in ("welfare", "profit plus benefit"):
        rows[aim.capitalize()] = [case.score for case in cases]

    def short(value: float, signed: bool = False) -> str:
        return rounded(value, signed=signed).replace("million", "M").replace("billion", "bn")

    return {
        label: (short(own), short(0.0 if abs(own - base) <= _SAME * abs(own) else own - base, signed=True))
        for label, (own, base) in rows.items()
        if own or base or label in ("Riders", cost)
    }


def _lines(sketch: Sketch) -> dict[str, dict[str, Any]]:
    """Those that cannot run too, so that they can be mended or deleted."""
    result = sketch.own.result
    assert result.lines is not None
    running, labels = result.lines.set_index("id").to_dict("index"), station_labels(result.network.tables)
    return {
        line["id"]: {"name": line["id"], "colour": "#8b95a1"}
        | running.get(line["id"], {})
        | {
            "id": line["id"],
            "calls": [labels.get(call, call) for call in split_calls(line["stations"])],
            "headway": shown_number(result.network.settings.period_minutes / line["departures"], digits=3),
            "left_out": sketch.own.left_out.get(line["id"]),
        }
        for line in sketch.own.table.to_dict("records")
    }


def _station(network: Network, id_: str) -> dict[str, Any]:
    stations, links = network.stations, network.links
    place = int(np.flatnonzero(stations.id == id_)[0])
    counted = counted_stations(network)
    labels, like = station_labels(network.tables), network.tables.stations.iloc[place].get("similar_to")
    leaving = np.flatnonzero(links.tail == place)
    return {
        "id": id_,
        "name": stations.name[place],
        "links": {int(link): stations.name[links.head[link]] for link in leaving},
        "like": like if isinstance(like, str) else "",
        "others": None if place in counted else {each: labels[each] for each in stations.id[counted]},
    }


def _link(sketch: Sketch, link: int) -> dict[str, Any]:
    network, outcome = sketch.own.result.network, sketch.own.result.outcome
    links, settings, back = network.links, network.settings, int(network.links.back[link])
    usual = (
        settings.min_departures * settings.vehicle_capacity if settings.vehicle_capacity else _USUAL_PLACES
    )
    ways = [link] if back < 0 or links.twin[link] == back else [link, back]
    return {
        "key": link,
        "ends": network.names_along(np.array([link])),
        "time": links.time[link],
        "length": links.length[link],
        "exists": links.existing_capacity[link] > 0,
        "is_forbidden": not links.is_allowed[link],
        "committed": links.min_capacity[link],
        "project": ""
        if network.projects is None
        else np.append(network.projects.id, "")[network.projects.of_link[link]],
        "offered": shown_number(min(outcome.capacity[link] or usual, links.max_capacity[link] or np.inf)),
        "ways": [
            {
                "key": way,
                "to": "each way"
                if links.twin[way] != way
                else f"to {network.stations.name[links.head[way]]}",
                "places": shown_number(outcome.capacity[way]),
                "flow": max(outcome.flow[way], outcome.flow[links.twin[way]]),
            }
            for way in ways
        ],
    }
