"""Files of line studies as people save, mistype or damage them: the right figures, or a clear refusal."""

import csv
import io
import json
import random
import shutil
import signal
import subprocess
import sys
import unicodedata

import pandas as pd
import pytest

import netdesign
from netdesign import InputError
from netdesign.comparing.archive import Archive

FILES = {
    "stations.csv": "id,name\nW,West\nC,St. Mary's\nÉ,East\nN,North\n",
    "links.csv": "from,to,time,capacity_cost,capital_cost,project\n"
    "W,C,6,0.1,,\nC,É,6,0.1,100,línea\nC,N,7,0.1,100,north\n",
    "markets.csv": "origin,destination,demand,fare,alt_time\nW,C,900,2,20\nW,É,700,2,30\n",
    "lines.csv": "id,stations,headway,vehicle_capacity,one_way,may_change\nLínea,W > C,7.5,120,0,ends\n",
    "projects.csv": "id,requires\nlínea,\nnorth,línea\n",
    "settings.csv": "setting,value\ntwo_way,true\nvehicle_capacity,250\nperiods_per_year,1\n"
    'stages,"2030: 500"\n',
    "plan.csv": "id,stations,departures\nLínea,W > St. Mary's > É,10\n",
}
CELLS = ["", "0", "-1", "1e-20", "1e20", "1e999", "nan", "x", ">", "W>W", "W>C>W", ";", '"', "1,5", "north"]


def evaluated(folder, **changes):
    (folder / "study").mkdir(exist_ok=True)
    for name, text in (FILES | {f"{key}.csv": text for key, text in changes.items()}).items():
        (folder / ("" if name == "plan.csv" else "study") / name).write_text(text, encoding="utf-8")
    return netdesign.evaluate(folder / "study", lines=folder / "plan.csv")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return evaluated(tmp_path_factory.mktemp("clean"))


@pytest.mark.parametrize("kind", ["lines", "projects", "plan"])
def test_accents_and_apostrophes_match_however_they_were_typed(clean, tmp_path, kind):
    text = unicodedata.normalize("NFD", FILES[f"{kind}.csv"]).replace("'", "\N{RIGHT SINGLE QUOTATION MARK}")
    result = evaluated(tmp_path, **{kind: text})
    pd.testing.assert_frame_equal(result.lines, clean.lines)
    assert result.network.projects.requires.sum() == 1


def test_a_doubt_about_a_plan_reaches_its_result_and_no_later_one(clean, tmp_path):
    result = evaluated(tmp_path, plan="id,stations,departures,seats\nLínea,W>C,10,40\n")
    result.save(tmp_path / "result", map=False)
    assert "plan.csv: the column 'seats' is not used" in str(netdesign.open_result(tmp_path / "result"))
    assert netdesign.evaluate(result.network, lines=clean).network.doubts == clean.network.doubts


@pytest.mark.parametrize("cells", ["1e-20,50", "1e7,50", "5,inf", "5,1e-320"])
def test_absurd_figures_of_a_line_are_refused(tmp_path, cells):
    with pytest.raises(InputError, match=r"plan\.csv, row 2: \w+ is too large or too small"):
        evaluated(tmp_path, plan=f"id,stations,departures,vehicle_capacity\nnew,W>C,{cells}\n")


def test_nobody_walks_in_circles_on_a_trip_of_ages(tmp_path):
    links = "from,to,time,capacity_cost,capital_cost,is_walk\nC,W,0,0,,1\nC,É,1e12,0,1,0\nW,N,0,0,,1\n"
    today = "id,stations,departures\n1,C>É,1\n"
    assert evaluated(tmp_path, links=links, lines=today, plan=today, projects="id\n").riders == 0


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(30))
def test_any_cell_gives_a_result_or_a_refusal_with_its_place(tmp_path, seed):
    dice, changed = random.Random(seed), io.StringIO()
    kind = dice.choice(["lines", "projects", "settings", "plan"])
    rows = list(csv.reader(FILES[f"{kind}.csv"].splitlines()))
    dice.choice(rows[1:])[dice.randrange(len(rows[0]))] = dice.choice(CELLS)
    csv.writer(changed).writerows(rows)
    try:
        assert evaluated(tmp_path, **{kind: changed.getvalue()}).converged
    except InputError as error:
        assert all(fault.file in FILES and fault.remedy for fault in error.faults)
        assert any(fault.rows for fault in error.faults) or kind == "settings"


def test_a_result_opens_only_with_its_own_solution(clean, tmp_path):
    clean.save(tmp_path / "a", map=False)
    netdesign.evaluate(clean.network).save(tmp_path / "b", map=False)
    shutil.copy(tmp_path / "b" / "solution.npz", tmp_path / "a")
    with pytest.raises(InputError, match=r"solution\.npz is not the one that was saved"):
        netdesign.open_result(tmp_path / "a")


def test_edits_to_a_summary_have_no_effect(clean, tmp_path):
    file = clean.save(tmp_path / "a", map=False) / "summary.json"
    edits = {"stop": "optimal", "selection": "exact", "solve_seconds": {}, "format_version": 1}
    file.write_text(json.dumps(json.loads(file.read_bytes()) | edits))
    assert netdesign.open_result(tmp_path / "a").summary == clean.summary


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_comparison_that_is_killed_between_its_summaries_is_saved_again_with_nothing_left_over(tmp_path):
    script = """if True:
        import os, signal, sys
        from pathlib import Path
        from netdesign.comparing.archive import Archive

        def kill(event, arguments):
            if event == "os.rename" and Path(arguments[1]).name == "a.csv":
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(kill)
        Archive(Path(sys.argv[1])).write(dict.fromkeys(["a.csv", "b.csv"], lambda to: to.write_text("new")))
    """
    archive = Archive(tmp_path / "out")

    def write(text):
        archive.write(dict.fromkeys(["a.csv", "b.csv"], lambda to: to.write_text(text)))

    write("old")
    assert subprocess.run([sys.executable, "-c", script, archive.folder]).returncode == -signal.SIGKILL
    assert [file.read_text() for file in sorted(archive.folder.glob("*.csv"))] == ["old", "new"]
    write("last")
    assert sorted(file.name for file in archive.folder.iterdir()) == ["a.csv", "b.csv", "comparison.json"]
