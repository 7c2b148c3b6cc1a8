"""The saved studies, the examples, and the state of the app."""

import math

from flask import Blueprint, Response, jsonify, render_template, request, url_for

from netdesign.model.runtime import is_compiling
from netdesign.web.editing.typed import optional_number
from netdesign.web.kept.outputs import KeptDesign
from netdesign.web.kept.study import Study
from netdesign.web.pages.common import desk, done, found
from netdesign.web.words import in_app_words
from netdesign.wording import amount, error_message
from networks.errors import InputError
from networks.examples import DESCRIPTIONS

pages = Blueprint("home", __name__)

_WATCH = 0.4  # seconds for which a question about a running job waits for it to end


@pages.get("/")
def studies() -> str:
    shelf = desk().shelf
    own, refusals = shelf.studies()
    designs = {slug: len(KeptDesign.all(study)) for slug, study in own.items()}
    return render_template(
        "home.html",
        studies=own,
        refusals=refusals,
        designs=designs,
        examples=DESCRIPTIONS,
        folder=shelf.folder,
    )


@pages.post("/examples")
def open_example() -> Response:
    if not (name := request.form.get("name")):
        if (
            not isinstance(stations := optional_number(request.form["stations"], "stations"), int)
            or stations < 2
        ):
            raise InputError("Give a whole number of stations, 2 or more.")
        name = f"city-{stations}"
    return done(url_for("study.overview", slug=desk().shelf.add_example(name)))


@pages.post("/studies/<slug>/<any(delete, restore):action>")
def put_away(slug: str, action: str) -> Response:
    Study(found(desk().shelf.folders(), slug)).note(is_deleted=action == "delete")
    return done(url_for(".studies"))


@pages.get("/state")
def state() -> Response:
    """What an open page has to keep up with."""
    folder, job = desk().shelf.folders().get(request.args.get("study", "")), desk().jobs.last
    if job:
        job.wait(_WATCH)
    of_job = job and {
        "id": job.id,
        "running": job.running,
        "title": "Stopping" if job.cancel.is_set() and job.running else job.title,
        "share": job.share,
        "seconds": round(job.seconds),
        "best": amount(job.best) if math.isfinite(job.best) else "",
        "outcome": job.outcome,
        "error": job.error and in_app_words(error_message(job.error)),
    }
    return jsonify(job=of_job, is_compiling=is_compiling(), revision=folder and Study(folder).index.revision)


@pages.post("/job/<any(stop, forget):action>")
def end_job(action: str) -> Response:
    jobs = desk().jobs
    if jobs.last and jobs.last.id == request.form.get("job"):  # else another has taken its place
        jobs.last.cancel.set()
        if action == "forget" and not jobs.last.running:
            jobs.last = None
    return done()
