"""Tables as people save them give the clean file's result, or a message that names the cause."""

import csv
import re
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from networks.errors import InputError
from networks.limits import LIMITS
from networks.log import Log
from networks.tables import read_table, tidy, write_csv

CLEAN = "origin,destination,demand,fare\n007,NA,1200.5,1.5\nNA,Gràcia,30,2.25\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = {
    "origin": ["007", "NA"],
    "destination": ["NA", "Gràcia"],
    "demand": [1200.5, 30],
    "fare": [1.5, 2.25],
}


@pytest.fixture
def read(tmp_path):
    def read(content, kind="markets", log=None):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, kind, log)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        EUROPEAN,
        "sep=;\n" + EUROPEAN.replace("1200,5", "1.200,50 €"),
        EUROPEAN.replace("1200", "1\xa0200").replace(";", "\t"),
        CLEAN.replace("1200.5", '"1,200.5"'),
        CLEAN.replace(",", " , ").replace(" NA", ' "NA"'),
        CLEAN.replace("\n", ",,\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("fare\n", "fare\n,,trips/h,(EUR)\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "Trips, by pair; 2026\n\n" + CLEAN + "Total,,1230.5,\n\nSource: a survey\n",
        CLEAN.replace("origin,destination,demand,fare", "FROM Stop,To_Stop,Trips (per hour),Price"),
        CLEAN.replace("\nNA,", "\norigin,destination,demand,fare\n# checked\nNA,"),
        *(EUROPEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
    ],
)
def test_every_way_of_saving_gives_the_same_table(read, content):
    assert read(content).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1200.5", '"1,234"'), r"row 2: demand is ambiguous.*'1,234'"),
        (EUROPEAN.replace("1200,5", "1.234"), r"row 2: demand is ambiguous.*'1\.234'"),
        ("\n" + CLEAN.replace("30", "#N/A"), r"row 4: demand is not a number.*#N/A"),
        (CLEAN.replace("2.25", "2,25"), "row 3: has more cells"),
        (CLEAN.replace("007", '"007'), "row 2: a quote is not closed"),
        (CLEAN.replace("fare", "demand"), "2 columns could be demand"),
        (CLEAN.replace("fare", "alt_time").replace("2.25", "999999"), "row 3: alt_time is 999999, a mark"),
        (CLEAN.replace("demand", "demand (thousands)"), "unit"),
        (CLEAN.replace("fare", "acess_time"), "access_time misspelt"),
        (CLEAN + "Total,,5000,\n", "add up to 1230.5"),
        (CLEAN.partition("\n")[2], "no header"),
        ("", "is empty"),
        (b"PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_doubt_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_another_cell_settles_the_decimal_mark(read):
    assert read("origin;destination;demand;fare\nA;B;1,234;0,5\n")["demand"].tolist() == [1.234]
    assert read('origin,destination,demand\nA,B,"1,234"\nB,A,"2,345.5"\n')["demand"].tolist() == [
        1234,
        2345.5,
    ]


def test_a_doubtful_cell_far_down_is_found(read):
    with pytest.raises(InputError, match="row 302: demand is ambiguous"):
        read("origin;destination;demand\n" + "A;B;0,5\n" * 300 + "A;B;1.234\n")


def test_units_in_headers_are_converted_and_noted(read):
    log = Log()
    links = read("Title\nfrom,to,Time (h),length_m,colour\nA,B,0.5,1500\n", "links", log)
    assert links.loc[3, ["time", "length"]].tolist() == [30, 1.5]
    assert all(word in " ".join(log.notes) for word in ("title", "to minutes", "to km", "colour"))


def test_frames_are_read_like_files():
    frame = pd.DataFrame({"Stop ID": [7.0, 8.0], "Latitude": ["1,5", 2.125], "through": ["no", True]})
    tidied = tidy(frame.set_index("Stop ID"), "stations")
    assert tidied.to_dict("list") == {"id": ["7", "8"], "lat": [1.5, 2.125], "through": [0, 1]}


def test_workbook_ids_keep_their_zeros_and_unworked_formulas_are_faults(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Stations"], [], ["id", "lat"], [7, 1.234], ["NA", "2,5"]):
        book.active.append(row)
    book.create_sheet("Notes").append(["Ask before use"])
    book.create_sheet()
    book.active["A4"].number_format = "000"
    book.save(path := tmp_path / "stations.xlsx")
    assert read_table(path, "stations").to_dict("list") == {"id": ["007", "NA"], "lat": [1.234, 2.5]}
    book.active["B5"] = "=1+1"
    book.save(path)
    with pytest.raises(InputError, match="row 5: a formula has no value"):
        read_table(path, "stations")


def workbook(path, cells, **formats):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    for place, number_format in formats.items():
        book.active[place].number_format = number_format
    book.save(path := path / "stations.xlsx")
    return path


def test_a_table_may_stand_anywhere_on_its_sheet(tmp_path):
    cells = {"C3": "id", "D3": "x", "C4": 7, "D4": 1, "C6": 8, "D6": 2.5}
    for formats, ids in (({}, ["7", "8"]), ({"C6": "000"}, ["7", "008"])):
        table = read_table(workbook(tmp_path, cells, **formats), "stations")
        assert table.to_dict() == {"id": {4: ids[0], 6: ids[1]}, "x": {4: 1, 6: 2.5}}


def test_formulas_give_their_saved_values_even_if_that_is_empty_text(tmp_path):
    cells = {"A1": "id", "B1": "x", "A2": "a", "B2": "=1+1", "A3": "b", "B3": "=T(1)"}
    worked = {
        rb"<f>1\+1</f><v ?(/>|></v>)": b"<f>1+1</f><v>2</v>",
        rb"><f>T\(1\)</f><v ?(/>|></v>)": b' t="str"><f>T(1)</f><v></v>',
    }
    with ZipFile(workbook(tmp_path, cells)) as old, ZipFile(tmp_path / "saved.xlsx", "w") as new:
        for name in old.namelist():
            text = old.read(name)
            for unworked, with_value in worked.items():
                text = re.sub(unworked, with_value, text)
            new.writestr(name, text)
    assert read_table(tmp_path / "saved.xlsx", "stations")["x"].fillna(-1).tolist() == [2, -1]


def test_a_row_that_only_begins_like_the_header_stays(tmp_path):
    cells = {"A1": "id", "B1": "name", "C1": "x", "A2": "id", "B2": "Ida", "C2": 1}
    assert read_table(workbook(tmp_path, cells), "stations").to_numpy().tolist() == [["id", "Ida", 1]]


def test_a_spreadsheets_error_is_not_an_empty_cell(tmp_path):
    with pytest.raises(InputError, match=r"row 2: .*#REF!"):
        read_table(workbook(tmp_path, {"A1": "id", "B1": "x", "A2": "a", "B2": "#REF!"}), "stations")


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused_with_its_remedy(tmp_path):
    with pytest.raises(InputError, match="stray cells"):
        read_table(workbook(tmp_path, {"A1": "id", "A2": "a", "XFD1048576": 1}), "stations")


NAMES = st.text("ab=+-@'\",;\t\n 1é#", min_size=1, max_size=6).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(NAMES, NAMES, st.floats(allow_nan=False)), min_size=1, max_size=5))
def test_written_tables_hold_no_formula_and_read_back_unchanged(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = pd.DataFrame(rows, columns=["id", "name", "x"])
    write_csv(frame, path)
    assert read_table(path, "stations").to_dict("list") == frame.to_dict("list")
    with path.open(encoding="utf-8", newline="") as file:
        texts = [cell for row in csv.reader(file) for cell in row[:2]]
    assert not any(cell.startswith(tuple("=+-@")) and not cell[1:].isdigit() for cell in texts)


def test_a_table_that_grew_from_an_empty_one_is_written_cleanly(tmp_path):
    rows = pd.DataFrame({"a": ["x"], "b": [1.5]})
    write_csv(pd.concat([rows[:0], rows]), tmp_path / "t.csv")
    write_csv(rows[:0], tmp_path / "empty.csv")
    assert [(tmp_path / name).read_text() for name in ("t.csv", "empty.csv")] == ["a,b\nx,1.5\n", "a,b\n"]


def test_missing_values_are_written_as_empty_cells(tmp_path):
    write_csv(pd.DataFrame({"a": [None, "x"], "b": [np.nan, np.inf]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a,b\n,\nx,inf\n"


@pytest.mark.parametrize("limit", ["markets", "rows", "bytes", "columns", "cells"])
def test_input_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setitem(LIMITS, limit, 1)
    with pytest.raises(InputError, match=f"{limit}; the limit is 1"):
        read(CLEAN)
