"""The app in headless Chromium, as a planner uses it."""

import re
import signal
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import netdesign
from tests.netdesign.web.planner import HOSTILE, OPTIMUM, SHARE, TOWN, App, write_files


def near(value):
    return pytest.approx(value, abs=0.06 if abs(value) < 100 else 0.51)


# Nothing is lost


def test_work_is_there_after_a_kill_and_after_a_stop(planner_at, tmp_path):
    with App(tmp_path / "studies") as first:
        planner = planner_at(first)
        planner.open(TOWN)
        planner.design()
        planner.go("Compare")
        for number, budget in enumerate(("50", "200", "400"), 1):
            planner.type(f"First value {number}", budget)
        planner.run("Run the comparison")
        planner.go("Draw")
        planner.pick_link("Abbey", "Gràcia")
        planner.type("Capacity to Gràcia", "50")
        planner.go("Settings")
        planner.type("Budget", "80")
    expect(planner.page.locator("#offline")).to_be_visible()

    with App(tmp_path / "studies") as second:
        planner = planner_at(second)
        planner.page.get_by_role("link", name="Town").click()
        planner.go("Settings")
        expect(planner.field("Budget")).to_have_value("80")
        planner.go("Compare")
        expect(planner.page.frame_locator("iframe").locator(".advice")).to_contain_text("budget 200")
        runs = pd.read_csv(planner.download("Table of runs", tmp_path))
        assert runs["profit"].tolist() == pytest.approx([100, OPTIMUM, OPTIMUM], rel=1e-4)
        planner.go("Draw")
        assert planner.row("sketch-figures", "Riders") == [50, 50]
        planner.press("Undo")
        planner.go("Design")
        assert planner.row("indicators", "Profit")[0] == near(OPTIMUM)
        expect(planner.page.locator("#since")).to_be_empty()

        folder = planner.folder
        assert netdesign.evaluate(folder, folder / "sketch/capacities.csv").profit == pytest.approx(100)
        assert netdesign.open_result(folder / "designs/design").profit == pytest.approx(OPTIMUM, rel=1e-4)
        if sys.platform != "win32":
            planner.page.get_by_label("Time limit").fill("600")
            planner.press("Design the")
            expect(planner.page.locator("#job")).to_contain_text("best so far")
            second.process.send_signal(signal.SIGINT)
            assert second.process.wait(60) == 0
            assert netdesign.open_result(folder / "designs/design-2").status == "interrupted"


def test_edits_outlast_other_pages_a_reload_a_job_and_another_study(planner):
    page = planner.page
    planner.open(TOWN)
    first = page.url
    planner.go("Settings")
    planner.field("Budget").fill("123")
    planner.go("Tables", "Links")
    planner.field("time, row 2").fill("5")
    page.reload()
    expect(planner.field("time, row 2")).to_have_value("5")
    planner.idle()
    planner.field("from, new row").fill("Cerro")
    planner.go("Compare")
    planner.field("First value 1").fill("77")
    planner.go("Design")
    page.get_by_label("Time limit").fill("600")
    planner.press("Design the")
    planner.go("Settings")
    planner.field("Fare flat").fill("still typing")
    planner.another_tab().press("Stop")
    expect(page.locator("#job")).to_contain_text("Designing has ended")
    expect(planner.field("Fare flat")).to_have_value("still typing")
    planner.press("Dismiss")

    planner.open_example("three-stations")
    page.goto(first)
    planner.go("Compare")
    expect(planner.field("First value 1")).to_have_value("77")
    planner.go("Tables", "Links")
    expect(planner.field("from, new row")).to_have_value("Cerro")
    network = netdesign.load(planner.folder)
    assert (network.settings.budget, network.links.time[0]) == (123, 5)
    planner.go("Design")
    expect(page.locator("#made")).to_contain_text("stopped by hand")


def test_a_deletion_takes_only_what_is_shown_and_can_be_undone(planner):
    page, titles = planner.page, planner.page.locator("#designs tbody th")
    planner.open(TOWN)
    planner.design()
    other = planner.another_tab()
    planner.run("Design the")
    planner.run("Design the")
    page.get_by_role("button", name="Delete").dblclick(delay=60)
    expect(titles).to_have_text(["Design 2", "Design"])
    other.press("Delete")
    page.reload()
    expect(titles).to_have_text(["Design 2"])
    page.get_by_text("Deleted (2)").click()
    planner.press("Restore")
    expect(titles).to_have_text(["Design 3", "Design 2"])

    planner.go("Tables")
    page.get_by_role("button", name="Delete row 3").dblclick(delay=60)
    expect(page.locator(".tabs a")).to_contain_text(["Stations 2", "Links 0", "Markets 0"])
    planner.press("Undo")
    expect(page.locator("#undone")).to_have_text("Undone: deleting row 3 of Stations.")
    expect(page.locator(".tabs a")).to_contain_text(["Stations 3", "Links 4", "Markets 3"])


def test_two_tabs_do_not_overwrite_each_other(planner):
    planner.open(TOWN)
    planner.go("Settings")
    other = planner.another_tab()
    planner.type("Budget", "100")
    expect(other.page.locator("#stale")).to_be_visible()
    other.type("Budget", "200")
    expect(other.refusal).to_contain_text("your change was not made")
    expect(other.field("Budget")).to_have_value("200")
    expect(planner.page.locator("#stale")).to_be_hidden()
    assert netdesign.load(planner.folder).settings.budget == 100


def test_a_folder_is_changed_only_when_saved_to(planner_at, tmp_path):
    own = write_files(tmp_path / "mine", TOWN | {"minutes of the meeting.txt": "Build it."})

    def content():
        return {file.name: file.read_text("utf-8") for file in own.iterdir() if file.is_file()}

    before = content()
    with App(tmp_path / "studies", own) as app:
        planner = planner_at(app)
        planner.go("Tables", "Links")
        planner.type("time, row 2", "5")
        planner.design()
        assert content() == before
        assert len(list(own.iterdir())) == len(before)
        planner.go("Study")
        planner.press("Save there")
        expect(planner.page.locator("#source")).to_contain_text("It holds the study as it is here")
    assert netdesign.load(own).links.time[0] == 5
    assert {name for name in before if content()[name] != before[name]} == {"links.csv"}
    assert next(own.glob("earlier/*/links.csv")).read_text() == before["links.csv"]


# Nothing is misleading


def test_a_fault_stays_until_it_is_mended(planner):
    links = (
        "from;to;time;capacity_cost;max_capacity\nA;B;4;1;15.000\nB;A;4;1;closed\nB;X;6;4;\nC;B;6 min;4;\n"
    )
    planner.open(TOWN | {"links.csv": links, "network.toml": "budjet = 300\ntime_coefficient = 0.25"})
    faults = planner.page.locator(".faults li")
    planner.go("Settings")
    planner.type("Name", "Renamed")
    planner.go("Tables", "Links")
    planner.type("to, row 4", "Cerro")
    expect(faults).to_have_count(3)
    expect(planner.page.locator(".faults")).to_contain_text(
        re.compile("rows 2, 3: max capacity.*budjet", re.S)
    )
    planner.press("Delete row 2")
    expect(planner.field("max capacity, row 2")).to_have_value("closed ?")
    with pytest.raises(netdesign.InputError, match="closed"):
        netdesign.load(planner.folder)
    planner.type("max capacity, row 2", "0")
    planner.type("time, row 4", "6")
    planner.go("Design")
    expect(planner.page.get_by_role("button", name="Design the")).to_be_disabled()
    planner.go("Settings")
    planner.press("Remove budjet")
    expect(faults).to_have_count(0)
    assert netdesign.load(planner.folder).links.max_capacity[0] == 0


def test_rows_are_mended_one_after_another_by_keyboard(planner):
    planner.open(TOWN | {"markets.csv": TOWN["markets.csv"].replace(",100,", ",-1,")})
    planner.page.get_by_role("link", name="Show").click()
    planner.idle()
    planner.field("demand, row 2").select_text()
    planner.page.keyboard.type("1200\n3400\n5600\n", delay=70)
    expect(planner.page.locator(".faults")).to_have_count(0)
    assert netdesign.load(planner.folder).markets.demand.tolist() == [1200, 3400, 5600]


def test_a_typed_number_is_understood_or_refused(planner):
    planner.open(TOWN)
    planner.go("Tables", "Links")
    planner.type("max capacity, row 2", "6,000")
    expect(planner.refusal).to_contain_text("ambiguous")
    expect(planner.field("max capacity, row 2")).to_have_value("6,000")
    planner.type("max capacity, row 2", "6 000")
    planner.type("time, row 3", "4,5")
    expect(planner.refusal).to_be_hidden()
    planner.go("Settings")
    planner.type("Budget", "15.000")
    expect(planner.refusal).to_contain_text("ambiguous")
    network = netdesign.load(planner.folder)
    assert (network.links.max_capacity[0], network.links.time[1], network.settings.budget) == (
        6000,
        4.5,
        None,
    )

    planner.go("Draw")
    planner.pick_link("Abbey", "Gràcia")
    planner.field("Capacity to Gràcia").fill("50 places")
    planner.press("Keep as a design")
    expect(planner.refusal).to_contain_text("Mend that first")

    planner.go("Compare")
    for typed, problem in (("7,500, 12,500", "not a number"), ("7,500", "ambiguous")):
        planner.type("First value 1", typed)
        planner.press("Run the comparison")
        expect(planner.refusal).to_contain_text(problem)
    planner.type("First value 1", "7500")
    planner.type("Second value 1", "2")
    planner.press("Run the comparison")
    expect(planner.refusal).to_contain_text("has values, but no setting")


def test_a_design_says_how_it_was_made_and_what_has_changed(planner):
    page = planner.page
    planner.open(TOWN)
    planner.go("Design")
    page.get_by_label("Gamma").fill("3")
    planner.run("Design the")
    expect(page.locator("#made")).to_contain_text("BLOCC at gamma 3")
    planner.run("Design the")
    expect(page.locator("#made")).to_contain_text("By the default search, seed 0")
    planner.go("Settings")
    planner.type("Budget", "9")
    planner.type("Budget", "")
    for answer in ("Yes", "No"):
        planner.choose("Two way", answer)
    planner.go("Tables", "Links")
    for label, text in (("time", "4.0"), ("max capacity", "5"), ("max capacity", "")):
        planner.type(f"{label}, row 2", text)
    planner.go("Design")
    expect(page.locator("#since")).to_be_empty()
    expect(page.locator("#designs mark")).to_have_count(0)

    planner.go("Tables", "Links")
    planner.press("Delete row 3")
    planner.go("Settings")
    planner.choose("Two way", "Yes")
    planner.go("Design")
    changes = ["Two way was off, and is now on.", "Links deleted: Gràcia to Abbey."]
    expect(page.locator("#since li")).to_have_text(changes)
    expect(page.locator("#designs mark")).to_have_count(2)


def test_a_sketch_is_credited_only_with_its_own_change(planner):
    planner.open(TOWN)
    planner.design()
    planner.press("Draw from it")
    planner.go("Settings")
    planner.page.get_by_text("Scenario factors").click()
    planner.type("Demand factor", "2")
    planner.go("Draw")
    assert planner.row("sketch-figures", "Riders") == [near(200 * SHARE), 0]  # both links are full
    planner.pick_link("Abbey", "Gràcia")
    planner.type("Capacity to Gràcia", "100")
    assert planner.row("sketch-figures", "Riders")[1] == near(100 - 100 * SHARE)
    planner.go("Tables", "Links")
    planner.press("Delete row 3")
    planner.go("Draw")
    expect(planner.page.locator("#said")).to_contain_text("These links are gone: Gràcia to Abbey")
    assert planner.row("sketch-figures", "Riders") == [100, near(100 - 100 * SHARE)]


def test_assumed_values_are_marked_until_they_are_replaced(planner, tmp_path):
    page = planner.page
    planner.open({"places.csv": TOWN["stations.csv"]})
    expect(page.locator("#assumptions")).to_contain_text("line speed = 45")
    planner.go("Settings")
    speed = page.locator(".setting", has=planner.field("Line speed"))
    expect(speed.get_by_text("assumed")).to_be_visible()
    planner.type("Line speed", "30")
    expect(speed.get_by_text("assumed")).to_be_hidden()
    planner.go("Tables", "Markets")
    expect(page.locator("th", has_text="Demand")).to_contain_text("assumed")
    planner.go("Study")
    expect(page.locator("#assumptions")).not_to_contain_text("line speed")

    saved = planner.download("Download the network", tmp_path)
    said = " ".join(netdesign.load(saved).notes)
    assert "demand is not measured" in said and "alt_speed = 22" in said and "line_speed = 45" not in said
    settings = zipfile.ZipFile(saved).read("network.toml").decode()
    assert re.search(r"\nalt_speed = 22 +# ASSUMED", settings)
    assert re.search(r"\nline_speed = 30 +# Running", settings)


def test_what_a_user_has_named_stays_text(planner, tmp_path):
    page = planner.page
    named = {
        "stations.csv": TOWN["stations.csv"].replace("Abbey", HOSTILE),
        "network.toml": f'name = "{HOSTILE}"',
    }
    planner.open(TOWN | named)
    planner.design()
    planner.type("Name of this design", HOSTILE)
    for name in ("Studies", "Study", "Tables", "Settings", "Design", "Draw", "Compare", "Business case"):
        planner.go(name)
        expect(page.get_by_text(HOSTILE).first).to_be_attached()
        assert not any(frame.locator("img[src=x]").count() for frame in page.frames)
        if name == "Studies":
            page.get_by_role("link", name=HOSTILE).click()
    assert planner.download("Download the report", tmp_path).parent == tmp_path


# Files are dropped in


def test_files_under_any_names_are_recognised_and_can_be_corrected(planner, tmp_path):
    page = planner.page
    places = {"Codi": list("ABC"), "Nom": ["Abbey", "Gràcia", "Cerro"], "Latitud": [37.38, 37.39, 37.41]}
    pd.DataFrame(places | {"Longitud": [-5.99, -5.97, -5.96]}).to_excel(
        tmp_path / "Estacions 2027.xlsx", index=False
    )
    own = {
        "trams.csv": "Inici;Fi;Temps (h);capacity_cost\nA;B;0,05;1\nB;C;0,1;4\n",
        "enquesta.csv": ",A,B,C\nA,0,100,0\nB,100,0,100\nC,0,0,0\n",
        "photo.png": "not a table",
    }
    planner.drop(sorted(write_files(tmp_path, own).iterdir()))
    expect(page.locator(".part", has_text="enquesta").locator("select")).to_have_value("markets")
    expect(page.locator(".part", has_text="photo")).to_contain_text("Not used")
    page.locator(".part", has_text="trams").locator("select").first.select_option("links")
    expect(page.get_by_role("button", name="Open the study")).to_be_enabled()
    for header, column in (("Inici", "from"), ("Fi", "to"), ("Temps (h)", "time")):
        planner.choose(f"Read {header} as", column)
    planner.press("Open the study")
    network = netdesign.load(planner.folder)
    assert network.links.time.tolist() == [3, 6] and network.markets.demand.sum() == 300
    assert network.stations.name.tolist() == places["Nom"]

    planner.go("Tables", "Markets")
    planner.drop({"counts 2028.csv": "De,A,Viatges\nA,C,70\n"})
    for header, column in (("De", "origin"), ("A", "destination"), ("Viatges", "demand")):
        planner.choose(f"Read {header} as", column)
    planner.press("Use them in the study")
    replaced = netdesign.load(planner.folder)
    assert replaced.markets.demand.tolist() == [70] and replaced.settings == network.settings


def test_tables_show_names_and_derived_figures_and_take_names(planner):
    shape = '"LINESTRING (-5.99 37.38, -5.99 37.39, -5.97 37.39)"'
    links = f"from,to,capacity_cost,geometry\nA,B,0.123456789,{shape}\n"
    planner.open(TOWN | {"links.csv": links, "network.toml": "line_speed = 60\ntwo_way = true"})
    planner.go("Tables", "Links")
    expect(planner.field("to, row 2")).to_have_value("Gràcia")
    expect(planner.field("capacity cost, row 2")).to_have_value("0.12346")
    expect(planner.field("time, row 2")).to_have_attribute("placeholder", "2.88")  # 1.11 km north, 1.77 east
    planner.type("to, row 2", "cerro")
    expect(planner.field("time, row 2")).to_have_attribute(
        "placeholder", "4.26"
    )  # straight: its shape is gone
    for column, text in (("from", "Gràcia"), ("to", "Cerro"), ("capacity cost", "1")):
        planner.type(f"{column}, new row", text)
    planner.press("Add")
    links = netdesign.load(planner.folder).tables.links
    assert links[["from", "to", "capacity_cost"]].to_numpy().tolist() == [
        ["A", "C", 0.123456789],
        ["B", "C", 1],
    ]


def test_a_real_feed_is_opened_sketched_on_and_given_back(planner, shared_data, tmp_path):
    page = planner.page
    planner.drop([shared_data / "formats/gtfs/nyc_subway_gtfs.zip"])
    expect(page.get_by_label("These files are")).to_have_value("gtfs")
    planner.type("Date", "1999-01-01")
    expect(page.get_by_role("button", name="Open the study")).to_be_disabled()
    assert "--" not in page.inner_text("main")
    planner.type("Date", "")
    planner.press("Open the study")
    assert not re.search(r"--\w|network\.toml", page.text_content("main"))
    planner.go("Tables", "Links")
    planner.type("time, row 2", "-1")
    expect(page.locator(".faults")).to_contain_text("Links, row 2: time is negative")
    planner.press("Undo")

    planner.go("Draw")
    page.locator("#lines button").first.click()
    planner.type("Headway", "60")
    assert planner.row("sketch-figures", "Riders")[1] < 0 and planner.row("sketch-figures", "Cost")[1] < 0
    planner.run("Keep as a design")
    feed = zipfile.ZipFile(planner.download("GTFS feed", tmp_path, "button"))
    assert len(pd.read_csv(feed.open("routes.txt"))) == len(netdesign.load(planner.folder).lines)


# Drawing


def test_lines_are_drawn_retimed_and_improved(planner):
    settings = 'objective = "travel_time"\nmax_departures = 6\nnew_lines = 1'
    planner.open(TOWN | {"network.toml": settings})
    planner.go("Draw")
    planner.press("Draw a line")
    planner.pick("Gràcia", "Cerro")
    expect(planner.page.locator("#said")).to_contain_text("Not every trip is served")
    planner.press("Extend")
    planner.pick("Abbey")
    mean_trip = "Mean trip, as felt"
    row = planner.page.locator("#sketch-figures tr", has_text=mean_trip)
    expect(row).to_contain_text("9.67")  # a wait of 5, and rides of 4, 4 and 6
    planner.type("Headway", "30")
    expect(row).to_contain_text("19.67")
    own = {
        "name": "mine.csv",
        "mimeType": "text/csv",
        "buffer": b"line;stops;headway\nX;Abbey > B > cerro;20",
    }
    planner.page.locator("input[type=file]").set_input_files(own)
    expect(row).to_contain_text("14.67")
    planner.page.locator("#lines button").click()
    planner.press("Drop Cerro")
    planner.press("Undo")
    expect(planner.page.locator("#sketch .card")).to_contain_text("Abbey › Gràcia › Cerro")  # noqa: RUF001
    assert planner.page.frame("editor").evaluate("() => shown.model.designs[0].lines[0].stops.length") == 3
    planner.run("Improve this")
    expect(planner.page.locator("#made")).to_contain_text("starting from a sketch")
    expect(planner.page.locator("#indicators tr", has_text=mean_trip)).to_contain_text("9.667")


def test_stations_and_links_are_added_moved_forbidden_and_committed(planner):
    page = planner.page
    planner.open(TOWN)
    planner.go("Draw")
    east, south = planner.place("Gràcia")[0], planner.place("Abbey")[1]
    planner.press("Add a station")
    page.mouse.click(east, south)
    planner.idle()
    expect(page.locator("#said")).to_contain_text("It has no trips")
    planner.type("Name of the station", "Docks")
    planner.press("Add a link")
    planner.pick("Docks", "Abbey")
    expect(page.locator("#said")).to_contain_text("ASSUMED: Docks to Abbey has a time")
    added = netdesign.load(planner.folder)
    assert (added.stations.lon[3], added.stations.lat[3]) == pytest.approx((-5.97, 37.38), abs=3e-4)

    planner.pick("Docks")
    x, y = planner.place("Docks")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move((x + planner.place("Abbey")[0]) / 2, y, steps=3)
    page.mouse.up()
    expect(page.locator("#said")).to_contain_text("in proportion to their length")
    assert netdesign.load(planner.folder).links.time[4:] == pytest.approx(added.links.time[4:] / 2, rel=0.03)

    planner.pick_link("Abbey", "Gràcia")
    planner.press("Forbid")
    expect(page.frame_locator("iframe").locator("path.forbidden")).to_have_count(1)
    planner.pick_link("Gràcia", "Cerro")
    planner.type("Capacity to Cerro", "10")
    planner.press("Commit")
    assert planner.row("sketch-figures", "Cost") == [80, 80]
    planner.run("Improve this")
    assert planner.row("indicators", "Profit")[0] == 15 - 80


@pytest.fixture
def tile_server():
    """Answers, fails or hangs, as its `mood` says. `asked` lists the paths."""
    released = threading.Event()

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if server.mood == "hangs":
                released.wait()
                return
            self.send_response(200 if server.mood == "answers" else 503)
            self.send_header("Content-Type", "image/svg+xml")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            if server.mood == "answers":
                self.wfile.write(b'<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256"/>')

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        released.set()
        server.shutdown()


def test_streets_come_only_when_asked_for_and_nothing_waits_for_them(planner_at, tile_server, tmp_path):
    address = f"http://127.0.0.1:{tile_server.server_port}/{{z}}/{{x}}/{{y}}.png#Tiles by the town hall"
    with App(tmp_path / "studies", write_files(tmp_path / "town", TOWN), "--tiles", address) as app:
        planner = planner_at(app)
        page, drawn = planner.page, planner.page.frame_locator("iframe")
        planner.design()
        expect(drawn.locator("path.link")).to_have_count(2)
        planner.go("Draw")
        assert not tile_server.asked
        for places, mood in enumerate(("answers", "fails", "hangs"), 1):
            tile_server.mood, tile_server.asked = mood, []
            with page.expect_navigation(wait_until="commit"):
                page.get_by_label("Streets").check() if mood == "answers" else page.evaluate(
                    "() => location.reload()"
                )
            page.wait_for_selector("#sketch-figures")
            planner.pick_link("Abbey", "Gràcia")
            planner.type("Capacity to Gràcia", str(places))
            assert planner.row("sketch-figures", "Riders")[0] == places
            assert tile_server.asked
            assert bool(drawn.locator(".leaflet-tile-loaded").count()) == (mood == "answers")
        expect(drawn.locator(".leaflet-control-attribution")).to_contain_text("Tiles by the town hall")


# The whole study


def test_projects_and_stages_lead_to_a_business_case(planner):
    page = planner.page
    links = "from,to,time,capacity_cost\nA,B,4,1\nB,C,6,0.1\n"
    planner.open(TOWN | {"links.csv": links, "network.toml": "two_way = true\ntime_coefficient = 0.25"})
    for start, end, project in (("Abbey", "Gràcia", "West"), ("Gràcia", "Cerro", "East")):
        planner.go("Draw")
        planner.pick_link(start, end)
        planner.type("Project", project)
    planner.go("Phasing")
    typed = {"Capital cost per km": "100 000", "Periods per year": "3000"}
    typed |= {"Year of stage 1": "2035", "Capital of stage 1": "250 000"}  # enough for either project
    typed |= {"Year of stage 2": "2040", "Capital of stage 2": "250 000"}
    for label, text in typed.items():
        planner.type(label, text)
    planner.run("Design the programme")
    expect(page.locator("#works tbody th")).to_have_text(["Stage 1", "Stage 2", "West", "East"])
    expect(page.frame_locator("iframe").locator("#legend")).to_contain_text(
        re.compile("When it opens.*2035.*2040")
    )
    result = netdesign.open_result(planner.folder / "designs/programme")
    assert result.projects["stage"].tolist() == [1, 2]
    page.get_by_role("link", name="Its business case").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("The net present value is")


_LAYOUT_FAULTS = """() => {
  const linear = (part) => ((part / 255 + 0.055) / 1.055) ** 2.4;
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map(linear)
    .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
  const lines = (cell) => { const range = new Range(); range.selectNodeContents(cell);
    return new Set([...range.getClientRects()].map((box) => Math.round(box.bottom))).size; };
  const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  return [
    ...all("html, #sketch, .scrolls:not(#sheet)").filter((each) => each.scrollWidth > each.clientWidth),
    ...all("td").filter((cell) => /^[-+\\d,.%]+$/.test(cell.innerText) && lines(cell) > 1),
    ...all("small, .quiet").filter((own) => light("243 245 248") / light(getComputedStyle(own).color) < 4.5),
  ].map((each) => each.outerHTML.slice(0, 120));
}"""


def test_every_page_fits_the_screen_and_can_be_read(planner, tmp_path):
    page = planner.page
    planner.open_example("seville-lines")
    planner.design()
    planner.press("Draw from it")
    for names in ("Study", "Tables Links", "Settings", "Draw", "Compare", "Phasing", "Business", "Design"):
        planner.go(*names.split())
        for width in (1024, 1280, 1440):
            page.set_viewport_size({"width": width, "height": 768})
            assert not page.evaluate(_LAYOUT_FAULTS), (width, names)
    planner.go("Links")
    shown = page.inner_text("#sheet")
    assert "Puerta de Jerez" in shown and not re.search(r"\.\d{3}|\de-", shown)
    exported = netdesign.load(planner.download("Excel", tmp_path))
    assert exported.fingerprint == netdesign.load(planner.folder).fingerprint


def test_the_server_listens_on_loopback_only(app):
    sockets = psutil.Process(app.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
