"""A plan of lines, and its segments."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from solvers.arrays import Flags, Floats, Ints

NEW = -1


class Line(NamedTuple):
    """It runs over `links` in order and, unless it is one-way, back over their opposites.

    A line that ends where it begins is a loop: passengers may stay aboard past that station.
    """

    links: tuple[int, ...]
    departures: float  # per period and direction; whole wherever a design has chosen them
    places: float  # of one vehicle; inf where nobody is ever left behind
    one_way: bool = False
    today: int = NEW  # which of today's lines it is, changed or not


Plan: TypeAlias = tuple[Line, ...]


@dataclass(frozen=True)
class Segments:
    """One line on one link in one direction. Line by line, as they are run: out, then back."""

    line: Ints
    link: Ints
    is_back: Flags
    departures: Floats
    places: Floats  # per period


def places_on_links(plan: Plan, opposite: Ints) -> Floats:
    """Per link: those of all lines together."""
    segments = segments_of(plan, opposite)
    return np.bincount(segments.link, segments.places, len(opposite)).astype(float)


def segments_of(plan: Plan, opposite: Ints) -> Segments:
    """`opposite` gives each link's way back."""
    ways = [way for each in plan for way in (each.links, () if each.one_way else each.links[::-1])]
    way = np.repeat(np.arange(len(ways)), np.array([len(links) for links in ways], dtype=np.int64))
    line, is_back = way // 2, way % 2 == 1
    link = np.fromiter(chain.from_iterable(ways), np.int64, len(way))
    departures = np.array([each.departures for each in plan], dtype=float)[line]
    return Segments(
        line=line,
        link=np.where(is_back, opposite[link], link),
        is_back=is_back,
        departures=departures,
        places=np.array([each.departures and each.departures * each.places for each in plan], float)[line],
    )
