"""What every page of a study needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from flask import Blueprint, Response, abort, current_app, g, jsonify, request, send_file

from netdesign.api.network import Network
from netdesign.web.jobs import Job, Jobs
from netdesign.web.kept.shelf import Shelf
from netdesign.web.kept.study import Study
from netdesign.wording import file_name
from networks.errors import InputError

Found = TypeVar("Found")

# Maps and reports hold their own scripts. They reach no other server unless the user has asked for streets.
_OFFLINE = "default-src 'unsafe-inline' data: blob:"
_APART = "sandbox allow-scripts allow-popups allow-popups-to-escape-sandbox allow-modals"


@dataclass
class Desk:
    shelf: Shelf
    tiles: str  # for maps that show streets
    jobs: Jobs = field(default_factory=Jobs)


def desk() -> Desk:
    return current_app.extensions["desk"]


def has_streets() -> bool:
    return request.cookies.get("netdesign-streets") == "on"


def tiles() -> str:
    return desk().tiles if has_streets() else "none"


def found(things: Mapping[str, Found], name: str) -> Found:
    return things[name] if name in things else abort(404)


def study_pages(name: str) -> Blueprint:
    """Their requests have the study as `g.study`. One that would change it must have seen it as it is."""
    pages = Blueprint(name, __name__, url_prefix="/study/<slug>")

    @pages.url_value_preprocessor
    def take_slug(_: str | None, values: dict[str, Any] | None) -> None:
        g.slug = (values or {}).pop("slug")

    @pages.url_defaults
    def give_slug(_: str, values: dict[str, Any]) -> None:
        values.setdefault("slug", g.get("slug"))

    @pages.before_request
    def open_study() -> None:
        use_study(g.slug)

    return pages


def use_study(slug: str) -> Study:
    g.slug, g.study = slug, Study(found(desk().shelf.folders(), slug))
    g.study.catch_up()
    if request.method == "POST":
        g.study.require(request.form.get("revision", -1, int))
    return g.study


def valid_network() -> Network:
    if (network := g.study.version.network) is None:
        raise InputError("The study has faults. Mend them first.")
    if g.study.step.unfinished:
        raise InputError("The study is not complete. Let the app fill in what is missing first.")
    return network


def done(go: str | None = None, **more: Any) -> Response:
    """The answer to a change. Without an address to `go` to, the page stays and is brought up to date."""
    return jsonify(go=go, revision=g.study.index.revision if "study" in g else None, **more)


def started(title: str, work: Callable[[Job], str]) -> Response:
    return done(job=desk().jobs.start(title, work).id)


def framed(page: str, *, is_apart: bool = True) -> Response:
    """A map or a report, for a frame. One that `is_apart` cannot touch the app."""
    response = Response(page, mimetype="text/html")
    rules = ["frame-ancestors 'self'", *[_OFFLINE] * (not has_streets()), *[_APART] * is_apart]
    response.headers["Content-Security-Policy"] = "; ".join(rules)
    return response


def download(content: Any, name: str, ending: str) -> Response:
    return send_file(content, as_attachment=True, download_name=file_name(name) + ending)


def saved_page(file: Path, draw: Callable[[], str]) -> str:
    return file.read_text(encoding="utf-8") if file.exists() else draw()
