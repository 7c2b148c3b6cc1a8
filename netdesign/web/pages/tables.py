"""The study's tables, cell by cell."""

import json

from flask import Response, abort, g, render_template, request, url_for

from netdesign.web.editing import cells
from netdesign.web.editing.sheets import View, sheet_page
from netdesign.web.kept.versions import TABLES
from netdesign.web.pages.common import done, study_pages
from netdesign.web.words import spaced
from networks.tables import read_table
from networks.tidy.columns import SCHEMAS

pages = study_pages("tables")
_TABLE = f"/tables/<any({', '.join(TABLES)}):kind>"


@pages.get(_TABLE)
def table(kind: str) -> str:
    asked, version = request.args, g.study.version
    # A page that is brought up to date keeps its rows and columns, or they would move from under the cursor.
    kept = json.loads(request.headers.get("Shown", "{}"))
    view = View(asked.get("page", 1, int), asked.get("search", ""), "wrong" in asked, "all" in asked, **kept)
    sheet = sheet_page(version, kind, view)
    sizes = {each: len(cells.frame_of(version.tables, each)) for each in TABLES}
    return render_template("tables.html", kind=kind, sheet=sheet, sizes=sizes, keys=SCHEMAS[kind].keys)


@pages.post(f"{_TABLE}/cell")
def change_cell(kind: str) -> Response:
    row, column = _row(kind), request.form["column"]
    study, before = g.study, g.study.version.tables
    tables, plans = cells.with_cell(before, kind, row, column, request.form["value"]), {}
    if (kind, column) == ("stations", "id") and column in before.stations:
        ids = before.stations["id"][row], tables.stations["id"][row]
        for which in ("sketch", "base"):
            files = study.plan_files(getattr(study.step, which)).items()
            plans[which] = {
                own: cells.with_station_id(read_table(file, own), own, *ids) for own, file in files
            }
    study.change(f"the change of {spaced(column)} in {kind.capitalize()}, row {row}", tables, **plans)
    return done()


@pages.post(f"{_TABLE}/add")
def add_row(kind: str) -> Response:
    typed = {
        name.removeprefix("new:"): text for name, text in request.form.items() if name.startswith("new:")
    }
    tables = cells.with_typed_row(g.study.version.tables, kind, typed)
    g.study.change(f"the new row in {kind.capitalize()}", tables)
    return done(url_for(".table", kind=kind, page=len(tables.frames[kind])))


@pages.post(f"{_TABLE}/delete")
def delete_row(kind: str) -> Response:
    row = _row(kind)
    g.study.change(
        f"deleting row {row} of {kind.capitalize()}", cells.without_row(g.study.version.tables, kind, row)
    )
    return done("")


def _row(kind: str) -> int:
    row = request.form.get("row", 0, int)
    return row if row in cells.frame_of(g.study.version.tables, kind).index else abort(404)
