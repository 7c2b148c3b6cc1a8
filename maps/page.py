"""One self-contained page: folium's map, with Leaflet, our script and the data written into it."""

import html
import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import folium
from branca.element import Element, Figure
from xstatic.pkg import leaflet

from maps.context import context_data
from maps.layers import Drawing, page_data

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

View = Literal["design", "difference", "candidates"]

MARK = '<meta name="generator" content="netdesign">'
SCRIPTS = (
    *("text", "model", "scenes", "plans", "order"),  # what each view shows
    *("bands", "strands", "marks", "labels", "streets"),  # the map
    *("facts", "profile", "cards", "legend", "search", "panel"),  # the panel
    *("viewport", "map"),
)


def map_data(
    title: str,
    drawings: Sequence[Drawing],
    *,
    view: View,
    geographic: bool,
    tiles: str,
    context: "GeoDataFrame | None" = None,
) -> dict[str, Any]:
    """What a page shows. `view` is what it opens on; `tiles` is "streets", "none" or a tile server's URL."""
    return page_data(drawings, geographic) | {
        "title": title,
        "view": view,
        "geographic": geographic,
        "tiles": tiles if geographic else "none",
        "context": None if context is None else context_data(context),
    }


def map_page(data: dict[str, Any]) -> str:
    title, geographic = data["title"], data["geographic"]
    canvas = folium.Map(
        tiles=None,
        crs="EPSG3857" if geographic else "Simple",
        control_scale=geographic,
        zoom_snap=0.25,
        zoom_control="topright",
    )
    canvas.default_js, canvas.default_css, canvas.glyphicons_css = [], [], ""
    page = Figure(title=html.escape(title))
    page.add_child(canvas)
    page.header.add_child(_verbatim(_head()))
    # With "<" escaped, no name can close the element that holds the data.
    text = json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    page.html.add_child(_verbatim(f'<script type="application/json" id="map-data">{text}</script>'))
    start = f'addEventListener("DOMContentLoaded", () => (window.shown = showDesigns({canvas.get_name()})));'
    page.script.add_child(_verbatim(start))
    return page.render()


def _verbatim(text: str) -> Element:
    """folium reads an element's text as a template, where a name could run code; it leaves values alone."""
    element = Element("{{ this.text }}")
    element.text = text  # type: ignore[attr-defined]
    return element


@cache
def _head() -> str:
    library, ours = Path(leaflet.BASE_DIR), files("maps") / "static"
    # Leaflet's images belong to controls and markers that we do not use.
    style = re.sub(r"url\(images/.*?\)", "none", (library / "leaflet.css").read_text("utf-8"))
    script = (library / "leaflet.js").read_text("utf-8").partition("//# sourceMappingURL")[0]
    our_script = "\n".join((ours / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    our_style = (ours / "map.css").read_text("utf-8")
    return (
        f'{MARK}<link rel="icon" href="data:,"><style>{style}</style><style>{our_style}</style>'
        f'<script>{script}</script><script>"use strict";\n{our_script}</script>'
    )
