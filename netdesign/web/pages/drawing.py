"""The map on which the study and a sketch of a plan are edited."""

from pathlib import PureWindowsPath

from flask import Response, g, render_template, request, url_for

from maps.page import map_page
from netdesign.api.designing import design
from netdesign.api.result import Result
from netdesign.results.drawing import sketch_data
from netdesign.web.editing.gestures import GESTURES, Gesture, Subject
from netdesign.web.editing.plans import plan_in, plan_kind, plan_of
from netdesign.web.editing.sketch import Sketch, sketch_of
from netdesign.web.editing.track import has_places
from netdesign.web.jobs import Job
from netdesign.web.kept.outputs import KeptDesign
from netdesign.web.kept.study import TODAY
from netdesign.web.pages.common import done, found, framed, study_pages, tiles, valid_network
from netdesign.web.pages.designs import kept, start_design
from netdesign.web.pages.sketch_panel import link_marks, panel_of
from networks.errors import InputError, some
from networks.log import Log
from networks.notes import Rank
from networks.staging import scratch_folder

pages = study_pages("drawing")


@pages.get("/draw")
def show() -> str:
    network, designs = g.study.version.network, KeptDesign.all(g.study)
    has_lines = bool(network) and network.lines is not None
    bases = {slug: each for slug, each in designs.items() if ("transfers" in each.summary) == has_lines}
    return render_template(
        "draw.html",
        is_ready=network and not g.study.step.unfinished,
        bases=bases,
        has_lines=has_lines,
        has_places=network and has_places(network),
    )


@pages.get("/draw/map")
def sketch_map() -> Response:
    return framed(map_page(sketch_data(_sketch().own.result, tiles())), is_apart=False)


@pages.get("/draw/view")
def view() -> Response:
    return _answer(
        Subject(request.args.get("kind", ""), request.args.get("key", "")), [], "map" in request.args
    )


@pages.post("/draw/gestures/<name>")
def gesture(name: str) -> Response:
    own, before = Gesture(g.study, valid_network(), request.form), g.study.index.revision
    subject = found(GESTURES, name)(own)
    try:
        return _answer(subject, own.said, has_map=True)
    except Exception:  # a study that is valid may still have no answer, as where all must ride and cannot
        if g.study.index.revision != before:
            g.study.take_back()
        raise


@pages.post("/draw/start")
def start() -> Response:
    if not (slug := request.form["value"]):
        g.study.start_sketch()
        return done(url_for(".show"))
    base, kind = kept(slug), plan_kind(valid_network())
    if plan_kind(base.result.network) != kind:
        raise InputError(f"This is a study of {kind}, and that design is not.")
    g.study.start_sketch(base.title, {kind: plan_of(base.result)})
    return done(url_for(".show"))


@pages.post("/draw/file")
def take_file() -> Response:
    network, sent, log = valid_network(), request.files["files"], Log()
    with scratch_folder() as scratch:
        sent.save(file := scratch / f"The plan{PureWindowsPath(sent.filename or '').suffix}")
        g.study.change(f"reading {sent.filename}", sketch={plan_kind(network): plan_in(network, file, log)})
    return _answer(Subject(), [note for note in log.notes if note.rank == Rank.DOUBT], has_map=True)


@pages.post("/draw/keep")
def keep() -> Response:
    if (sketch := _sketch()).own.left_out:
        raise InputError(f"{some(sketch.own.left_out)} cannot run. Mend or delete that first.")
    return start_design("Saving the sketch", "Sketch", lambda _: sketch.own.evaluated(), _origin(sketch))


@pages.post("/draw/improve")
def improve() -> Response:
    network, sketch = valid_network(), _sketch()

    def solve(job: Job) -> Result:
        return design(network, start=sketch.own.result, progress=job.report, cancel=job.cancel)

    return start_design("Improving the sketch", "Improved sketch", solve, _origin(sketch))


def _sketch() -> Sketch:
    return sketch_of(g.study, valid_network())


def _origin(sketch: Sketch) -> str:
    return "a sketch on " + ("today's network" if sketch.base_name == TODAY else f"“{sketch.base_name}”")


def _answer(subject: Subject, said: list[str], has_map: bool) -> Response:
    sketch = _sketch()
    panel = panel_of(sketch, subject)
    return done(
        data=sketch_data(sketch.own.result, tiles()) if has_map else None,
        marks=link_marks(sketch.own.result.network),
        selected=(subject if subject.kind in panel else Subject())._asdict(),
        parts=render_template("draw_parts.html", said=said, **panel),
    )
