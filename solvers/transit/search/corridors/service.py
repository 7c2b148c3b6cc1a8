"""The trains and prices on a set of open links, and how both follow the flows."""

import math
from typing import NamedTuple

from solvers.arrays import Floats
from solvers.compiled import kernel_part
from solvers.transit.search.corridors.layout import Layout

RESPONSE = 0.42  # the share of a link's riders that a unit of price turns away, where some 58% ride
_WHOLE = 1e-6  # trains: this close to a whole number is that number
_SPEED_UP, _SLOW_DOWN = 1.2, 0.5  # of a price's pace: while its direction holds; at most, where it turns
_SLOWEST = 0.003  # pace, which a link on one of two tied routes may need
_INERTIA = 1.3  # a train is added or dropped only if its load is this far from breaking even


class Service(NamedTuple):
    """Per link. With whole trains, moves choose the capacities and prices follow; otherwise the reverse."""

    price: Floats
    capacity: Floats  # 0 where the trains are yet to be chosen
    flow: Floats  # before the move; nan where the move has chosen the trains
    pace: Floats  # the share of a Newton step that the price takes; 0 before the first
    excess: Floats  # of the flow over the capacity at the price's last step, as a share


@kernel_part
def copy_service(source: Service, target: Service) -> None:
    for column in range(len(source)):
        figures, copies = source[column], target[column]
        for link in range(len(figures)):
            copies[link] = figures[link]


@kernel_part
def needed(layout: Layout, service: Service, flow: Floats, link: int) -> float:
    """What holds the flow; but no more than the trains that run, and all of those if they have a price."""
    twin, lower, step = layout.twin[link], layout.lower[link], layout.step
    busier = max(flow[link], flow[twin])
    if step and (busier > service.capacity[link] - step or service.price[link] + service.price[twin] > 0):
        return float(service.capacity[link])
    if busier == 0:
        return float(lower)
    if step:
        busier = lower + step * math.ceil((busier - lower) / step - _WHOLE)
    return float(min(max(busier, layout.least[link]), layout.upper[link]))


@kernel_part
def choose_trains(layout: Layout, service: Service, flow: Floats, link: int, break_even: float) -> None:
    """Run each train on this corridor whose mean load, as a share of its places, would pay for it."""
    twin, step = layout.twin[link], layout.step
    wanted = unpriced(service, flow, link), unpriced(service, flow, twin)
    capacity = max(service.capacity[link], layout.least[link])
    most, least = layout.upper[link] - step / 2, layout.least[link] + step / 2
    while capacity < most and _load(wanted, capacity, step) > break_even * _INERTIA:
        capacity += step
    while capacity > least and _load(wanted, capacity - step, step) < break_even / _INERTIA:
        capacity -= step
    service.capacity[link] = service.capacity[twin] = capacity


@kernel_part
def unpriced(service: Service, flow: Floats, link: int) -> float:
    """The flow that the link would have without its price, roughly."""
    return float(flow[link] * (1 + RESPONSE * service.price[link]))


@kernel_part
def _load(wanted: tuple[float, float], below: float, step: float) -> float:
    """Of the train that runs on top of this capacity."""
    return (min(max(wanted[0] - below, 0.0), step) + min(max(wanted[1] - below, 0.0), step)) / (2 * step)


@kernel_part
def move_price(service: Service, link: int, flow: float, capacity: float) -> None:
    """Towards the price at which the flow fits, at a pace that falls where the price turns back."""
    excess, last = 2 * (flow - capacity) / (flow + capacity + 1e-300), service.excess[link]
    if excess * last < 0:
        service.pace[link] = max(service.pace[link] * max(last / (last - excess), _SLOW_DOWN), _SLOWEST)
    elif excess * last > 0:
        service.pace[link] = min(service.pace[link] * _SPEED_UP, 1.0)
    price = max(service.price[link] + service.pace[link] * excess / RESPONSE, 0.0)
    service.excess[link], service.price[link] = excess * (price != service.price[link]), price
