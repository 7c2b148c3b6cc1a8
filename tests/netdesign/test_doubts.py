"""Input is read rightly or refused, and what is doubted on the way reaches every output."""

import json
import shutil

import openmatrix
import openpyxl
import pandas as pd
import pytest
from pytest import approx

import netdesign
from netdesign import InputError
from netdesign.cli import main
from netdesign.web.editing.settings import with_setting

KM = 1 / 111.195  # degrees
FILES = {
    "stations.csv": f"id,lat,lon\nA,0,0\nB,0,{3 * KM}\nC,0,{7 * KM}\n",
    "links.csv": "from,to,time,capacity_cost\nA,B,6,0.5\nB,C,9,0.5\n",
    "markets.csv": "origin,destination,demand,fare,alt_time\nA,B,800,2,12\nA,C,400,2,24\n",
    "network.toml": 'name = "town"\n',
}


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(folder="town", encoding="utf-8", **files):
        (tmp_path / folder).mkdir(exist_ok=True)
        for name, text in (FILES | {key.replace("_", "."): text for key, text in files.items()}).items():
            if text is not None:
                (tmp_path / folder / name).write_text(text, encoding=encoding)
        return tmp_path / folder

    return write


def run(*args):
    with pytest.raises(SystemExit) as leaving:
        main([str(each) for each in args])
    return leaving.value.code


def links(header, *rows):
    return "\n".join(
        [f"from,to,{header}", *(f"{ends},{row}" for ends, row in zip(("A,B", "B,C"), rows, strict=True))]
    )


def test_a_doubt_reaches_every_output(study, capsys, tmp_path):
    folder = study(links_csv=links("time,capacity_cost,capacity,colour", "6,0.5,200,red", "9,0.5,200,red"))
    doubt = "is not used. If it is"
    assert run("design", folder, "--out", "out") == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert printed.index(doubt) < printed.index("colour")
    assert "Proven optimal:" not in printed
    assert doubt in json.loads((tmp_path / "out" / "summary.json").read_text())["doubts"][0]
    assert doubt in (tmp_path / "out" / "map.html").read_text()
    assert doubt in str(netdesign.open_result("out"))
    for file in ("a.xlsx", "a.gpkg", "a.geojson"):
        assert sum(doubt in each for each in netdesign.load(netdesign.export("out", file)).doubts) == 1
    assert doubt in (netdesign.export("out", "gmns") / "doubts.csv").read_text()
    with openmatrix.open_file(netdesign.export("out", "a.omx")) as matrices:
        assert doubt in matrices.attrs["NOTES"]


def test_an_assumption_stays_with_a_study_until_it_is_replaced(study):
    netdesign.new_study(study() / "stations.csv", "new")
    netdesign.load("new").save("copy")
    said = " ".join(netdesign.design("copy").summary["notes"])
    assert all(
        words in said for words in ("demand is not measured", "line_speed = 45", "track costs nothing")
    )
    shutil.copy("town/markets.csv", "copy")
    mended = netdesign.load("copy", line_speed=30, capital_cost_per_km=1, periods_per_year=1)
    said = " ".join(netdesign.design(mended).summary["notes"])
    assert not any(words in said for words in ("not measured", "ASSUMED: line_speed", "costs nothing"))
    assert "dwell_time = 0.5" in said


@pytest.mark.parametrize(
    ("header", "rows", "unit"),
    [
        ("time,capacity_cost", ("0.1,0.5", "0.15,0.5"), "hours"),
        ("time,capacity_cost", ("360,0.5", "540,0.5"), "seconds"),
        ("time,capacity_cost,length", ("6,0.5,3000", "9,0.5,4000"), "metres"),
    ],
)
def test_a_unit_that_alone_fits_is_converted_and_doubted(study, header, rows, unit):
    netdesign.load(study(links_csv=links(header, *rows))).save("saved")
    for network in map(netdesign.load, ("town", "saved")):
        assert (network.links.time, network.links.length) == (approx([6, 9]), approx([3, 4], rel=1e-4))
        assert f"is read as {unit}" in network.doubts[0]


def test_the_other_mode_in_hours_is_converted(study):
    markets = "origin,destination,demand,fare,alt_time\nA,B,800,2,0.2\nA,C,400,2,0.4\n"
    assert netdesign.load(study(markets_csv=markets)).markets.alt_time == approx([12, 24])


def test_an_impossible_speed_with_no_sure_cause_is_refused(study):
    folder = study(
        stations_csv="id\nA\nB\nC", links_csv=links("time,capacity_cost,length", "0.1,1,3", "0.1,1,4")
    )
    with pytest.raises(InputError, match=r"rows 2, 3: is faster than 1,000 km/h \(3 km in 0.1"):
        netdesign.load(folder)


@pytest.mark.parametrize("cell", ["n/a", "NA", "nan", "-"])
def test_an_unknown_cost_is_not_taken_for_none(study, cell):
    with pytest.raises(InputError, match=r"links.csv, row 3: fixed_cost is not known") as refusal:
        netdesign.load(study(links_csv=links("time,capacity_cost,fixed_cost", "6,0.5,10", f"9,0.5,{cell}")))
    assert len(refusal.value.faults) == 1


@pytest.mark.parametrize(
    ("header", "settings", "factor"),
    [
        ("trips_per_day", {}, None),
        ("Daily trips", {"period_minutes": 120}, None),
        ("demand (per day)", {}, None),
        ("annual_trips", {"period_minutes": 1440}, None),
        ("trips_per_hour", {"period_minutes": 1440}, None),
        ("trips_per_day", {"period_minutes": 1080}, 1),
        ("trips_per_day", {"periods_per_year": 300}, 1),
        ("trips_per_hour", {}, 1),
        ("trips_per_hour", {"period_minutes": 180}, 3),
    ],
)
def test_demand_is_for_the_period_of_the_study(study, header, settings, factor):
    folder = study(markets_csv=FILES["markets.csv"].replace("demand", header))
    if factor is None:
        with pytest.raises(InputError, match=r"but the demand in markets\.csv is for"):
            netdesign.load(folder, **settings)
    else:
        network = netdesign.load(folder, **settings).with_settings(budget=5)
        assert network.markets.demand.tolist() == [800 * factor, 400 * factor]


def test_demand_that_looks_counted_asks_for_its_share(study):
    folder = study(markets_csv=FILES["markets.csv"].replace("demand", "ridership"))
    assert "set base_share" in netdesign.load(folder).doubts[0]
    assert not any("set base_share" in note for note in netdesign.load(folder, base_share=0.2).notes)


@pytest.mark.parametrize(
    "files",
    [
        {"settings_csv": "setting,value\nbudget,100\n"},
        {"network_toml": None, "settings_toml": "budget = 100"},
    ],
)
def test_settings_under_another_name_hold(study, files):
    assert netdesign.design(study(**files)).cost == approx(100)


def test_a_setting_given_twice_is_refused(study):
    with pytest.raises(InputError, match=r"'budget' is set in network\.toml too"):
        netdesign.load(study(settings_csv="setting,value\nbudget,100\n", network_toml="budget = 5"))


def test_files_that_are_not_read_are_named(study):
    network = netdesign.load(
        study(**{"links (1)_csv": "x", "demand_csv": "x", "my_toml": "", "readme_txt": "x"})
    )
    assert "'demand.csv', 'links (1).csv'" in network.doubts[0]
    assert "town: not read: 'my.toml', 'readme.txt'." in network.notes


@pytest.mark.parametrize(
    ("sheet", "column", "is_refused"),
    [
        ("markets", "demand", True),
        ("links", "time", True),
        ("links", "capacity", False),
        ("input_links", "time", False),
    ],
)
def test_an_edit_to_an_exported_result_is_used_or_refused(study, sheet, column, is_refused):
    book = openpyxl.load_workbook(netdesign.export(netdesign.design(study()), "a.xlsx"))
    book[sheet].cell(2, 1 + [cell.value for cell in book[sheet][1]].index(column)).value = 7
    book.save("a.xlsx")
    if is_refused:
        with pytest.raises(InputError, match=f"{column} changed since the export, but only input_{sheet}"):
            netdesign.load("a.xlsx")
    else:
        assert netdesign.load("a.xlsx").links.time[0] == (7 if sheet == "input_links" else 6)


def test_new_takes_all_from_one_workbook(study):
    with pd.ExcelWriter("study.xlsx", engine="openpyxl") as book:
        pd.read_csv(study() / "stations.csv").to_excel(book, sheet_name="Stations", index=False)
        pd.DataFrame({"from": ["A"], "to": ["B"], "capacity": [900]}).to_excel(
            book, sheet_name="Existing", index=False
        )
        pd.read_csv("town/markets.csv").to_excel(book, sheet_name="demand", index=False)
        pd.DataFrame({"a": [1]}).to_excel(book, sheet_name="costs", index=False)
    network = netdesign.new_study("study.xlsx", "new")
    assert network.links.existing_capacity.sum() == 2 * 900
    assert network.markets.demand.tolist() == [800, 400]
    assert "not read: 'costs'" in netdesign.load("new").doubts[0]


@pytest.mark.parametrize(("name", "encoding"), [("Łąka", "windows-1250"), ("Αθήνα", "cp1253")])
def test_a_code_page_can_be_named(study, name, encoding):
    stations = f"id,name\nA,{name}\nB,b\nC,c\n"
    folder = study(encoding=encoding, stations_csv=stations)
    assert "set encoding" in netdesign.load(folder).doubts[0]
    netdesign.load(folder, encoding=encoding).save("saved")
    study(encoding=encoding, stations_csv=stations, network_toml=f'name = "{name}"\nencoding = "{encoding}"')
    assert [netdesign.load(each).stations.name[0] for each in (folder, "saved")] == [name, name]
    assert netdesign.load(folder).name == name
    with pytest.raises(InputError, match="encoding is 'polish'"):
        netdesign.load(folder, encoding="polish")


@pytest.mark.parametrize("change", [{"fare_flat": 150}, {"fare_per_km": 1}, {"fare_factor": 2}])
def test_a_change_of_fare_that_moves_nobody_is_refused_everywhere(study, change):
    folder = study(
        markets_csv="origin,destination,demand,alt_time\nA,B,800,12\n", network_toml="fare_flat = 2"
    )
    network = netdesign.load(folder, fare_flat="2.0")
    ((key, value),) = change.items()
    for attempt in (
        lambda: netdesign.load(folder, **change),
        lambda: network.with_settings(**change),
        lambda: network.scenario(**change),
        lambda: netdesign.Network.from_tables(with_setting(network.tables, key, str(value))),
    ):
        with pytest.raises(InputError, match="Set value_of_time"):
            attempt()
    assert netdesign.load(folder, value_of_time=10, **change).markets.fare[0] > 2


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("file", ["links.csv", "summary.json", "inputs/network.toml", "inputs/alt_time.csv"])
def test_an_edited_result_is_not_overwritten(study, tmp_path, capsys, file):
    assert run("design", study()) == 0
    with (tmp_path / "results" / "town" / file).open("a") as text:
        text.write("\n")
    before = contents(tmp_path)
    assert run("design", "town") == 2
    assert f"was edited after it was saved ('{file}')" in capsys.readouterr().err
    assert contents(tmp_path) == before
    if file.startswith("inputs"):
        assert run("explain", "results/town") == 2


def test_each_study_keeps_its_own_result(study, tmp_path):
    assert run("design", study()) == 0
    before = contents(tmp_path / "results" / "town")
    for _ in range(2):
        assert run("design", study("copy", network_toml='name = "town"\nbudget = 50')) == 0
    assert run("design", "results/town/inputs", "--set", "cost_factor=3") == 0
    assert run("design", "results/town/inputs", "--set", "cost_factor=3", "--out", "results/town") == 2
    assert contents(tmp_path / "results" / "town") == before
    assert sorted(each.name for each in (tmp_path / "results").iterdir()) == ["town", "town-2", "town-3"]
    assert run("design", "town", "--set", "budget=20") == 0
    assert not (tmp_path / "results" / "town" / "earlier").exists()
    assert run("design", "copy", "--out", "results/town") == 0
    assert netdesign.open_result("results/town/earlier/1").cost == approx(20)


def test_a_result_keeps_its_figures_when_a_rule_changes(study, monkeypatch):
    folder = study(links_csv=links("capacity_cost", "0.5", "0.5"), network_toml="line_speed = 30")
    result = netdesign.design(folder)
    result.save("out", map=False)
    monkeypatch.setattr("netdesign.inputs.supply._lengths", pytest.fail)
    assert netdesign.open_result("out").summary == result.summary


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("budget;15.000,50\ntime_coefficient;0,15", 15000.5),
        ("budget;100,5\nname;a.b", 100.5),
        ("budget;15.000\nname;x", "value is ambiguous"),
        (";100", "has a value without a setting"),
    ],
)
def test_a_table_of_settings_reads_numbers_like_any_other(study, rows, expected):
    folder = study(settings_csv=f"setting;value\n{rows}\n", network_toml=None)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=f"settings.csv, row 2: {expected}"):
            netdesign.load(folder)
    else:
        assert netdesign.load(folder).settings.budget == expected


@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ("budget,lots", "settings.csv, row 3: budget is 'lots'"),
        ("budget,name", "settings.csv, row 3: budget is 'name'"),
        ("the budget,5", "settings.csv, row 3: 'the budget' is not a setting"),
        ("name,y", "settings.csv, rows 2, 3: 'name' is set more than once"),
        ("min_departures,5\nmax_departures,4", "settings.csv, rows 3, 4: min_departures is above"),
        ("objective,travel_time", "settings.csv, row 3: the objective travel_time is for line studies"),
        ("capital_budget,5", "settings.csv, row 3: capital_budget has no capital costs"),
    ],
)
def test_a_fault_of_a_setting_names_its_own_file_and_row(study, rows, place):
    with pytest.raises(InputError, match=f"^{place}"):
        netdesign.load(study(settings_csv=f"setting,value\nname,x\n{rows}\n", network_toml=None))
