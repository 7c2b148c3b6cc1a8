"""A study as a whole: what it holds, what is doubted, undoing, and saving to the user's own folder."""

import threading
from dataclasses import replace
from functools import lru_cache

from flask import Response, g, render_template, request, url_for

from netdesign.api.network import Network, check
from netdesign.model.programs import build_program
from netdesign.model.runtime import announce_compiling
from netdesign.results.checking import CheckReport
from netdesign.web.dropping.reading import completed
from netdesign.web.kept import source
from netdesign.web.kept.versions import FILES
from netdesign.web.pages.common import done, download, framed, study_pages, tiles, valid_network
from netdesign.web.pages.packing import zipped
from networks.errors import InputError
from networks.staging import scratch_folder
from solvers.registry import DEFAULT_SOLVER, SOLVERS

pages = study_pages("study")


@pages.get("")
def overview() -> str:
    network, report, refusal = g.study.version.network, None, ""
    try:
        report = network and _checked(network)
    except InputError as error:  # too large to design here
        refusal = str(error)
    return render_template("study.html", report=report, refusal=refusal, source=source.state_of(g.study))


@pages.get("/map")
def candidates() -> Response:
    return framed(_map(valid_network(), tiles()))


@pages.get("/network.zip")
def download_network() -> Response:
    folder = g.study.version.folder
    return download(zipped(folder, (folder / name for name in FILES)), g.study.index.name, ".zip")


@pages.post("/<any(undo, redo):direction>")
def go(direction: str) -> Response:
    steps, said = (
        (-1, f"Undone: {g.study.to_undo}.") if direction == "undo" else (1, f"Redone: {g.study.to_redo}.")
    )
    g.study.go(steps)
    return done("", said=said)


@pages.post("/complete")
def complete() -> Response:
    with scratch_folder() as scratch:
        tables = completed(g.study.version.tables, scratch / "study", **g.study.step.unfinished or {})
    g.study.change("filling in what was missing", tables, unfinished=None)
    return done(url_for(".overview"))


@pages.post("/doubts/checked")
def check_off() -> Response:
    tables = g.study.version.tables
    notes = tuple(note for note in tables.notes if note != request.form["text"])
    g.study.change("checking off a doubt", replace(tables, notes=notes))
    return done("")


@pages.post("/source/save")
def save_there() -> Response:
    earlier = source.save_there(g.study)
    return done(url_for(".overview", earlier=earlier and earlier.name))


@pages.post("/source/read")
def read_again() -> Response:
    source.read_again(g.study)
    return done(url_for(".overview"))


@lru_cache(maxsize=2)
def _checked(network: Network) -> CheckReport:
    report = check(network)
    threading.Thread(target=_load_kernels, args=(network,), daemon=True).start()
    return report


def _load_kernels(network: Network) -> None:
    """Those of a sketch and of a design, while the planner is still reading."""
    announce_compiling()
    for solver in (None, SOLVERS[DEFAULT_SOLVER]):
        build_program(network).load(solver)


@lru_cache(maxsize=2)
def _map(network: Network, tiles: str) -> str:
    return network.map(tiles=tiles).html
