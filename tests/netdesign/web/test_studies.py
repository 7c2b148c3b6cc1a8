"""What the app keeps and refuses, asked for as its pages ask."""

import io
import os
import random
import re
import subprocess
import sys
import time
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netdesign
from netdesign.web.application import application
from netdesign.web.dropping.drop import Drop
from netdesign.web.dropping.opening import open_named
from netdesign.web.editing.typed import shown_number, typed_number
from netdesign.web.kept import study as study_module
from netdesign.web.kept.differences import essence
from netdesign.web.kept.outputs import KeptDesign
from netdesign.web.kept.source import save_there
from netdesign.web.kept.study import Study
from netdesign.web.words import in_app_words
from tests.netdesign.web.planner import OPTIMUM, ROOT, TOWN, write_files

LINES = TOWN | {"lines.csv": "id,stations,headway\nRed,A>B,10", "network.toml": "vehicle_capacity = 50"}
PAGES = ("", "/tables/stations", "/tables/links?all=1", "/tables/lines", "/settings", "/designs", "/draw")


class Caller:
    def __init__(self, folder):
        self.app = application(folder)
        self.client, self.shelf = self.app.test_client(), self.app.extensions["desk"].shelf
        self.address = ""

    @property
    def study(self):
        return Study(self.shelf.folders()[self.address.rpartition("/")[2]])

    @property
    def network(self):
        return netdesign.load(self.study.folder)

    def get(self, page=""):
        return self.client.get(self.address + page, headers={"Accept": "text/html"}, follow_redirects=True)

    def post(self, page, **fields):
        answer = self.client.post(self.address + page, data={"revision": self.study.index.revision} | fields)
        assert answer.status_code in (200, 422), answer.json
        if answer.json.get("job"):
            (job := self.app.extensions["desk"].jobs.last).wait()
            return {"error": str(job.error)} if job.error else {"go": job.outcome}
        return answer.json

    def drop(self, files, **choices):
        sent = [
            (io.BytesIO(own.encode() if isinstance(own, str) else own), name) for name, own in files.items()
        ]
        review = self.client.post("/files", data={"files": sent}).json["go"]
        for what, value in choices.items():
            self.client.post(f"{review}/choice", data={"what": what, "value": value})
        assert self.client.get(review).status_code == 200
        answer = self.client.post(f"{review}/open").json
        self.address = answer.get("go", "")
        return answer


@pytest.fixture
def caller(tmp_path):
    return Caller(tmp_path / "studies")


def packed(folder):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for file in folder.rglob("*"):
            archive.write(file, f"inner/{file.relative_to(folder)}")
    return content.getvalue()


@pytest.mark.parametrize("form", ["files", "zip", "xlsx", "gpkg", "geojson", "gmns", "result", "result.xlsx"])
def test_a_network_is_the_same_however_it_is_packed(caller, tmp_path, form):
    town = netdesign.load(write_files(tmp_path / "town", TOWN))
    own = netdesign.design(town) if "result" in form else town
    if form in ("gmns", "result"):
        netdesign.export(own, tmp_path / "out") if form == "gmns" else own.save(tmp_path / "out")
    if form in ("zip", "gmns", "result"):
        files = {"any.zip": packed(tmp_path / ("town" if form == "zip" else "out"))}
    else:
        files = (
            TOWN
            if form == "files"
            else {f"a.{form}": netdesign.export(own, tmp_path / f"a.{form}").read_bytes()}
        )
    assert "error" not in caller.drop(files)
    assert netdesign.design(caller.network).profit == pytest.approx(OPTIMUM, rel=1e-4)
    assert ("By the default search" in caller.get("/designs").text) == (form == "result")


@pytest.mark.parametrize("format_version", [1, 2])
def test_every_stored_result_opens_with_its_design(caller, format_version):
    results = sorted((ROOT / f"tests/saved/format-{format_version}").glob("**/summary.json"))
    assert results
    for summary in results:
        caller.address = f"/study/{open_named(caller.shelf, str(summary.parent))}"
        for page in ("/designs?table=links", "/phasing", "/business-case"):
            assert caller.get(page).status_code == 200
        page = caller.get("/designs").text
        # A rule may have changed since, and then both the list and the design say so.
        assert ("<mark>as it was" in page) == ("Since then" in page) <= ("changed-rules" in summary.parts), (
            summary
        )


@pytest.mark.parametrize(("origins", "from_a"), [("rows", 10), ("columns", 30)])
def test_trips_between_zones_are_read_the_chosen_way_round(caller, origins, from_a):
    zones = "zone,lat,lon\n1,37.381,-5.99\n2,37.391,-5.97\n"
    assert "error" not in caller.drop(
        {"a.csv": TOWN["stations.csv"], "my zones.csv": zones, "b.csv": ",1,2\n1,0,10\n2,30,0"},
        origins=origins,
    )
    markets = caller.network.markets.to_frame().set_index(["origin", "destination"])
    assert markets["demand"]["A", "B"] == from_a


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"notes.txt": "Build it."}, "No file is used"),
        ({"links.csv": TOWN["links.csv"]}, "No file holds the stations"),
        (TOWN | {"links.csv": "from,to,time,time\nA,B,1,2"}, "2 columns could be time"),
        (TOWN | {"markets.csv": "origin,destination,demand\nA,B,1,2,3"}, "more cells than the header"),
        (TOWN | {"network.toml": "budget = = 1"}, "network.toml"),
        (TOWN | {"markets.csv": "origin,destination,demand\n"}, "has no trips"),
        ({"trips.txt": "a", "stop_times.txt": "b"}, "has no file"),
    ],
)
def test_what_could_not_be_mended_later_is_not_opened(caller, files, problem):
    error = caller.drop(files)["error"]
    assert problem in error and ".drops" not in error
    assert not caller.shelf.folders()


def test_a_list_of_stations_with_a_fault_is_mended_and_then_completed(caller):
    caller.drop({"s.csv": TOWN["stations.csv"].replace("37,41", "north")})
    assert "Stations, row 4: lat is not a number" in caller.get().text
    assert "north" in caller.post("/complete")["error"]
    caller.post("/tables/stations/cell", row=4, column="lat", value="37,41")
    caller.post("/complete")
    assert (len(caller.network.links), len(caller.network.markets)) == (6, 6)
    assert "Fill in what is missing" not in caller.get().text


def test_counts_for_a_day_can_be_opened_and_the_study_made_to_fit_them(caller):
    caller.drop({"s.csv": TOWN["stations.csv"], "gates.csv": "from,to,trips_per_day\nA,C,900\n"})
    assert [fault.problem[:13] for fault in caller.study.version.faults] == ["the period is"]
    caller.post("/settings", key="period_minutes", value="1440")
    assert "not complete" in caller.post("/designs")["error"]
    caller.post("/complete")
    assert len(caller.network.links) == 6 and caller.network.markets.demand.tolist() == [900]


def test_a_plan_beside_a_network_is_not_taken_for_todays_lines(caller):
    caller.drop(TOWN | {"plan.csv": LINES["lines.csv"]})
    assert caller.network.lines is None


def test_the_period_in_a_header_stays_a_fault_until_it_is_the_studys(caller):
    caller.drop(TOWN | {"markets.csv": TOWN["markets.csv"].replace("demand", "trips_per_day")})
    caller.post("/tables/markets/cell", row=2, column="fare", value="2")
    assert caller.study.version.faults
    caller.post("/settings", key="period_minutes", value="1440")
    assert caller.network.markets.demand.tolist() == [100] * 3


def test_a_station_keeps_its_links_trips_and_lines_under_another_id_or_name(caller):
    caller.drop(LINES | {"lines.csv": "id,stations,headway\nRed,Abbey > Gràcia,10"})
    before = netdesign.evaluate(caller.network).riders
    caller.post("/tables/stations/cell", row=2, column="name", value="Priory")
    caller.post("/tables/stations/cell", row=3, column="id", value="G")
    assert "of its own" in caller.post("/tables/stations/cell", row=3, column="id", value="A")["error"]
    assert netdesign.evaluate(caller.network).riders == before > 0


def test_a_gesture_that_would_spoil_the_study_is_refused(caller):
    caller.drop(LINES)
    revision = caller.study.index.revision
    assert "forbidden" in caller.post("/draw/gestures/limit-link", key=0, limit="forbidding")["error"]
    assert "Red calls at Abbey" in caller.post("/draw/gestures/delete-station", key="A")["error"]
    assert caller.study.index.revision == revision and len(list(caller.study.folder.glob(".history/*/"))) == 1


def test_a_gesture_that_leaves_no_answer_is_taken_back(caller):
    caller.drop(TOWN | {"network.toml": 'objective = "travel_time"\nnew_lines = 1\nmax_departures = 6'})
    answer = caller.post("/draw/gestures/limit-link", key=0, limit="forbidding")
    assert (
        "every trip must be served" in answer["error"] and answer["revision"] == caller.study.index.revision
    )
    assert caller.network.links.is_allowed.all() and not caller.study.to_redo


def test_a_new_station_gives_no_trips_to_others_and_leaves_no_trace(caller):
    caller.address = f"/study/{caller.shelf.add_example('seville-lines')}"
    before = essence(caller.network)
    caller.post("/draw/gestures/add-station", east=-6.03, north=37.38)
    assert caller.network.markets.is_estimated.any()
    caller.post("/draw/gestures/delete-station", key="new")
    assert essence(caller.network) == before

    study = caller.study
    markets = study.version.tables.markets
    counted = markets[(markets["origin"] != "NER") & (markets["destination"] != "NER")]
    study.change("", replace(study.version.tables, markets=counted))
    assert "to Nervión too" in caller.post("/draw/gestures/add-station", east=-6.03, north=37.38)["parts"]
    assert not caller.network.markets.is_estimated.any()


def test_a_links_own_limit_outlasts_a_commitment(caller):
    caller.drop(TOWN)
    caller.post("/tables/links/cell", row=2, column="max_capacity", value="60")
    assert "error" in caller.post("/draw/gestures/limit-link", key=0, limit="committing", value="61")
    for limit in ("committing", "freeing"):
        assert "error" not in caller.post("/draw/gestures/limit-link", key=0, limit=limit, value="60")
    assert caller.network.links.max_capacity[0] == 60


def test_a_sketch_follows_a_stations_new_id_and_parallel_links_by_their_ids(caller):
    links = "id,from,to,time,capacity_cost\nbus,A,B,9,1\nmetro,A,B,4,1\n"
    caller.drop(TOWN | {"links.csv": links})
    for link, places in enumerate((10, 70)):
        caller.post("/draw/gestures/set-capacity", key=link, value=places)
    caller.post("/draw/keep")
    caller.post("/tables/links/delete", row=2)
    assert re.findall("<li>(Links.*?)</li>", caller.get("/designs").text) == [
        "Links deleted: Abbey to Gràcia."
    ]
    caller.post("/tables/stations/cell", row=2, column="id", value="Z")
    assert caller.get("/draw/view?map=1").json["data"]["designs"][0]["links"]["capacity"] == [70]


def test_a_line_takes_the_parallel_link_that_comes_back_and_gets_a_way_back_where_none_is(caller):
    links = "id,from,to,time,capacity_cost\nbus,A,B,9,1\nmetro,A,B,4,1\nbus,B,A,9,1\nlast,B,C,6,2\n"
    own = {
        "stations.csv": "id\nA\nB\nC",
        "links.csv": links,
        "network.toml": "new_lines = 1\nvehicle_capacity = 9",
    }
    caller.drop(TOWN | own)
    caller.post("/draw/gestures/new-line", start="A", end="B")
    answer = caller.post("/draw/gestures/extend-line", key="L1", end="C", **{"from": "last"})
    assert "C to B has a time of 6" in answer["parts"]
    assert answer["data"]["designs"][0]["lines"]["round_trip_time"] == [30]
    for headway in ("1e12", "1e-9"):
        assert (
            "Give a headway of" in caller.post("/draw/gestures/set-headway", key="L1", value=headway)["error"]
        )
    answer = caller.post("/draw/gestures/set-headway", key="L1", value="6.67")
    assert answer["data"]["designs"][0]["lines"]["departures"] == [9]


def test_a_study_becomes_one_of_lines_and_is_as_it_was_again(caller):
    caller.drop(TOWN)
    before = essence(caller.network)
    caller.post("/draw/gestures/set-capacity", key=0, value="50")
    caller.post("/settings/lines")
    assert "error" not in caller.post("/draw/gestures/new-line", start="A", end="C")
    caller.post("/settings/capacities")
    assert essence(caller.network) == before
    assert caller.get("/draw/view?map=1").json["data"]["designs"][0]["links"]["capacity"][0] == 50


def test_dropped_settings_join_those_that_there_are(caller):
    caller.drop(TOWN)
    sent = {"files": (io.BytesIO(b"budget = 50"), "more.toml"), "study": "town"}
    review = caller.client.post("/files", data=sent).json["go"]
    caller.client.post(f"{review}/open", data={"revision": caller.study.index.revision})
    assert (caller.network.settings.budget, caller.network.settings.time_coefficient) == (50, 0.25)


def test_bare_tables_without_coordinates_open_without_a_fault(caller):
    caller.drop({"stations.csv": "id\nA\nB", "b.csv": "from,to,time\nA,B,4", "c.csv": "from,to,trips\nA,B,9"})
    assert any("the other mode goes along the links" in note for note in caller.network.notes)


def test_no_two_designs_have_one_name(caller):
    caller.drop(TOWN)
    for page in ("/designs", "/designs/design/delete", "/designs", "/designs/design/restore"):
        caller.post(page)
    assert sorted(each.title for each in KeptDesign.all(caller.study).values()) == ["Design", "Design 2"]
    assert "another tab" in caller.post("/designs/design/rename", value="Mine", was="Earlier")["error"]


def test_a_commitment_shows_in_a_sketch_of_today(caller):
    caller.drop(TOWN)
    answer = caller.post("/draw/gestures/limit-link", key=0, limit="committing", value="30")
    assert answer["data"]["designs"][0]["links"]["flow"] == pytest.approx([30, 30, 0, 0], rel=1e-4)


def test_a_damaged_study_is_named_and_hides_no_other(caller):
    caller.drop(TOWN)
    (caller.study.folder / ".history/index.json").write_text("{")
    caller.drop(TOWN)
    home = caller.client.get("/").text
    assert "is damaged" in home and "/study/town-2" in home


def test_a_line_that_can_no_longer_run_is_named_and_comes_back(caller):
    caller.drop(TOWN | {"network.toml": "new_lines = 1\nvehicle_capacity = 50"})
    caller.post("/draw/gestures/new-line", start="A", end="C")
    assert "L1 is left out" in caller.post("/draw/gestures/limit-link", key=2, limit="forbidding")["parts"]
    assert caller.post("/draw/gestures/limit-link", key=2, limit="freeing")["data"]["designs"][0]["lines"][
        "id"
    ]


def test_a_new_station_gets_trips_in_its_own_coordinates_and_a_line_gets_a_link_to_it(caller):
    from pyproj import Transformer

    stations = netdesign.load("seville").tables.stations
    to_metres = Transformer.from_crs(4326, 25830, always_xy=True).transform
    x, y = to_metres(stations["lon"], stations["lat"])
    caller.drop({"s.csv": stations[["id", "name"]].assign(x=x, y=y).to_csv(index=False)}, crs="EPSG:25830")
    caller.post("/draw/gestures/add-station", east=-6.03, north=37.38)
    assert caller.network.stations.x[-1] == pytest.approx(to_metres(-6.03, 37.38)[0], abs=0.01)
    assert "a link was added" in caller.post("/draw/gestures/new-line", start="new", end="JER")["parts"]
    sketch = netdesign.evaluate(caller.network, lines=caller.study.folder / "sketch/lines.csv")
    assert sketch.indicators["design"]["estimated_riders"] == sketch.riders > 0


def test_a_design_is_evaluated_again_only_if_it_still_fits(caller):
    caller.drop(TOWN)
    caller.post("/designs")
    caller.post("/settings", key="cost_factor", value="2")
    again = caller.post("/designs/design/again")["go"].rpartition("=")[2]
    assert netdesign.open_result(caller.study.folder / "designs" / again).profit == pytest.approx(
        OPTIMUM / 2, rel=1e-4
    )
    assert "Cost factor was 1, and is now 2" in caller.get(f"/designs?design={again}&against=design").text
    caller.post("/tables/links/cell", row=2, column="max_capacity", value="5")
    assert "no longer fits" in caller.post("/designs/design/again")["error"]


def test_a_comparison_that_was_cut_short_goes_on(caller):
    caller.drop(TOWN)
    caller.post("/designs")
    caller.post("/compare", first="cost_factor", design="design", **{"first-value": ["1", "2,0"]})
    folder = next(caller.study.folder.glob("comparisons/*"))
    runs = pd.read_csv(folder / "compare.csv")
    assert sorted(runs["profit"]) == pytest.approx([0, 0, OPTIMUM / 2, OPTIMUM], rel=1e-4)
    (folder / "report.html").unlink()
    (folder / "about.json").write_text((folder / "about.json").read_text().replace("is_whole", "other"))
    assert "not finished" in caller.get("/compare").text
    caller.post(f"/compare/{folder.name}/resume")
    assert "not finished" not in caller.get("/compare").text and (folder / "report.html").exists()


def test_a_change_made_outside_the_app_is_a_step_that_can_be_undone(caller):
    caller.drop(TOWN)
    seen, file = caller.study.index.revision, caller.study.folder / "network.toml"
    file.write_text(file.read_text() + "budget = 7\n")
    late = caller.client.post(
        f"{caller.address}/settings", data={"revision": seen, "key": "budget", "value": "9"}
    )
    assert late.status_code == 409 and 'value="7"' in caller.get("/settings").text
    (caller.study.folder / "links.csv").write_bytes(b"\0")
    assert "Undo the change made outside the app" in caller.get().text
    caller.post("/undo")
    assert caller.network.settings.budget == 7 and "my own remark" in file.read_text()


def test_a_folder_opened_again_is_the_same_study_with_what_has_changed_there(caller, tmp_path):
    own = write_files(tmp_path / "own", TOWN)
    caller.address = f"/study/{open_named(caller.shelf, str(own))}"
    caller.post("/settings", key="budget", value="5")
    assert caller.address.endswith(open_named(caller.shelf, str(own))) and caller.network.settings.budget == 5
    write_files(own, {"links.csv": "from,to,time,capacity_cost\nA,B,9,1\n"})
    assert caller.address.endswith(open_named(caller.shelf, str(own)))
    assert caller.network.settings.budget == 5 and "Its files have changed since" in caller.get().text
    caller.post("/source/read")
    assert (caller.network.links.time.tolist(), caller.network.settings.budget) == ([9], None)
    write_files(own, {"links.csv": "from,to,time,capacity_cost\nA,B,10,1\n"})
    open_named(caller.shelf, str(own))  # with nothing of its own to lose, the study follows
    assert caller.network.links.time.tolist() == [10]
    assert isinstance(open_named(caller.shelf, str(write_files(tmp_path / "odd", {"a.csv": "x"}))), Drop)


def test_saving_to_a_folder_with_a_workbook_keeps_the_workbook_aside(caller, tmp_path):
    own = write_files(tmp_path / "own", {"network.toml": TOWN["network.toml"]})
    with pd.ExcelWriter(own / "all.xlsx") as sheets:
        for kind, table in netdesign.load(write_files(tmp_path / "town", TOWN)).tables.frames.items():
            table.to_excel(sheets, sheet_name=kind, index=False)
    book = (own / "all.xlsx").read_bytes()
    caller.address = f"/study/{open_named(caller.shelf, str(own))}"
    caller.post("/settings", key="budget", value="5")
    save_there(caller.study)
    assert sorted(file.name for file in own.iterdir()) == ["all.xlsx", "earlier", "network.toml"]
    assert netdesign.load(own).settings.budget == 5
    caller.post("/tables/links/cell", row=2, column="time", value="5")
    assert "first moves all.xlsx" in caller.get().text
    assert (save_there(caller.study) / "all.xlsx").read_bytes() == book
    assert netdesign.load(own).fingerprint == caller.network.fingerprint


def test_only_the_last_steps_are_kept(caller, monkeypatch):
    monkeypatch.setattr(study_module, "MOST_STEPS", 2)
    caller.drop(TOWN)
    for budget in range(1, 6):
        caller.post("/settings", key="budget", value=budget)
    for _ in range(4):
        caller.post("/undo")
    assert caller.network.settings.budget == 3 and len(list(caller.study.folder.glob(".history/*/"))) == 3


@pytest.mark.parametrize("seed", range(2))
def test_random_edits_never_break_a_page_and_all_can_be_undone(caller, seed):
    draw = random.Random(seed)
    caller.drop(LINES if seed % 2 else TOWN)
    first = caller.network.fingerprint
    texts = ["", "0", "2,5", "-1", "1e400", "A", "Cerro", "A > C", "=1+1", "n/a", "1,000", "7", "x\ny", "yes"]
    columns = {
        "stations": "id name lat through",
        "links": "from to time max_capacity project",
        "markets": "origin demand fare",
        "lines": "id stations headway",
    }
    gestures = [
        "add-station",
        "move-station",
        "add-link",
        "new-line",
        "extend-line",
        "trim-line",
        "set-headway",
        "set-capacity",
        "set-project",
        "delete-line",
        "delete-station",
        "liken-station",
    ]
    for _ in range(25):
        kind, value = draw.choice(list(columns)), draw.choice(texts)
        rows = list(getattr(caller.study.version.tables.frames.get(kind), "index", ()))
        ends = {name: draw.choice(["A", "B", "C", "new"]) for name in ("start", "end")}
        place = {"east": draw.uniform(-6, -5.9), "north": draw.uniform(37.3, 37.4), "from": "first"}
        page, fields = draw.choice(
            [
                (
                    "/settings",
                    {"key": draw.choice(["budget", "two_way", "new_lines", "objective", "stages"])},
                ),
                (
                    f"/tables/{kind}/add",
                    {f"new:{name}": draw.choice(texts) for name in columns[kind].split()},
                ),
                *[
                    (f"/tables/{kind}/{verb}", {"row": row, "column": draw.choice(columns[kind].split())})
                    for verb in ("cell", "delete")
                    for row in rows[-1:]
                ],
                *[
                    (
                        f"/draw/gestures/{draw.choice(gestures)}",
                        {"key": draw.choice(["A", "C", "1", "Red"])} | ends | place,
                    )
                ]
                * 3,
            ]
        )
        caller.post(page, value=value, **fields)
        assert caller.get(draw.choice(PAGES)).status_code == 200
        if caller.study.version.faults and draw.random() < 0.7:
            caller.post("/undo")
    assert caller.study.index.at
    while caller.study.to_undo:
        caller.post("/undo")
    assert caller.network.fingerprint == first


_EDITING = """
import sys
from dataclasses import replace
from pathlib import Path
from netdesign.web.kept.study import Study
for number in range(1, 10**6):
    study = Study(Path(sys.argv[1]))
    tables = study.version.tables
    links = tables.links.assign(time=float(number))
    study.change("edit", replace(tables, links=links, settings=tables.settings | {"budget": number}))
    print(number, flush=True)
"""


def test_a_kill_leaves_the_last_step_or_the_next(caller):
    caller.drop(TOWN)
    for delay in (0.004, 0.017):
        command = [sys.executable, "-c", _EDITING, caller.study.folder]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONPATH": str(ROOT)}
        ) as child:
            lines = [child.stdout.readline(), child.stdout.readline()]
            time.sleep(delay)
            child.kill()
            last = int([*lines, *child.stdout][-1])
        assert caller.get().status_code == 200
        assert caller.network.settings.budget == caller.network.links.time[0] in (last, last + 1)


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("POST", {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}, 200),
        ("POST", {"Origin": "http://elsewhere.invalid"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("POST", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("GET", {"Host": "elsewhere.invalid"}, 400),
    ],
)
def test_only_the_apps_own_pages_may_call_it(caller, method, headers, status):
    page = "/examples" if method == "POST" else "/"
    answer = caller.client.open(page, method=method, headers=headers, data={"name": "three-stations"})
    assert answer.status_code == status
    assert bool(caller.shelf.folders()) == (method == "POST" and status == 200)


@given(
    st.floats(-1e15, 1e15).map(lambda number: round(number, 3))
    | st.integers(0, 99_999).map(lambda n: n / 1000)
)
def test_a_number_as_it_is_shown_is_read_back(number):
    assert typed_number(shown_number(number), "budget") == pytest.approx(number, rel=1e-4)
    assert np.isclose(typed_number(shown_number(number, digits=15), "budget"), number, 1e-14, 0)


def test_messages_name_pages_and_fields_and_leave_the_users_words():
    said = (
        "links.csv, row 2: max_capacity is 'see links.csv --date'. Set line_speed in network.toml, or --crs."
    )
    expected = "Links, row 2: max capacity is 'see links.csv --date'. Set line speed in Settings, or “Crs”."
    assert in_app_words(said) == expected
