"""Networks from tables: what they hold, what is refused, and what the check reports."""

import dataclasses
import itertools
import pickle

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString

import netdesign
from netdesign import InputError, Network
from netdesign.inputs.link_graph import LinkGraph
from netdesign.inputs.settings import SPECS

STATIONS = "id,lat,lon\nA,37.38,-5.99\nB,37.39,-5.98\nC,37.40,-5.96\nD,37.37,-5.95\n"
LINKS = "from,to,time,capacity_cost\nA,B,4,1\nB,C,6,2\n"
MARKETS = "origin,destination,demand,fare,alt_time\nA,B,100,3,12\nA,C,50,4,20\n"
LINK_HEAD = "from,to,time,capacity_cost,"


@pytest.fixture
def load(tmp_path):
    def write_and_load(stations=STATIONS, links=LINKS, markets=MARKETS, toml="", **settings):
        files = {"stations.csv": stations, "links.csv": links, "markets.csv": markets, "network.toml": toml}
        (tmp_path / "net").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "net" / name).write_text(text, encoding="utf-8")
        return netdesign.load(tmp_path / "net", **settings)

    return write_and_load


def assert_same(one, other):
    for part in ("stations", "links", "markets", "demand"):
        frames = [getattr(network, part).to_frame() for network in (one, other)]
        if part == "links":
            frames = [frame.sort_values(["from", "to", "time"], ignore_index=True) for frame in frames]
        pd.testing.assert_frame_equal(*frames)


def test_rows_are_typed_and_keep_their_ids(load):
    network = load(
        "id,name\n007,Gràcia\nNA,\n",
        LINK_HEAD + "length\n007,NA,0,1,2\n",
        MARKETS.splitlines()[0] + "\nNA,007,0,3,12\n",
    )
    assert [(station.id, station.name, station.lon) for station in network.stations] == [
        ("007", "Gràcia", None),
        ("NA", "NA", None),
    ]
    assert list(network.links) == [("007-NA", "", "007", "NA", 0, 2, 1, 0, 0, np.inf, 0)]
    assert list(network.markets) == [("NA", "007", 0, 3, 12, 0, 0)]


@pytest.mark.parametrize(
    "copy", [lambda network: network, lambda network: pickle.loads(pickle.dumps(network))]
)
def test_a_network_cannot_be_changed(load, copy):
    network = copy(load())
    for array in (network.links.time, network.markets.origin, network.stations.x, network.demand.utility):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    for owner, attribute in ((network, "links"), (network.settings, "budget"), (network.links, "time")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(owner, attribute, None)
    assert network.with_settings(budget=5).settings.budget == 5
    assert network.settings.budget is None


def test_all_faults_come_at_once_with_file_row_and_remedy(load):
    with pytest.raises(InputError) as raised:
        load(
            STATIONS + "A,37.3,-5.9\n",
            LINKS + "B,Z,1,1\nC,D,-1,1\nD,C,soon,1\n",
            MARKETS + "A,B,1,1,1\nB,A,,1,1\nC,A,1,inf,1\n",
            "budgit = 3",
        )
    faults = raised.value.faults
    assert sorted((fault.file, fault.rows) for fault in faults) == [
        ("links.csv", (4,)),
        ("links.csv", (5,)),
        ("links.csv", (6,)),
        ("markets.csv", (2, 4)),
        ("markets.csv", (5,)),
        ("markets.csv", (6,)),
        ("network.toml", ()),
        ("stations.csv", (2, 6)),
    ]
    assert all(fault.remedy for fault in faults)
    assert "Did you mean budget?" in str(raised.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stations": STATIONS + "E,-5.97,37.39\n"}, "row 6: lat and lon look swapped"),
        (
            {"stations": "id,lat,lon\nA,139.7,35.6\nB,139.8,35.7\nC,139.9,35.6\n"},
            "2, 3, 4: lat and lon look swapped",
        ),
        ({"stations": STATIONS + "E,4141000,235000\n"}, "row 6: lat and lon are not degrees"),
        ({"stations": STATIONS + "E,0,0\n"}, "row 6: lat and lon are 0"),
        ({"stations": STATIONS + "E,,\n"}, "row 6: lat or lon is empty"),
        ({"stations": STATIONS + ",37.3,-5.9\n"}, "row 6: id is empty"),
        ({"stations": "id,lat\nA,1\nB,2\nC,3\n"}, "has no column lon"),
        ({"stations": "id,through\nA,2\nB,1\nC,0\n"}, "row 2: through is neither"),
        ({"stations": "id,x,y\nA,0,0\nB,1,1\nC,2,2\n", "crs": "nowhere"}, "not a known coordinate system"),
        ({"links": LINKS + "b,D,1,1\n"}, r"row 4: unknown station in from \('b', perhaps 'B'\)"),
        ({"links": LINKS + "A,,1,1\n"}, "row 4: to is empty"),
        ({"links": LINKS + "A,A,1,1\n"}, "row 4: from and to are the same station"),
        ({"links": LINKS + "A,B,4,1\n"}, "rows 2, 4: duplicate link"),
        ({"links": LINK_HEAD + "id\nA,B,4,1,L\nB,C,4,1,L\n"}, "rows 2, 3: duplicate id"),
        ({"links": "from,to,time\nA,B,4\n"}, "no column capacity_cost.*operating_cost_per_place_km"),
        ({"links": LINKS + "C,D,,1\n"}, "row 4: time is empty.*line_speed"),
        (
            {"links": LINK_HEAD + "existing_capacity,max_capacity\nA,B,4,1,9,5\n"},
            "existing_capacity is above",
        ),
        (
            {"links": LINK_HEAD + "min_capacity,max_capacity\nA,B,4,1,9,\nB,A,4,1,,0\n", "two_way": True},
            "opposite",
        ),
        (
            {"links": LINK_HEAD + "fixed_cost\nA,B,4,1,9\nB,A,4,1,7\n", "two_way": True},
            "differ in fixed_cost",
        ),
        ({"links": LINK_HEAD + "geometry\nA,B,4,1,a curve\n"}, "row 2: geometry"),
        ({"stations": "id\nA\nB\nC\n", "capital_cost_per_km": 1, "periods_per_year": 1}, "length is unknown"),
        (
            {"markets": "origin,destination,demand,fare,alt_time,alt_cost_bus\nA,B,1,1,1,1\n"},
            "no alt_time_bus",
        ),
        ({"markets": "origin,destination,demand,fare,alt_time_bus\nA,B,1,1,\n"}, "row 2: alt_time is empty"),
        ({"toml": "[costs]\nbudget = 1"}, "is a section"),
        ({"budget": "plenty"}, "budget is 'plenty'. Give a number"),
        ({"budget": True}, "budget is True"),
        ({"time_coefficient": -0.1}, "above 0"),
        ({"observed_share": 25}, "0.25 for 25%"),
        ({"two_way": "perhaps"}, "true or false"),
        ({"objective": "riders"}, "has no budget"),
        ({"fare_factor": 1.1}, "Set value_of_time"),
        ({"capital_cost_per_km": 1e6}, "Set periods_per_year"),
        ({"observed_share": 0.2, "mode_constant": 1}, "Keep one of them"),
    ],
)
def test_each_fault_is_named_once(load, change, message):
    with pytest.raises(InputError, match=message) as raised:
        load(**change)
    assert len(raised.value.faults) == 1


def test_settings_may_be_text_and_may_be_removed(load):
    network = load(
        toml="budget = 7\nrider_benefit = 2", budget="", two_way="TRUE", demand_factor="1e1", name=2030
    )
    settings = network.settings
    assert (settings.budget, settings.two_way, settings.rider_benefit, network.name) == (
        None,
        True,
        2,
        "2030",
    )
    assert network.markets.demand.tolist() == [1000, 500]
    assert_same(network, network.with_settings(**settings.to_dict()))


def test_two_way_implies_the_missing_direction_and_shares_the_fixed_cost(load):
    rows = "A,B,4,1,10,\nB,C,6,2,8,slow\nB,C,3,5,30,fast\nC,B,3.5,5,,fast\nC,B,7,2,8,slow\n"
    links = load(links=LINK_HEAD + "fixed_cost,id\n" + rows, two_way=True).links
    assert links.id.tolist() == ["A-B", "slow", "fast", "fast", "slow", "B-A"]
    assert links.twin.tolist() == [5, 4, 3, 2, 1, 0]
    assert links.fixed_cost.tolist() == [5, 4, 15, 15, 4, 5]
    assert links.time.tolist() == [4, 6, 3, 3.5, 7, 4]
    assert (links.tail == links.head[links.twin]).all()


def test_parallel_links_get_ids_of_their_own(load):
    assert load(links=LINKS + "A,B,2,3\n").links.id.tolist() == ["A-B", "B-C", "A-B (2)"]


def test_the_check_accounts_for_every_trip(load):
    links = LINK_HEAD + "max_capacity\nA,B,4,1,\nB,C,6,2,\nC,D,1,1,0\n"
    report = netdesign.check(load(links=links, markets=MARKETS + "B,B,7,1,1\nC,A,20,1,1\nA,D,3,1,1\n"))
    counts = (report.total, report.modelled, report.within_station, report.unreachable)
    assert [(each.markets, each.trips) for each in counts] == [(5, 180), (2, 150), (1, 7), (2, 23)]
    assert report.components == (("A", "B", "C"), ("D",))
    assert report.forbidden_links == 1
    for text in ("C to A, A to D", "set two_way = true", "time_coefficient = 0.1"):
        assert text in str(report)


def test_routes_do_not_pass_a_station_that_forbids_it(load):
    report = netdesign.check(load("id,through\nA,0\nB,0\nC,1\n"))
    assert (report.modelled.trips, report.unreachable.trips) == (100, 50)


def test_the_check_doubts_lengths_in_metres(load):
    report = netdesign.check(load(links=LINK_HEAD + "length\nA,B,4,1,1500\nB,C,6,2,2.2\n"))
    assert any("ten times" in warning and warning.endswith("links A-B.") for warning in report.warnings)


def test_the_check_doubts_an_existing_line_that_doubles_back(load):
    def warnings(order):
        rows = "".join(f"{start},{end},4,1,100\n" for start, end in itertools.pairwise(order))
        return " ".join(netdesign.check(load(links=LINK_HEAD + "existing_capacity\n" + rows)).warnings)

    assert "doubles back at C." in warnings("ACB")
    assert "doubles back" not in warnings("ABC")


def test_names_stay_text_in_a_notebook(load):
    html = load(STATIONS + "<b>x,37.3,-5.9\n", name="<img onerror=1>")._repr_html_()
    assert "&lt;img onerror=1&gt;" in html
    assert "&lt;b&gt;x" in html
    assert "<img" not in html


def test_geodataframes_in_any_crs_equal_the_files(load):
    network = load()
    stations, links, markets = network.tables.stations, network.tables.links, network.tables.markets
    points = gpd.GeoDataFrame(
        stations[["id"]], geometry=gpd.points_from_xy(stations.lon, stations.lat), crs=4326
    )
    shapes = [LineString([(-5.99, 37.38), (-5.99, 37.39), (-5.98, 37.39)]), None]
    lines = gpd.GeoDataFrame(links, geometry=shapes, crs=4326).to_crs(25830)
    built = Network.from_frames(points.to_crs(25830), lines, markets, two_way=True)
    assert built.stations.lat == pytest.approx(network.stations.lat)
    assert built.links.length[:2] == pytest.approx(
        [lines.length.iloc[0] / 1000, network.links.length[1]], rel=3e-3
    )
    assert gpd.GeoSeries.from_wkt(built.links.geometry)[2].coords[0] == pytest.approx((-5.98, 37.39))


def test_projected_columns_become_degrees(load):
    stations = load("id,x,y\nA,500000,0\nB,501000,0\nC,502000,0\n", crs="32630").stations
    assert (stations.lon[0], stations.lat[0]) == pytest.approx((-3, 0))  # the origin of UTM zone 30


@pytest.mark.parametrize("name", ["three-stations", "seville-extension", "city-12"])
def test_graphs_and_folders_give_the_same_network_back(name, tmp_path):
    network = netdesign.load(name, cost_factor=1.5)
    assert_same(network, Network.from_graph(network.to_graph()))
    network.save(tmp_path / "saved")
    saved = netdesign.load(tmp_path / "saved")
    assert_same(network, saved)
    assert saved.fingerprint == network.fingerprint != network.with_settings(cost_factor=2).fingerprint


def test_an_undirected_graph_is_two_way():
    graph = nx.path_graph(3)
    nx.set_edge_attributes(graph, 2, "time")
    nx.set_edge_attributes(graph, 1, "capacity_cost")
    nx.set_node_attributes(graph, {0: (0, 0), 1: (1, 5), 2: (2, 0)}, "pos")
    markets = pd.DataFrame({"origin": [2], "destination": [0], "demand": [9], "fare": [1], "alt_time": [5]})
    network = Network.from_graph(graph, markets)
    assert network.links.id.tolist() == ["0-1", "1-2", "1-0", "2-1"]
    assert network.links.twin.tolist() == [2, 3, 0, 1]
    assert network.stations.y.tolist() == [0, 5, 0]


@pytest.mark.parametrize("stations", [1, 2, 30, 400])
def test_stations_without_coordinates_are_laid_out_apart(stations):
    tail = np.arange(max(stations - 2, 0))  # a line, and one station on its own
    places = LinkGraph(tail, tail + 1, np.ones(len(tail)), np.ones(stations, dtype=bool)).layout()
    assert np.isfinite(places).all()
    assert len(np.unique(places.T, axis=0)) == stations
    if stations > 2:
        assert np.hypot(*(places[:, 0] - places[:, -2])) > 5 * np.median(np.hypot(*np.diff(places)))


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 5)), min_size=1, max_size=12),
    st.lists(st.booleans(), min_size=5, max_size=5),
)
def test_shortest_routes_agree_with_networkx(edges, through):
    tail, head, weight = np.array(edges).T
    origin, destination = np.indices((5, 5)).reshape(2, -1)
    found = LinkGraph(tail, head, weight.astype(float), np.array(through)).shortest(origin, destination)
    for start in range(5):
        graph = nx.MultiDiGraph()
        graph.add_node(start)
        graph.add_weighted_edges_from(edge for edge in edges if through[edge[0]] or edge[0] == start)
        expected = nx.single_source_dijkstra_path_length(graph, start)
        assert found[origin == start].tolist() == [expected.get(end, np.inf) for end in range(5)]


def test_the_public_benchmarks_load_whole(shared_data):
    for folder in (shared_data / "benchmarks").glob("*/"):
        demand = pd.read_csv(folder / "markets.csv").demand
        assert netdesign.check(folder).total.trips == pytest.approx(demand.sum())


CELLS = st.sampled_from([None, 0, 1, 2.5, 40, -1, np.inf, 1e20])
OPTIONAL = {
    "stations": ["lat", "lon", "x", "y", "fixed_cost", "through", "access_time"],
    "links": ["time", "capacity_cost", "length", "existing_capacity", "max_capacity", "fixed_cost"],
    "markets": ["demand", "fare", "alt_time", "alt_cost", "alt_time_bus", "access_time", "mode_constant"],
}
ODD_CELLS = st.tuples(
    st.sampled_from([(kind, column) for kind in OPTIONAL for column in OPTIONAL[kind]]),
    st.lists(CELLS, min_size=3, max_size=3),
)
ODD_SETTINGS = st.dictionaries(
    st.sampled_from(sorted(SPECS)), st.sampled_from([0, 0.3, 1, 20, "true", 1e300, 1e25, 1e-25]), max_size=3
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(st.lists(ODD_CELLS, max_size=2), ODD_SETTINGS, st.integers(0, 3))
def test_any_input_gives_finite_figures_or_an_input_error(cells, odd_settings, rows):
    frames = {
        "stations": pd.DataFrame({"id": list("ABC")}),
        "links": pd.DataFrame({"from": list("ABB"), "to": list("BCA"), "time": 2.0}),
        "markets": pd.DataFrame({"origin": list("ACB"), "destination": list("CAB"), "demand": 5.0}),
    }
    for (kind, column), values in cells:
        frames[kind][column] = values
    rules = {
        "line_speed": 30,
        "operating_cost_per_place_km": 1,
        "fare_per_km": 1,
        "alt_speed": 20,
        "periods_per_year": 9,
    }
    try:
        network = Network.from_frames(
            frames["stations"], frames["links"][:rows], frames["markets"], **rules | odd_settings
        )
    except InputError as error:
        assert all(fault.remedy for fault in error.faults)
        return
    links, markets = network.links, network.markets
    figures = [
        links.time,
        links.capacity_cost,
        links.fixed_cost,
        markets.demand,
        markets.fare,
        markets.alt_time,
    ]
    assert np.isfinite(np.concatenate([*figures, network.demand.utility, network.stations.x])).all()
    assert netdesign.check(network).total.markets == 3


def test_a_setting_that_is_given_on_the_spot_is_blamed_on_no_file():
    for setting, message in (({"budgte": 5}, "'budgte' is not"), ({"budget": "x"}, "budget is 'x'")):
        with pytest.raises(netdesign.InputError, match=f"^{message}"):
            netdesign.load("three-stations", **setting)
