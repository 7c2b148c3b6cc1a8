"""What goes to a board: projects and stages, and the business case."""

from contextlib import suppress
from typing import Any

from flask import g, render_template

from netdesign.inputs.settings import APPRAISAL
from netdesign.inputs.stages import MOST_STAGES, parse_stages
from netdesign.results import phasing_words
from netdesign.web.editing.settings import fields
from netdesign.web.editing.typed import shown_number
from netdesign.web.kept.outputs import KeptDesign
from netdesign.web.pages.common import study_pages
from netdesign.web.pages.designs import changes_since, chosen_design
from netdesign.web.pages.reading_results import account_of

pages = study_pages("board")

_OF_CAPITAL = ("periods_per_year", "capital_cost_per_km", "capital_cost_per_station")
_OF_VALUE = (
    "periods_per_year",
    "value_of_time",
    "currency",
    *_OF_CAPITAL[1:],
    "discount_rate",
    "lifetime_years",
)
_STAGE_ROWS = 4  # that are offered at first


@pages.get("/phasing")
def phasing() -> str:
    tables, network = g.study.version.tables, g.study.version.network
    stages = []
    with suppress(ValueError):  # a fault of the study, which the page shows
        given = parse_stages(tables.settings.get("stages", "")).items()
        stages = [(year, shown_number(capital, digits=15)) for year, capital in given]
    stages += [("", "")] * min(max(_STAGE_ROWS - len(stages), 1), MOST_STAGES - len(stages))  # type: ignore[list-item]
    designs = {
        slug: each
        for slug, each in KeptDesign.all(g.study).items()
        if each.summary.keys() & {"stages", "projects"}
    }
    shown = _of_design(designs)
    if result := shown.get("result"):
        shown["said"] = [
            *phasing_words.what_opens(result),
            *phasing_words.about_projects(result),
            *phasing_words.how_chosen(result),
        ]
    projects = tables.links["project"].value_counts().to_dict() if "project" in tables.links else {}
    names = (
        dict(zip(network.projects.id, network.projects.name, strict=True))
        if network and network.projects
        else {}
    )
    own = [fields(tables)[key] for key in (*_OF_CAPITAL, "capital_budget")]
    return render_template("phasing.html", fields=own, stages=stages, projects=projects, names=names, **shown)


@pages.get("/business-case")
def business_case() -> str:
    every, shown = fields(g.study.version.tables), _of_design(KeptDesign.all(g.study))
    own = [*map(every.get, _OF_VALUE), *(field for field in every.values() if field.spec.group == APPRAISAL)]
    return render_template("business_case.html", fields=own, **shown)


def _of_design(designs: dict[str, KeptDesign]) -> dict[str, Any]:
    own = chosen_design(designs)
    return {"designs": designs, "own": own} | (
        account_of(own.result) | {"changes": changes_since(own)} if own else {}
    )
