"""Networks as networkx graphs, and back."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.records import Links, Stations
from netdesign.inputs.settings import LINE_COSTS
from networks.errors import InputError
from networks.tables import KINDS


def network_to_graph(network: NetworkData) -> nx.MultiDiGraph:
    """Edges carry figures with the rules and cost_factor applied; the markets and settings are as given."""
    stations, links = network.stations, network.links
    settings = {key: value for key, value in network.tables.settings.items() if key != "cost_factor"}
    settings |= {key: settings[key] * network.settings.cost_factor for key in LINE_COSTS if key in settings}
    graph = nx.MultiDiGraph(name=network.name, settings=settings, markets=network.tables.markets.copy())
    graph.graph |= {kind: frame.copy() for kind, frame in network.tables.frames.items() if kind not in KINDS}
    nodes = network.tables.stations.assign(name=stations.name, **_costs(network, stations, 1))
    graph.add_nodes_from((row.pop("id"), row) for row in _records(nodes))
    edges = links.to_frame().assign(
        **_costs(network, links, 1 + network.settings.two_way), geometry=links.geometry
    )
    flags = {name: getattr(links, name) for name in ("is_road", "is_walk", "is_idle")}
    edges = edges.assign(**{name: flag * 1.0 for name, flag in flags.items() if flag.any()})
    if network.projects is not None:
        edges["project"] = np.append(network.projects.id, "")[network.projects.of_link]
    graph.add_edges_from((row.pop("from"), row.pop("to"), row) for row in _records(edges))
    return graph


def _costs(network: NetworkData, own: Stations | Links, directions: int) -> dict[str, Any]:
    """Capital apart from the rest of the fixed cost. Under two_way, each direction gives the pair's."""
    if not (own.capital_cost > 0).any():
        return {"fixed_cost": directions * own.fixed_cost}
    rest = own.fixed_cost - np.nan_to_num(own.capital_cost) * network.settings.repayment
    return {"fixed_cost": directions * rest.clip(0), "capital_cost": directions * own.capital_cost}


def graph_to_frames(
    graph: nx.Graph, markets: pd.DataFrame | None
) -> tuple[tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame], dict[str, Any]]:
    """Stations, links and markets, and the graph's own settings."""
    markets = graph.graph.get("markets") if markets is None else markets
    if markets is None:
        raise InputError("The graph has no markets. Pass a DataFrame with origin, destination and demand.")
    stations = pd.DataFrame([_plain(data) | {"id": node} for node, data in graph.nodes(data=True)])
    edges = [_plain(data) | {"from": start, "to": end} for start, end, data in graph.edges(data=True)]
    settings = {"name": graph.name, "crs": graph.graph.get("crs")}
    if not graph.is_directed():
        settings["two_way"] = True
        edges += [edge | {"from": edge["to"], "to": edge["from"]} for edge in edges]
    links = pd.DataFrame(edges, columns=None if edges else ["from", "to"])
    return (stations, links, markets), settings | graph.graph.get("settings", {})


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    rows = frame.to_dict("records")
    return [
        {str(key): value for key, value in row.items() if pd.notna(value) and value != ""} for row in rows
    ]


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    """Attributes as cells: networkx's customary `pos` as x and y, and shapes as WKT."""
    cells = {key: getattr(value, "wkt", value) for key, value in attributes.items()}
    return dict(zip("xy", cells.pop("pos", ()), strict=False)) | cells
