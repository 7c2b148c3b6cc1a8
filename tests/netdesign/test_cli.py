import json
import signal
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytest

import netdesign
from netdesign.api import designing
from netdesign.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder; gives its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        with pytest.raises(SystemExit) as leaving:
            main(args)
        return leaving.value.code, *capsys.readouterr()

    return run


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_bytes())


def test_design_saves_under_the_networks_name_and_is_quiet_when_piped(run):
    netdesign.design(netdesign.load("three-stations"))  # so that no notice of compiling is due
    status, out, err = run("design", "three-stations")
    assert (status, err) == (0, "")
    assert "352.3" in out
    assert summary("results/three-stations")["profit"] == pytest.approx(352.319, rel=1e-5)
    assert Path("results/three-stations/map.html").exists()


def test_help_cuts_no_description_short(run):
    commands = run("--help")[1].partition("Commands:")[2]
    assert "design" in commands
    assert "..." not in commands


def test_a_terminal_gets_a_progress_bar_on_stderr(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    _, out, err = run("design", "three-stations")
    assert "Designing" in err and "Designing" not in out


def test_a_name_is_neither_a_path_nor_markup(run):
    status, out, _ = run("design", "three-stations", "--set", "name=../[/bold] x", "--set", "demand_factor=2")
    assert status == 0 and out.startswith("../[/bold] x:")
    assert summary("results/bold-x")["profit"] == pytest.approx(2 * 352.319, rel=1e-5)


def test_the_version_is_that_of_the_package(run):
    assert run("--version") == (0, f"netdesign {version('netdesign')}\n", "")


def test_a_result_folder_stands_for_its_table_as_edited(run):
    run("design", "three-stations", "--out", "mine")
    Path("mine/links.csv").write_text("from,to,capacity\nA,B,50\n")
    assert run("evaluate", "three-stations", "--capacities", "mine", "--out", "again")[0] == 0
    assert summary("again")["profit"] == pytest.approx(50 * (3 - 1), rel=1e-4)


def test_evaluate_map_and_explain(run):
    Path("mine.csv").write_text("from,to,capacity\nA,B,50\n")
    run("design", "three-stations")
    assert run("evaluate", "three-stations", "--capacities", "mine.csv")[0] == 0
    designed, evaluated = "results/three-stations", "results/three-stations-evaluated"
    assert summary(evaluated)["profit"] == pytest.approx(50 * (3 - 1), rel=1e-4)
    assert summary(designed)["profit"] > 352

    assert run("map", designed, "--tiles", "none")[0] == 0
    assert '"tiles":"none"' in Path(designed, "map.html").read_text("utf-8")
    assert run("map", designed, evaluated)[0] == 0
    assert '"view":"difference"' in Path(evaluated, "difference-from-three-stations.html").read_text("utf-8")

    assert "50 of 100 travellers ride" in run("explain", evaluated, "--market", "A", "B")[1]
    assert "50 riders go from A to B" in run("explain", evaluated, "--link", "A", "B")[1]
    assert "Mode share" in run("explain", evaluated)[1]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["design", "nowhere"], "nowhere"),
        (["design", "three-stations", "--set", "budget"], "KEY=VALUE"),
        (["design", "three-stations", "--set", "budgte=5"], "budget"),
        (["design", "three-stations", "--solver", "[/magic]"], "[/magic]"),
        (["design", "three-stations", "[/x]"], "[/x]"),
        (["design", "three-stations", "--gamma", "0"], "gamma"),
        (["design", "three-stations", "--time-limit", "nan"], "time"),
        (["evaluate", "three-stations", "--capacities", "absent.csv"], "absent.csv"),
        (["map", "."], "not a netdesign result"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(run, args, message):
    status, out, err = run(*args)
    assert (status, out) == (2, "")
    assert message in err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "option",
    [("--out", "mine"), ("--out", "mine/notes.txt"), ("--tiles", "osm"), ("--context", "absent.gpkg")],
)
def test_outputs_are_checked_before_solving(run, monkeypatch, option):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("mine")
    monkeypatch.setattr(designing, "design", lambda *_, **__: pytest.fail("solved"))
    assert run("design", "seville", *option)[0] == 2


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (OSError(28, "No space left on device", "x.csv"), "Error: No space left on device: x.csv\n"),
        (RuntimeError("two\nlines"), "Error: RuntimeError: two lines\n"),
        (KeyboardInterrupt(), "Interrupted.\n"),
    ],
)
def test_any_other_failure_is_one_line_and_exits_with_1(run, monkeypatch, error, line):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(designing, "design", fail)
    assert run("design", "three-stations") == (1, "", line)


def test_ctrl_c_while_the_program_loads_is_one_line():
    script = (
        "import signal, sys\n"
        "def press_ctrl_c(event, details):\n"
        "    if event == 'import' and details[0] == 'typer':\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "sys.addaudithook(press_ctrl_c)\n"
        "from netdesign.cli import main\n"
        "main(['examples'])"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (1, "Interrupted.\n")


def test_not_converging_is_saved_said_and_exits_with_1(run, monkeypatch):
    result = netdesign.design(netdesign.load("three-stations"))
    stalled = result.response._replace(passengers=replace(result.response.passengers, converged=False))
    monkeypatch.setattr(designing, "design", lambda *_, **__: replace(result, response=stalled))
    status, out, _ = run("design", "three-stations", "--out", "out")
    assert (status, summary("out")["status"]) == (1, "not converged")
    assert "Not converged" in out


def test_ctrl_c_saves_the_best_design_so_far(run, monkeypatch):
    design, pressed = designing.design, []

    def press_once(_, best):
        if best > 0 and not pressed:
            pressed.append(best)
            signal.raise_signal(signal.SIGINT)

    def interrupted(network, **options):
        return design(network, **options | {"progress": press_once})

    monkeypatch.setattr(designing, "design", interrupted)
    status, out, _ = run("design", "seville", "--out", "out", "--time-limit", "20", "--threads", "1")
    assert (status, summary("out")["status"]) == (1, "interrupted")
    assert summary("out")["profit"] >= 0.999 * pressed[0]
    assert "Interrupted: this is the best design found so far." in out


def test_a_result_that_a_killed_save_left_aside_is_pointed_to(run):
    run("design", "three-stations", "--out", "out")
    Path("out").rename("out.previous-0123abcd")
    status, _, err = run("map", "out")
    assert status == 2 and "out.previous-0123abcd" in err


def test_a_real_stall_exits_with_1_and_says_so(run, monkeypatch):
    """Demand barely over capacity, under a huge utility, needs the cure that this switches off."""
    monkeypatch.setattr("solvers.transit.passengers.equilibrium._MOST_DENSE_LINKS", 0)
    Path("stations.csv").write_text("id\nA\nB\n")
    Path("links.csv").write_text("from,to,time,capacity_cost\nA,B,1,1\n")
    Path("markets.csv").write_text("origin,destination,demand,fare,alt_time\nA,B,100,3,2\n")
    Path("network.toml").write_text("time_coefficient = 1\nmode_constant = 1e9\n")
    Path("mine.csv").write_text("from,to,capacity\nA,B,99.999\n")
    status, out, _ = run("evaluate", ".", "--capacities", "mine.csv", "--out", "out")
    assert (status, summary("out")["status"]) == (1, "not converged")
    assert "Not converged" in out


def test_a_new_study_says_when_track_is_free(run):
    Path("stops.csv").write_text("id,lat,lon\nA,41.4,2.1\nB,41.4,2.12\n")
    assert "costs nothing to build" in run("new", "stops.csv", "--out", "free")[1]
    assert (
        "costs nothing"
        not in run(
            "new",
            "stops.csv",
            "--out",
            "paid",
            "--set",
            "capital_cost_per_km=1e6",
            "--set",
            "periods_per_year=3000",
        )[1]
    )


def test_a_folder_of_the_wrong_kind_points_to_the_right_one(run):
    run("design", "three-stations", "--out", "plan")
    status, _, err = run("design", "plan")
    assert status == 2 and "plan/inputs" in err
    run("compare", "three-stations", "--gamma", "10", "--out", "many")
    status, _, err = run("export", "many", "a.xlsx")
    assert status == 2 and "its folder runs" in err
