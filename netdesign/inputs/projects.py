"""Projects: packages of new links that are built whole or not at all, and the rules between them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from netdesign.inputs.records import Columns, Links, Texts
from netdesign.inputs.sheet import Sheet
from networks.errors import listed
from networks.limits import check_limit
from networks.log import Log
from networks.tables import Tables
from solvers.arrays import Flags, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Projects(Columns):
    id: Texts
    name: Texts
    of_link: Ints  # per link: its project, or -1
    requires: Flags  # projects by projects: the row names the column
    excludes: Flags  # the same, both ways round

    @cached_property
    def needs(self) -> Flags:
        """Projects by projects: the row itself, and all that it requires through any others."""
        return np.isfinite(csgraph.shortest_path(self.requires.astype(float), unweighted=True))

    def touched(self, is_open: Flags) -> Flags:
        """Per project: whether any of these links is its own."""
        return np.isin(np.arange(len(self)), self.of_link[is_open])

    def links_of(self, chosen: Flags) -> Flags:
        return np.append(chosen, False)[self.of_link]

    def breaches(self, is_open: Flags) -> list[str]:
        """In words, each rule that a design on these links breaks."""
        name, begun = self.name, self.touched(is_open)
        partial = [f"{each} is built only in part" for each in name[begun & self.touched(~is_open)]]
        lacking = np.argwhere(self.requires & np.outer(begun, ~begun))
        clashing = np.argwhere(np.triu(self.excludes) & np.outer(begun, begun))
        return [
            *partial,
            *(f"{name[one]} requires {name[other]}" for one, other in lacking),
            *(f"{name[one]} and {name[other]} exclude each other" for one, other in clashing),
        ]


def is_candidate(links: Links) -> Flags:
    """The links that have yet to be built."""
    return ~links.exists & ~links.is_walk


def built_with(links: Links, has_lines: bool) -> Ints:
    """The link that opens together with each, which is itself where a direction may stand alone."""
    back = links.back if has_lines else links.twin
    return np.where(back >= 0, back, np.arange(len(links)))


def read_projects(tables: Tables, links: Links, has_lines: bool, log: Log) -> Projects | None:
    rows = Sheet(tables.links, tables.sources.get("links", "links"))
    table = pd.DataFrame() if tables.projects is None else tables.projects
    sheet = Sheet(table, tables.sources.get("projects", "projects"), rows.faults)
    labels = _labels(rows, links, has_lines, log)
    ids = pd.unique(labels[labels != ""])
    if not (len(ids) or len(sheet)):
        return None
    check_limit(rows.file, len(ids), "projects")
    if len(alike := ids[pd.Index(ids, dtype="str").str.casefold().duplicated(keep=False)]):
        log.about(rows.file).doubt(f"the projects {listed(alike)} differ only in capitals, and stay apart.")
    row_of = _rows(sheet, ids, rows.file)
    requires, excludes = (_named(sheet, column, ids, row_of) for column in ("requires", "excludes"))
    names = np.append(sheet.texts("name"), "")[row_of]
    projects = Projects(
        ids,
        np.where(names == "", ids, names),
        pd.Index(ids).get_indexer(labels),
        requires,
        excludes | excludes.T,
    )
    if not sheet.faults:
        _check_possible(projects, links, rows, sheet, row_of)
    sheet.raise_faults()
    return projects


def _labels(rows: Sheet, links: Links, has_lines: bool, log: Log) -> Texts:
    """Each new link's project. One direction speaks for both."""
    own = np.append(rows.labels("project"), np.full(len(links) - len(rows), "", dtype=object))
    if not own.any():
        return own
    other, is_new = own[built_with(links, has_lines)], is_candidate(links)
    rows.reject(
        (is_new & (own != other) & (own != "") & (other != ""))[: len(rows)],
        "the two directions are in different projects",
        "They are built together: give both rows the same project, or only one.",
        rows.quote("from", "to", "project"),
    )
    if len(there := rows.frame.index[(~is_new & (own != ""))[: len(rows)]]):
        log.about(rows.file).note(
            "the link is there already, so it is no part of its project's works.", there
        )
    return np.where(is_new, np.where(own == "", other, own), "")


def _rows(sheet: Sheet, ids: Texts, links_file: str) -> Ints:
    """Each project's row among the rules, or -1."""
    own = sheet.labels("id")
    if_empty = f"Give the project's id, as in the project column of {links_file}."
    sheet.reject_unless_ids(if_empty, "Keep one row, and list several projects as A; B.")
    remedy = f"Put its id in the project column of {links_file}, or delete the row."
    sheet.reject(
        ~np.isin(own, ids) & (own != ""), "no new link is in this project", remedy, sheet.quote("id")
    )
    row = {id_: place for place, id_ in enumerate(own)}
    return np.array([row.get(id_, -1) for id_ in ids], dtype=np.int64)


def _named(sheet: Sheet, column: str, ids: Texts, row_of: Ints) -> Flags:
    known, cells = set(ids), sheet.labels(column)
    named = [
        {cell} if cell in known else {each.strip() for each in re.split("[;,]", cell)} - {""}
        for cell in cells
    ]
    sheet.reject(
        np.array([not each <= known for each in named], dtype=bool),
        f"unknown project in {column}",
        f"Give ids joined by ; from those that have new links: {listed(ids) or 'there are none'}.",
        lambda row: listed(sorted(named[row] - known)),
    )
    named.append(set())
    return np.array([[id_ in named[row] for id_ in ids] for row in row_of], dtype=bool).reshape(
        2 * [len(ids)]
    )


def _check_possible(projects: Projects, links: Links, rows: Sheet, sheet: Sheet, row_of: Ints) -> None:
    needs = projects.needs.astype(float)
    is_torn = ((needs @ projects.excludes) * needs).any(axis=1)
    sheet.reject(
        np.isin(np.arange(len(sheet)), row_of[is_torn]),
        "the project can never be built, since it or what it requires excludes one of those",
        "Take a project out of requires or excludes.",
        sheet.quote("id"),
    )
    is_committed = (links.min_capacity > 0) & (projects.of_link >= 0)
    due = projects.needs[projects.touched(is_committed)].any(axis=0)
    is_barred = due & (projects.touched(~links.is_allowed) | projects.excludes[due].any(axis=0))
    if not is_torn.any():
        rows.reject(
            (is_committed & projects.links_of(projects.needs @ is_barred))[: len(rows)],
            f"min_capacity commits {listed(projects.name[is_barred])}, which is forbidden or excluded",
            "Empty min_capacity, or the max_capacity of 0 or the excludes that stands against it.",
        )
