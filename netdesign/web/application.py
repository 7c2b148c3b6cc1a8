"""The pages as one application, with what holds for all of them."""

import re
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, current_app, g, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException

from netdesign.web.kept.shelf import Shelf
from netdesign.web.kept.study import StaleError
from netdesign.web.kept.versions import TABLES
from netdesign.web.pages import board, comparing, designs, drawing, drops, home, settings, study, tables
from netdesign.web.pages.common import Desk, has_streets
from netdesign.web.pages.reading_results import how_made
from netdesign.web.words import in_app_words, spaced
from netdesign.wording import amount, counted, error_message, percent, remarks, rounded
from networks.errors import InputError

HOSTS = ["127.0.0.1", "localhost"]
_OWN_ONLY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"
)
_PAGES = (home, drops, study, tables, settings, designs, drawing, comparing, board)
_GONE = "There is nothing at this address. It may have been deleted in another tab."


def application(folder: Path, tiles: str = "streets") -> Flask:
    """`folder` holds the studies."""
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = HOSTS
    app.extensions["desk"] = Desk(Shelf(folder), tiles)
    for module in _PAGES:
        app.register_blueprint(module.pages)
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    app.register_error_handler(Exception, _explain)
    app.context_processor(_of_study)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    for shown in (amount, counted, percent, rounded, spaced, in_app_words, remarks):
        app.add_template_filter(shown)
    app.add_template_global(how_made)
    app.add_template_global(zip)
    return app


def _refuse_other_sites() -> None:
    """Another site's page may link here, and may neither change nor embed anything."""
    is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
    is_foreign |= request.origin not in (None, request.host_url.rstrip("/"))
    if is_foreign and (request.method, request.headers.get("Sec-Fetch-Dest")) != ("GET", "document"):
        abort(403, "Only the app's own pages may call it.")


def _with_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _OWN_ONLY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def _of_study() -> dict[str, Any]:
    own: dict[str, Any] = {"has_streets": has_streets(), "study": g.get("study"), "table_names": TABLES}
    try:
        return own | (
            {"version": g.study.version, "study_faults": g.study.version.faults} if "study" in g else {}
        )
    except InputError:  # its files cannot be read, which the page is about to say
        return own


def _explain(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, _GONE if error.code == 404 else error.description or error.name
    else:
        status = 409 if isinstance(error, StaleError) else 422 if isinstance(error, InputError) else 500
        message = in_app_words(error_message(error), keeps_files=request.blueprint == "drops")
        if not isinstance(error, InputError | OSError | MemoryError):  # our own fault
            current_app.logger.error("%s failed.", request.path, exc_info=error)
    if request.accept_mimetypes.best != "text/html" or status in (400, 403):
        seen = g.study.index.revision if "study" in g and status != 409 else None
        return make_response(
            jsonify(
                revision=seen,
                error=re.sub(
                    r"^\w+ ", lambda word: word[0].capitalize() if word[0].islower() else word[0], message
                ),
            ),
            status,
        )
    return make_response(render_template("error.html", message=message), status)
