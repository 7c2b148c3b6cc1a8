"""Scenarios, methods and designs side by side."""

from pathlib import Path
from typing import Any

from flask import Response, g, render_template, request, url_for

from netdesign.api.network import Network
from netdesign.comparing.archive import Archive
from netdesign.comparing.options import read_options
from netdesign.comparing.running import compare
from netdesign.comparing.trials import plan_trials, value_text
from netdesign.inputs.settings import LINES, SPECS
from netdesign.web.editing.typed import optional_number
from netdesign.web.jobs import Job
from netdesign.web.kept.differences import essence
from netdesign.web.kept.outputs import KeptComparison, KeptDesign
from netdesign.web.pages.common import (
    desk,
    done,
    download,
    found,
    framed,
    started,
    study_pages,
    valid_network,
)
from netdesign.web.pages.packing import zipped
from netdesign.web.words import spaced
from networks.errors import InputError, some
from solvers.registry import SOLVERS

pages = study_pages("comparing")

_FIRST = ["budget", "demand_factor", "fare_factor", "cost_factor"]
_FIRST_WITH_LINES = ["new_lines", "fleet", "max_departures", "transfer_penalty", *_FIRST]
_FILES = {"report": "report.html", "runs": "compare.csv"}
_FLAGS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


@pages.get("/compare")
def show() -> str:
    study, network = g.study, g.study.version.network
    has_lines = bool(network) and network.lines is not None
    numbers = [
        key
        for key, spec in SPECS.items()
        if spec.kind in ("number", "flag") and (has_lines or spec.group != LINES)
    ]
    comparisons = KeptComparison.all(study)
    own = comparisons.get(request.args.get("comparison", "")) or next(iter(comparisons.values()), None)
    return render_template(
        "compare.html",
        variable=list(dict.fromkeys([*(_FIRST_WITH_LINES if has_lines else _FIRST), *numbers])),
        solvers=[name for name, solver in SOLVERS.items() if solver.lines or not has_lines],
        designs=KeptDesign.all(study),
        comparisons=comparisons,
        deleted=KeptComparison.all(study, deleted=True),
        own=own,
        has_report=own and (own.folder / _FILES["report"]).exists(),
    )


@pages.post("/compare")
def run() -> Response:
    return _start(valid_network(), _asked(), None)


@pages.post("/compare/<name>/resume")
def resume(name: str) -> Response:
    own, network = found(KeptComparison.all(g.study), name), valid_network()
    if not own.answers(network):
        raise InputError("The study has changed since this comparison began. Run a new one.")
    return _start(network, own.about["asked"], own)


@pages.post("/compare/<name>/<any(delete, restore):action>")
def put_away(name: str, action: str) -> Response:
    if own := KeptComparison.all(g.study, deleted=action == "restore").get(name):
        getattr(own, action)()
    return done(url_for(".show", comparison=name))


@pages.get("/compare/<name>/report")
def report(name: str) -> Response:
    return framed(_file(name, "report").read_text(encoding="utf-8"))


@pages.get("/compare/<name>/download/<any(report, runs, folder):form>")
def download_comparison(name: str, form: str) -> Response:
    own = found(KeptComparison.all(g.study), name)
    title = f"{g.study.index.name} {own.title}"
    if form == "folder":
        return download(zipped(own.folder, own.folder.rglob("*")), title, ".zip")
    return download(_file(name, form), title, Path(_FILES[form]).suffix)


def _file(name: str, form: str) -> Path:
    files = {file.name: file for file in found(KeptComparison.all(g.study), name).folder.iterdir()}
    return found(files, _FILES[form])


def _asked() -> dict[str, Any]:
    """Each value has a field of its own, since a comma may belong to a number."""
    form, vary = request.form, {}

    def values(field: str, name: str) -> list[Any]:
        typed = filter(None, map(str.strip, form.getlist(field)))
        return [
            _FLAGS[text.lower()] if name in SPECS and text.lower() in _FLAGS else optional_number(text, name)
            for text in typed
        ]

    for which in ("first", "second"):
        key = form.get(which, "")
        if (given := values(f"{which}-value", key or "the value")) and (not key or key in vary):
            raise InputError(
                f"The {which} row has values, but no setting of its own. Choose one, or empty them."
            )
        if given:
            vary[key] = given
    starts = optional_number(form.get("starts", ""), "starts")
    asked = {
        "vary": vary,
        "gamma": values("gamma", "gamma"),
        "solver": form.getlist("solver"),
        "designs": form.getlist("design"),
    }
    if not any(asked.values()) and starts in (None, 1):
        raise InputError(
            "There is nothing to compare. Give values of a setting, tick designs or solvers, or give gammas."
        )
    return asked | {
        "starts": 1 if starts is None else starts,
        "time_limit": optional_number(form.get("time_limit", ""), "seconds per run"),
    }


def _title(asked: dict[str, Any], designs: list[str]) -> str:
    varied = asked["vary"] | ({"gamma": asked["gamma"]} if asked["gamma"] else {})
    parts = [f"{spaced(key)} {' / '.join(map(value_text, own))}" for key, own in varied.items()]
    title = (
        ", ".join([*parts, *filter(None, (some(asked["solver"]), some(designs, 3)))])
        or f"{asked['starts']} starts"
    )
    return title[0].upper() + title[1:]


def _start(network: Network, asked: dict[str, Any], earlier: KeptComparison | None) -> Response:
    study, streets, address = g.study, desk().tiles, url_for(".show")
    designs = [found(KeptDesign.all(study), slug) for slug in asked["designs"]]
    own = {key: value for key, value in asked.items() if key != "designs"}

    def work(job: Job) -> str:
        title, options = (
            _title(asked, [each.title for each in designs]),
            {each.title: each.result for each in designs},
        )
        # What would be refused is so before there is a folder.
        plan_trials(network, options=read_options(network, options), seed=0, **own)
        kept = earlier or KeptComparison.make(
            study, title, lambda folder: Archive(folder).claim(), asked=asked, essence=essence(network)
        )
        comparison = compare(
            network,
            options=options,
            out=kept.folder,
            tiles=streets,
            progress=job.report,
            cancel=job.cancel,
            **own,
        )
        kept.note(is_whole=not comparison.interrupted)
        return f"{address}?comparison={kept.slug}"

    return started("Comparing", work)
