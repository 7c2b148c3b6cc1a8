"""Making designs, and looking at each."""

from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Response, g, redirect, render_template, request, url_for

from netdesign.api.designing import design
from netdesign.api.exporting import export
from netdesign.api.result import Result
from netdesign.results.drawing import difference_map
from netdesign.results.guarding import MAP, REPORT
from netdesign.web.editing.plans import plan_of
from netdesign.web.editing.sketch import fitted
from netdesign.web.editing.typed import optional_number
from netdesign.web.jobs import Job
from netdesign.web.kept.differences import differences
from netdesign.web.kept.outputs import KeptDesign
from netdesign.web.pages.common import (
    desk,
    done,
    download,
    found,
    framed,
    saved_page,
    started,
    study_pages,
    tiles,
    valid_network,
)
from netdesign.web.pages.packing import written, zipped
from netdesign.web.pages.reading_results import account_of, table_page
from networks.errors import InputError

pages = study_pages("designs")


def kept(name: str) -> KeptDesign:
    return found(KeptDesign.all(g.study), name)


def changes_since(own: KeptDesign) -> list[str]:
    """Empty if the design answers the study as it is."""
    version = g.study.version
    return [] if own.answers(version.network) else differences(own.result.network.tables, version.tables)


def start_design(
    title: str, name: str, solve: Callable[[Job], Result], origin: str = "", page: str = "designs.show"
) -> Response:
    """As a job, whose outcome is kept and shown on that page."""
    study, streets, address = g.study, desk().tiles, url_for(page)

    def work(job: Job) -> str:
        return f"{address}?design={KeptDesign.keep(study, name, solve(job), streets, origin).slug}"

    return started(title, work)


def chosen_design(designs: dict[str, KeptDesign]) -> KeptDesign | None:
    """The one in the address, or else the newest."""
    slug = request.args.get("design")
    return found(designs, slug) if slug else next(iter(designs.values()), None)


@pages.get("/designs")
def show() -> Any:
    designs, deleted = KeptDesign.all(g.study), KeptDesign.all(g.study, deleted=True)
    own = chosen_design(designs)
    if own and own.slug != request.args.get("design"):  # so that the page stays with its design
        return redirect(url_for(".show", design=own.slug))
    shown: dict[str, Any] = {}
    if own:
        try:
            other, table = designs.get(request.args.get("against", "")), request.args.get("table", "")
            shown = account_of(own.result) | {"changes": changes_since(own), "other": other}
            shown["between"] = other and differences(other.result.network.tables, own.result.network.tables)
            shown["sheet"] = table_page(own.result, table, request.args.get("page", 1, int))
        except InputError as error:
            shown = {"refusal": str(error)}
    return render_template("designs.html", designs=designs, deleted=deleted, own=own, **shown)


@pages.post("/designs")
def make() -> Response:
    network, form = valid_network(), request.form
    options: dict[str, Any] = {
        name: optional_number(form.get(name, ""), name.replace("_", " "))
        for name in ("time_limit", "seed", "gamma")
    }
    options["seed"] = options["seed"] or 0

    def solve(job: Job) -> Result:
        return design(network, progress=job.report, cancel=job.cancel, **options)

    page = "board.phasing" if "phasing" in form else ".show"
    return start_design("Designing", form.get("name", "").strip() or "Design", solve, page=page)


@pages.post("/designs/<name>/again")
def evaluate_again(name: str) -> Response:
    own, network = kept(name), valid_network()
    if (own.result.lines is None) != (network.lines is None):
        raise InputError(
            "One of the design and the study is of lines, and the other of capacities. Design again."
        )

    def solve(_: Job) -> Result:
        again = fitted(network, plan_of(own.result))
        if again.remarks:
            why = " ".join(again.remarks)
            raise InputError(f"{own.title} no longer fits the study. {why} Draw from it, or design again.")
        return again.evaluated()

    page = "board.business_case" if "case" in request.form else ".show"
    return start_design("Evaluating", f"{own.title}, updated", solve, f"the plan of “{own.title}”", page)


@pages.post("/designs/<name>/rename")
def rename(name: str) -> Response:
    title, others = request.form["value"].strip(), KeptDesign.all(g.study)
    if not title or title in (each.title for slug, each in others.items() if slug != name):
        raise InputError("Give each design a name of its own.")
    if request.form.get("was") != kept(name).title:
        raise InputError("This design has been renamed in another tab. Reload the page to see it.")
    kept(name).note(title=title)
    return done()


@pages.post("/designs/<name>/delete")
def delete(name: str) -> Response:
    if own := KeptDesign.all(g.study).get(name):  # else it is gone already
        own.delete()
    return done(url_for(".show"))


@pages.post("/designs/<name>/restore")
def restore(name: str) -> Response:
    if own := KeptDesign.all(g.study, deleted=True).get(name):
        own.restore()
    return done(url_for(".show", design=name))


@pages.get("/designs/<name>/<any(map, report):page>")
def drawn(name: str, page: str) -> Response:
    own = kept(name)
    if other := KeptDesign.all(g.study).get(request.args.get("against", "")):
        return framed(
            difference_map(other.result, own.result, labels=(other.title, own.title), tiles=tiles()).html
        )
    return framed(_page(own, page))


@pages.get("/designs/<name>/download/<any(map, report, folder, xlsx, gpkg, gtfs):form>")
def download_design(name: str, form: str) -> Response:
    own = kept(name)
    title = f"{g.study.index.name} {own.title}"
    if form == "folder":
        return download(zipped(own.folder, own.folder.rglob("*")), title, ".zip")
    if form in ("map", "report"):
        return download(
            written(lambda to: to.write_text(_page(own, form), "utf-8"), "page"), f"{title} {form}", ".html"
        )
    ending = ".gtfs.zip" if form == "gtfs" else f".{form}"
    of_feed: dict[str, Any] = {
        key: request.args.get(key, "").strip() or None for key in ("hours", "date", "timezone")
    }
    return download(written(partial(export, own.result, **of_feed), f"The design{ending}"), title, ending)


def _page(own: KeptDesign, page: str) -> str:
    file, draw = (MAP, Result.map) if page == "map" else (REPORT, Result.report)
    return saved_page(own.folder / file, lambda: draw(own.result, tiles=desk().tiles).html)
