"""What may be said of dropped files, beyond what they are. These are options of `new` and `import`."""

from typing import Any, NamedTuple

from netdesign.web.dropping.drop import Drop
from netdesign.web.editing.typed import optional_number


class Option(NamedTuple):
    hint: str
    is_number: bool = False
    choices: tuple[str, ...] = ()


OPTIONS = {
    "crs": Option("The system of x and y, such as EPSG:25830"),
    "encoding": Option("Of text that is not UTF-8, such as windows-1250"),
    "design": Option("Lines with their headways, or each link's capacity", choices=("lines", "capacities")),
    "candidates": Option("To each station's nearest, or along triangles", choices=("nearest", "delaunay")),
    "existing_capacity": Option("Places per period, where the file has none", is_number=True),
    "trips": Option("Per period, to be shared out by a gravity model", is_number=True),
    "origins": Option("Where the matrix has them", choices=("", "rows", "columns")),
    "catchment": Option("The longest walk from a zone, in metres", is_number=True),
    "date": Option("YYYY-MM-DD; by default a usual weekday"),
    "period": Option("By default 07:00-08:00"),
    "modes": Option("tram, metro, rail, bus, ferry, or all"),
    "routes": Option("Only these, by name or id"),
    "vehicle_capacity": Option("Places in one departure", is_number=True),
    "merge_distance": Option("Merge stops of one name within so many metres", is_number=True),
    "walk_distance": Option("Riders walk so many metres between stations", is_number=True),
    "length_unit": Option("Of the links' lengths", choices=("", "km", "m", "miles", "feet")),
    "time_unit": Option("Of the links' times", choices=("", "minutes", "hours", "seconds")),
}
_OF_FORMAT = {
    "tables": "crs encoding",
    "gtfs": "design date period modes routes vehicle_capacity merge_distance walk_distance",
    "lintim": "design crs",
    "gmns": "crs length_unit",
    "tntp": "crs length_unit time_unit",
    "three-tables": "crs",
}


def offered(drop: Drop) -> dict[str, Option]:
    roles = set(drop.roles.values())
    is_new = drop.format == "tables" and not drop.record["study"]
    applies = {
        "design": is_new and not roles & {"links", "lines"},
        "candidates": is_new and "links" not in roles,
        "existing_capacity": is_new and "existing" in roles,
        "trips": is_new and "markets" not in roles,
        "origins": any(part.outline.shape == "matrix" and drop.roles[part.name] for part in drop.parts),
        "catchment": "zones" in roles,
    }
    names = [*(name for name, does in applies.items() if does), *_OF_FORMAT.get(drop.format, "").split()]
    return {name: OPTIONS[name] for name in names}


def given_options(drop: Drop) -> dict[str, Any]:
    """Those that have a value, which for a choice is at first its first."""
    given = {}
    for name, option in offered(drop).items():
        text = drop.chosen(name, "".join(option.choices[:1])).strip()
        if text:
            given[name] = optional_number(text, name) if option.is_number else text
    return given
