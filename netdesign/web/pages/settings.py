"""The study's settings, the few that matter most first."""

from itertools import groupby

from flask import Response, g, render_template, request

from netdesign.web.editing import settings
from netdesign.web.pages.common import done, study_pages
from netdesign.web.words import spaced

pages = study_pages("settings")


@pages.get("/settings")
def form() -> str:
    tables = g.study.version.tables
    fields = settings.fields(tables)
    unknown = {key: value for key, value in tables.settings.items() if key not in fields}
    first = [fields.pop(key) for key in settings.first_keys(tables)]
    groups = {group: list(own) for group, own in groupby(fields.values(), lambda field: field.spec.group)}
    return render_template("settings.html", first=first, groups=groups, unknown=unknown)


@pages.post("/settings")
def change() -> Response:
    key = request.form["key"]
    tables = settings.with_setting(g.study.version.tables, key, request.form.get("value", ""))
    g.study.change(f"the change of {spaced(key)}", tables)
    return done()


@pages.post("/settings/stages")
def change_stages() -> Response:
    years, capitals = request.form.getlist("year"), request.form.getlist("capital")
    g.study.change("the change of the stages", settings.with_stages(g.study.version.tables, years, capitals))
    return done()


@pages.post("/settings/capacities")
def plan_capacities() -> Response:
    g.study.change("making it a study of capacities", settings.as_capacity_study(g.study.version.tables))
    return done("")


@pages.post("/settings/lines")
def plan_lines() -> Response:
    g.study.change("making it a study of lines", settings.as_line_study(g.study.version.tables))
    return done("")
