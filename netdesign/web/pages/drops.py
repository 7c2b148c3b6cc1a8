"""Files that are dropped in: what was understood of them, to be corrected and then opened."""

from flask import Blueprint, Response, g, render_template, request, url_for

from netdesign.api.network import Network
from netdesign.web.dropping.drop import DROPS, FORMATS, KIND_OF_ROLE, ROLES, Drop
from netdesign.web.dropping.opening import open_drop
from netdesign.web.dropping.options import offered
from netdesign.web.dropping.reading import Reading, reading
from netdesign.web.kept.versions import Version, in_our_units
from netdesign.web.pages.common import desk, done, found, use_study
from networks.errors import Fault, InputError, some
from networks.tidy.columns import SCHEMAS

pages = Blueprint("drops", __name__, url_prefix="/files")


@pages.post("")
def receive() -> Response:
    files = [(file.filename, file.stream) for file in request.files.getlist("files") if file.filename]
    drop = Drop.receive(
        desk().shelf.folder, files, request.form.get("study", ""), request.form.get("role", "")
    )
    return done(url_for(".review", token=drop.folder.name))


@pages.get("/<token>")
def review(token: str) -> str:
    drop, into = _drop(token)
    read: Reading | None = None
    network: Network | None = None
    faults: tuple[Fault, ...] = ()
    try:
        read = reading(drop, into)
        network = Network.from_tables(read.tables)
    except InputError as error:
        faults = error.faults
    known = {
        "formats": FORMATS,
        "roles": ROLES,
        "kinds": KIND_OF_ROLE,
        "schemas": SCHEMAS,
        "options": offered(drop),
    }
    return render_template("drop.html", drop=drop, read=read, network=network, faults=faults, **known)


@pages.post("/<token>/choice")
def choose(token: str) -> Response:
    _drop(token)[0].choose(request.form["what"], request.form["value"])
    return done()


@pages.post("/<token>/open")
def open_files(token: str) -> Response:
    drop, into = _drop(token)
    if into is None:
        g.slug = open_drop(desk().shelf, drop)
    else:
        names = [name for name, role in drop.roles.items() if role] or ["the settings"]
        g.study.change(f"reading {some(names, 2)}", in_our_units(reading(drop, into).tables))
    drop.discard()
    return done(url_for("study.overview"))


def _drop(token: str) -> tuple[Drop, Version | None]:
    """With the study, if the files are for one."""
    drop = Drop(found({each.name: each for each in (desk().shelf.folder / DROPS).glob("[!.]*")}, token))
    return drop, use_study(drop.record["study"]).version if drop.record["study"] else None
