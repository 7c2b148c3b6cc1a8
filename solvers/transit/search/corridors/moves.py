"""Random changes to a design. They work on paths and branches, since a stub alone seldom pays."""

import numpy as np

from solvers.arrays import Floats
from solvers.compiled import inline_part, int64, kernel, kernel_part
from solvers.draws import below, few, toss, uniform
from solvers.transit.search.corridors.draft import (
    NONE,
    Draft,
    any_link,
    close_chain,
    connect,
    drop_severed,
    has_links,
    set_open,
)
from solvers.transit.search.corridors.layout import Layout, across
from solvers.transit.search.corridors.service import move_price, unpriced
from solvers.transit.search.settings import Odds

_WANDER = 6  # links, within which a closed one is usually met
_GRAFT_DRAWS = 300  # of a link in which the donor differs
_GRAFT_SIZES = 5  # a graft takes in 2, 4, 8 and so on stations
_PRICES = (0.0, 0.0, 0.0, 0.04, 0.1, 0.16, 0.25, 0.4, 0.7, 1.1, 1.6, 2.3)  # utility
_FULL_PRICES = 0.15, 0.9  # likewise, on a shortcut


GROW, CLOSE, SWAP, REROUTE, BYPASS, LOOP, ONE_WAY, REPRICE, TRAINS, SHORTCUT, GRAFT = range(len(Odds._fields))


@inline_part
def draw_move(layout: Layout, draft: Draft, odds: Floats) -> tuple[int, int]:
    """A kind of move, by its cumulative odds, and a link. Kinds from LOOP on mostly choose their own."""
    draw, kind, link = uniform(draft.stream), 0, any_link(layout, draft, True)
    for each in odds:
        kind += draw >= each
    if kind == GROW or link == NONE:
        return GROW, _link_to_open(layout, draft)
    return kind, link


@kernel
def move(layout: Layout, draft: Draft, kind: int, link: int) -> bool:
    """Change the draft by one move. Returns whether its service may have changed, beside its open links."""
    if kind == GROW:
        _grow(layout, draft, link)
    elif kind <= SWAP:
        close_chain(layout, draft, link)
        drop_severed(layout, draft)
        if kind == SWAP:
            _grow(layout, draft, _link_to_open(layout, draft))
    elif kind == REROUTE:
        one, other = close_chain(layout, draft, link)
        _reconnect(layout, draft, one, other)
    elif kind == BYPASS:
        _bypass(layout, draft, int64(layout.start[link]))
    elif kind == LOOP:
        _loop(layout, draft)
    elif kind == ONE_WAY:
        link = int64(layout.opposite[link]) if toss(draft.stream) else link
        if layout.is_optional[link]:
            draft.is_open[link] = draft.is_open[layout.twin[link]] = not draft.is_open[link]
    elif kind == REPRICE:
        _reprice(layout, draft, link)
    elif kind == TRAINS:
        for _ in range(1 + (below(draft.stream, 3) == 0)):
            _change_trains(layout, draft, 1 if toss(draft.stream) else -1)
    elif kind == SHORTCUT:
        _shortcut(layout, draft)
    else:
        _graft(layout, draft)
    return kind >= REPRICE


@kernel_part
def _link_to_open(layout: Layout, draft: Draft) -> int:
    """A closed link, with a leaning towards cheap ones at the network's edge."""
    link = any_link(layout, draft, False)
    for _ in range(0 if link == NONE else few(draft.stream) + 1):
        rival = int64(_near_network(layout, draft) if toss(draft.stream) else any_link(layout, draft, False))
        if rival != NONE and _appeal(layout, draft, rival) > _appeal(layout, draft, link):
            link = rival
    return link


@kernel
def _grow(layout: Layout, draft: Draft, link: int) -> None:
    """Open a closed link, and join its ends to the network: one of them, or both."""
    if link == NONE:
        return
    one, other = int64(layout.start[link]), int64(layout.end[link])
    if has_links(layout, draft, other):
        one, other = other, one
    needs_one, needs_other = not has_links(layout, draft, one), not has_links(layout, draft, other)
    draft.was_open[link] = draft.was_open[layout.opposite[link]] = True  # keeps the paths off it
    if needs_one and below(draft.stream, 8):
        connect(layout, draft, one, int64(NONE))
    if needs_other and not below(draft.stream, 3):
        connect(layout, draft, other, int64(NONE))
    set_open(layout, draft, link, True)


@kernel_part
def _near_network(layout: Layout, draft: Draft) -> int:
    """A closed link, found by wandering from an open one."""
    link = any_link(layout, draft, True)
    if link == NONE:
        return NONE
    station = int64(layout.end[link])
    for _ in range(_WANDER):
        first, last = int64(layout.at_start[station]), int64(layout.at_start[station + 1])
        link = int64(layout.at_link[first + below(draft.stream, last - first)])
        if not draft.is_open[link]:
            return link
        station = across(layout, link, station)
    return NONE


@kernel_part
def _appeal(layout: Layout, draft: Draft, link: int) -> float:
    touches = has_links(layout, draft, int64(layout.start[link])) or has_links(
        layout, draft, int64(layout.end[link])
    )
    return (1 + 2 * touches) / (draft.effort[link] + draft.lump[link])


@kernel_part
def _reconnect(layout: Layout, draft: Draft, one: int, other: int) -> None:
    """Join the ends of a closed chain by another way: to each other, or one of them to anywhere."""
    if toss(draft.stream):
        one, other = other, one
    if toss(draft.stream):  # from a little farther along
        for _ in range(1 + few(draft.stream)):
            links = layout.at_link[layout.at_start[one] : layout.at_start[one + 1]]
            link = links[below(draft.stream, len(links))]
            one = across(layout, link, one) if draft.is_open[link] else one
    connect(layout, draft, one, other if below(draft.stream, 3) else int64(NONE))


@kernel_part
def _bypass(layout: Layout, draft: Draft, station: int) -> None:
    """Close a station's links, and join its neighbours to one of them."""
    links, hub = layout.at_link[layout.at_start[station] : layout.at_start[station + 1]], NONE
    for link in links:
        set_open(layout, draft, int64(link), False)
    first = below(draft.stream, len(links))
    for turn in range(len(links)):
        link = links[(first + turn) % len(links)]
        if draft.was_open[link] and layout.opposite[link] >= link:
            neighbour = across(layout, link, station)
            if hub == NONE:
                hub = neighbour
            else:
                connect(layout, draft, neighbour, hub)


@kernel_part
def _loop(layout: Layout, draft: Draft) -> None:
    """Join two branches in one direction, and close the thin links that this replaces: a one-way loop."""
    link = _near_network(layout, draft)
    if link == NONE:
        return
    draft.was_open[link] = draft.was_open[layout.opposite[link]] = True
    for station, is_tail in ((int64(layout.start[link]), True), (int64(layout.end[link]), False)):
        is_new = not has_links(layout, draft, station)
        if is_new:
            connect(layout, draft, station, int64(NONE))
        for _ in range(is_new + few(draft.stream)):
            busiest = _busiest(layout, draft, station, is_tail)
            if busiest == NONE or not layout.is_optional[busiest]:
                break
            if draft.service.capacity[busiest] > layout.least[busiest] + layout.step / 2 and layout.step:
                break
            draft.is_open[busiest] = draft.is_open[layout.twin[busiest]] = False
            station = across(layout, busiest, station)
    draft.is_open[link] = draft.is_open[layout.twin[link]] = True


@kernel_part
def _busiest(layout: Layout, draft: Draft, station: int, leaves: bool) -> int:
    """Of the open links that leave the station, or else reach it. One just opened comes first."""
    busiest, most = NONE, -1.0
    for link in layout.at_link[layout.at_start[station] : layout.at_start[station + 1]]:
        flow = draft.service.flow[link] if draft.service.capacity[link] > 0 else np.inf
        if draft.is_open[link] and (layout.start[link] == station) == leaves and flow > most:
            busiest, most = int64(link), flow
    return busiest


@kernel_part
def _reprice(layout: Layout, draft: Draft, link: int) -> None:
    price = draft.service.price
    if toss(draft.stream) and price[link] == 0:  # the dearer of two, since few links are worth a price
        rival = any_link(layout, draft, True)
        link = rival if draft.effort[rival] > draft.effort[link] else link
    price[link] = price[layout.opposite[link]] = _PRICES[below(draft.stream, len(_PRICES))]


@kernel_part
def _change_trains(layout: Layout, draft: Draft, trains: int) -> None:
    """A train more where riders are turned away, or one fewer where the last has room: the best of a few."""
    service, change, link, most = draft.service, trains * layout.step, NONE, -np.inf
    for _ in range(2 + few(draft.stream)):
        rival = any_link(layout, draft, True)
        appeal = trains * (unpriced(service, service.flow, rival) - service.capacity[rival])
        if (
            _allows(layout, rival, service.capacity[rival] + change)
            and appeal > most
            and (trains < 0 or appeal > 0)
        ):
            link, most = rival, appeal
    if link == NONE:
        return
    other, capacity = int64(layout.opposite[link]), service.capacity[link] + change
    is_alike = service.capacity[other] == service.capacity[link] and layout.lower[other] == layout.lower[link]
    is_alike &= _allows(layout, other, capacity) and not np.isnan(service.flow[other])
    both = other != link and (other == layout.twin[link] or (is_alike and below(draft.stream, 4) > 0))
    for turn in range(1 + both):
        side = other if turn else link
        service.excess[side] = 0.0
        move_price(service, side, service.flow[side], capacity)
        service.capacity[side], service.flow[side] = capacity, np.nan


@kernel_part
def _allows(layout: Layout, link: int, capacity: float) -> bool:
    return bool(layout.least[link] - layout.step / 2 < capacity < layout.upper[link] + layout.step / 2)


@kernel_part
def _shortcut(layout: Layout, draft: Draft) -> None:
    """Join two served stations with the fewest trains, so full that only those whom it saves most ride.

    Grown at no price, such a link would draw so many riders that it seemed to need a trunk's trains.
    """
    service, link = draft.service, _near_network(layout, draft)
    if link == NONE:
        return
    for station in (layout.start[link], layout.end[link]):
        if not has_links(layout, draft, int64(station)):
            return
    set_open(layout, draft, link, True)
    price = _FULL_PRICES[0] + (_FULL_PRICES[1] - _FULL_PRICES[0]) * uniform(draft.stream)
    for side in (link, int64(layout.opposite[link])):
        if draft.is_open[side] and not draft.was_open[side]:
            service.capacity[side], service.price[side] = layout.least[side], price
            service.flow[side] = np.nan


@kernel_part
def _graft(layout: Layout, draft: Draft) -> None:
    """Copy the donor's links, from a station where the two designs differ and onward while they do."""
    queue, size, done, service, donor = draft.stations, 0, 0, draft.service, draft.donor
    for _ in range(_GRAFT_DRAWS):
        link = below(draft.stream, len(draft.is_open))
        if _differs(layout, draft, link):
            queue[0], size = layout.start[link], 1
            break
    most, follows_trains = 2 << below(draft.stream, _GRAFT_SIZES), toss(draft.stream)
    while done < min(size, most):
        station, done = int64(queue[done]), done + 1
        for entry in range(layout.at_start[station], layout.at_start[station + 1]):
            link = int64(layout.at_link[entry])
            if not _differs(layout, draft, link):
                continue
            is_open, other = donor.capacity[link] > 0, across(layout, link, station)
            if (
                size < len(queue)
                and queue[size - 1] != other
                and (follows_trains or is_open != draft.is_open[link])
            ):
                queue[size], size = other, size + 1
            draft.is_open[link], service.flow[link] = is_open, np.nan
            service.capacity[link], service.price[link] = donor.capacity[link], donor.price[link]


@kernel_part
def _differs(layout: Layout, draft: Draft, link: int) -> bool:
    own, theirs = draft.service.capacity[link], draft.donor.capacity[link]
    return bool(draft.is_open[link] != (theirs > 0) or abs(own - theirs) > layout.step / 2 > 0)
