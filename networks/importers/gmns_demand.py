"""The demand of a GMNS network. The specification has none, so custom decides what its ids are."""

import re
from pathlib import Path

import pandas as pd

from networks.errors import refusal
from networks.formats.delimited import read_text
from networks.formats.sources import TEXT
from networks.importers.account import Ledger
from networks.importers.demand import Demand
from networks.importers.files import whole_ids
from networks.log import Log
from networks.stored.exported import MARKET_FIGURES
from networks.tidy.columns import SCHEMAS
from networks.tidy.matrix import PAIR

_NEARLY_ALL = 0.9  # some centroids lie outside their own zone


def zone_markets(demand: Demand, nodes: pd.DataFrame, is_ours: bool, ledger: Ledger) -> pd.DataFrame:
    """A zone's trips use its centroid, or else its node of the same id, or else its first."""
    zoned = nodes.dropna(subset=["zone_id", "node_id"])
    rows = demand.rows(zoned["zone_id"] if len(zoned) else nodes["node_id"], ledger.log)
    if is_ours:
        results = {f"markets.{name}" for name in MARKET_FIGURES.values()}
        ledger.log.notes[:] = [note for note in ledger.log.notes if note.about not in results]
    else:
        rows = whole_ids(rows, *PAIR)
    used = set(rows["origin"]) | set(rows["destination"])
    if _are_nodes(used, nodes, zoned, Path(demand.file), ledger.log):
        markets = ledger.demand(rows, nodes["node_id"], is_ours)
    else:
        if not is_ours:
            ledger.log.about(demand.name).note("its ids are zones, each at a node with that zone_id.")
        is_centroid = zoned["node_type"].str.lower() == "centroid"
        preference = 2 * is_centroid + (zoned["zone_id"] == zoned["node_id"])
        zoned = zoned.loc[preference.sort_values(ascending=False, kind="stable").index]
        node_of = zoned.drop_duplicates("zone_id").set_index("zone_id")["node_id"]
        markets = ledger.demand(rows, node_of.index.to_series(), is_ours)
        markets = markets.assign(**{end: markets[end].map(node_of) for end in PAIR})
        if shared := used & set(zoned["zone_id"][zoned["zone_id"].duplicated()]):
            text = f"ASSUMED: the trips of {len(shared):,} zones with several nodes use one node each."
            ledger.log.assume(text, about="markets")
    return markets[[name for name in markets if name in PAIR or SCHEMAS["markets"].is_number(name)]]


def _are_nodes(used: set[str], nodes: pd.DataFrame, zoned: pd.DataFrame, file: Path, log: Log) -> bool:
    """The header says so, or the ids leave no other reading. A zone's id may be any node's by chance."""
    is_text = file.suffix.lower() in TEXT
    header = (
        read_text(file, Log(file.name, encoding=log.encoding)).lstrip().partition("\n")[0].lower()
        if is_text
        else ""
    )
    says_zones, log = re.search("zone|taz", header), log.about(file.name)
    if "node" in header and not says_zones:
        return True
    if zoned.empty and says_zones:
        remedy = (
            "Give the nodes their zone_id, or name the columns o_node_id and d_node_id if they hold nodes."
        )
        raise refusal(file.name, "is between zones, but no node has a zone_id", remedy)
    if zoned.empty:
        return True
    strays = used - set(zoned["zone_id"])
    if not strays or not used <= set(nodes["node_id"]):
        return False
    if not says_zones:
        log.assume("its ids are read as nodes, since some are no zone_id.", about="markets")
        return True
    # Where zone_id only says in which zone each node lies, a centroid is known by having its zone's number.
    centroids = used & set(zoned["zone_id"][zoned["zone_id"] == zoned["node_id"]])
    if zoned["zone_id"].value_counts().median() > 1 and len(centroids) >= _NEARLY_ALL * len(used):
        log.doubt(
            f"{len(centroids):,} of its {len(used):,} zones hold a node of their own number, so each zone is "
            "taken to be the node of its number.",
            about="markets",
        )
        return True
    return False
