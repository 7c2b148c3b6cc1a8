"""LinTim data sets."""

import io
import shutil

import pytest

import netdesign
from netdesign import InputError
from netdesign.web.dropping.drop import Drop
from netdesign.web.dropping.reading import reading

FILES = {
    "Global-Config.cnf": "ptn_is_undirected; true\ntime_units_per_minute; 1\nean_change_penalty; 600\n",
    "town/basis/Config.cnf": 'setting-name; setting-value\ninclude; "../../Global-Config.cnf"\n'
    "time_units_per_minute; 60 # seconds\nperiod_length; 7200\ngen_conversion_length; 1\n"
    'gen_passengers_per_vehicle; 70\ninclude_if_exists; "After-Config.cnf"\ninclude_if_exists; "None.cnf"\n',
    "town/basis/After-Config.cnf": 'gen_conversion_length; 0.001\ninclude; "Config.cnf"\n',
    "town/basis/Stop.giv": "# stops\n1; a; Ash; 0; 0\n2; b; Bäy; 1; 0\n3; c; ; 2; 0\n4;d;Dun;3;0\n",
    "town/basis/Edge.giv": "1; 2; 1; 1000; 120; 180\n2; 2; 3; 1500; 150; 200\n3; 4; 3; 500; 60; 90\n",
    "town/basis/OD.giv": "#left; right; customers\n1; 1; 0\n1; 4; 12.5\n4; 2; 30\n",
    "town/line-planning/Line-Concept.lin": "7; 2; 2; 4\n7; 1; 1; 4\n7; 10; 3; 4\n8; 1; 2; 0\n",
}
CONFIG, CONCEPT, EDGES = "town/basis/Config.cnf", "town/line-planning/Line-Concept.lin", "town/basis/Edge.giv"


@pytest.fixture
def imported(tmp_path):
    def run(changes=(), source="sets/town", **options):
        for name, text in (FILES | dict(changes)).items():
            if text is not None:
                (tmp_path / "sets" / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / "sets" / name).write_text(text, encoding="utf-8")
        shutil.make_archive(tmp_path / "sets", "zip", tmp_path / "sets")
        return netdesign.import_network("lintim", tmp_path / source, tmp_path / "study", **options)

    return run


@pytest.mark.parametrize("source", ["sets/town", "sets/town/basis", "sets.zip"])
def test_units_come_from_the_configuration_and_its_includes(imported, source):
    account = imported(source=source)
    network, settings = account.network, account.network.settings
    assert network.links.time.tolist() == [2, 2.5, 1] * 2
    assert network.links.length.tolist() == [1, 1.5, 0.5] * 2
    assert (settings.period_minutes, settings.vehicle_capacity, settings.transfer_penalty) == (120, 70, 10)
    assert network.stations.name.tolist() == ["Ash", "Bäy", "c", "Dun"]
    assert network.markets.demand.tolist() == [12.5, 30]
    assert network.tables.lines.to_numpy().tolist() == [["7", "1>2>3>4", 4, 0, "ends"]]
    assert account.counts["lines"].set_aside == {"a frequency of 0": 1}


def test_a_setting_without_its_semicolon_is_refused_and_ids_may_end_in_point_zero(imported):
    with pytest.raises(InputError, match=r"Config\.cnf, row 9: has no semicolon"):
        imported({CONFIG: FILES[CONFIG] + "gen_passengers_per_vehicle 90\n"})
    assert imported({CONCEPT: "7.0; 1.0; 3.0; 4.0\n"}).network.tables.lines["stations"].tolist() == ["4>3"]


def test_files_may_be_dropped_into_the_app_side_by_side(tmp_path):
    drop = Drop.receive(tmp_path, [(name, io.BytesIO(text.encode())) for name, text in FILES.items()])
    tables = reading(drop, None).tables
    assert (tables.settings["transfer_penalty"], tables.lines.stations.tolist()) == (10, ["1>2>3>4"])


def test_a_directed_network_has_one_way_lines_on_the_edges_that_they_name(imported):
    changes = {
        CONFIG: FILES[CONFIG] + "ptn_is_undirected; false\n",
        EDGES: FILES[EDGES] + "4; 2; 1; 2000; 300; 300\n",
        CONCEPT: "1; 1; 4; 3\n",
    }
    network = imported(changes).network
    assert (len(network.links), network.lines.one_way.tolist()) == (4, [True])
    assert network.links.time[network.lines.links].tolist() == [5]
    assert any("3 of the 3 links have no way back" in note for note in network.doubts)
    assert not any("no way back" in note for note in network.with_settings(two_way=True).doubts)


def test_without_lines_or_customers_both_are_assumed(imported):
    places = "".join(f"{stop}; 51.5; {9 + stop / 150}\n" for stop in range(1, 5))
    changes = {CONCEPT: None, "town/basis/OD.giv": "1; 2; 0\n", "town/basis/Stop.giv.geo": places}
    network = imported(changes, area="9.01,51,10,52").network
    assert network.stations.id.tolist() == ["2", "3", "4"]
    assert (network.settings.new_lines, len(network.lines), len(network.markets)) == (1, 0, 6)


def test_own_demand_and_a_study_of_links(imported, tmp_path):
    (tmp_path / "od.csv").write_text("from,to,trips\n2,3,9\n")
    network = imported(demand=tmp_path / "od.csv", lines=False).network
    assert (network.lines, network.markets.demand.tolist()) == (None, [9])


def test_an_include_that_is_absent_or_far_outside_is_a_doubt(imported, tmp_path):
    (tmp_path / "other.cnf").write_text("period_length; 5\n")
    network = imported(
        {CONFIG: 'include; "../../../other.cnf"\n', EDGES: FILES[EDGES].replace("00;", ";")}
    ).network
    assert network.settings.period_minutes == 60
    assert any("other.cnf is not there" in note for note in network.doubts)
    assert any("no time_units_per_minute" in note for note in network.doubts)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({EDGES: None}, "no file basis/Edge.giv"),
        ({EDGES: "# edges\n1; 2; 1; 1000\n"}, "Edge.giv, row 2: a cell is empty"),
        ({EDGES: FILES[EDGES].replace("150;", "soon;")}, "row 2"),
        ({CONFIG: "time_units_per_minute; 0"}, "row 1: time_units_per_minute is 0"),
        ({CONFIG: "ptn_is_undirected; maybe"}, "true or false"),
        ({CONCEPT: "1; 1; 1; 2\n1; 2; 3; 2\n"}, "do not follow each other"),
        ({CONCEPT: "1; 1; 9; 2\n"}, "row 1: the edge is not in"),
        ({CONCEPT: "1; 1; 1; 2\n1; 2; 2; 3\n"}, "several frequencies"),
    ],
)
def test_faults_name_their_row(imported, changes, message):
    with pytest.raises(InputError, match=message):
        imported(changes)


def test_the_public_data_sets(shared_data, tmp_path):
    bus, rail = (
        netdesign.import_network("lintim", shared_data / "formats/lintim" / name, tmp_path / name).network
        for name in ("goevb", "BOMHarbour")
    )
    assert (len(bus.stations), len(bus.links), bus.markets.demand.sum()) == (257, 548, 406_146)
    assert (len(rail.lines), rail.lines.departures.sum(), rail.settings.period_minutes) == (12, 30, 120)
