"""A line study's lines of today, and the track that exists because they run on it."""

from dataclasses import replace

import numpy as np

from netdesign.inputs.lines import read_lines
from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.rules import Rules
from netdesign.inputs.settings import LINE_COSTS, LINES, SPECS, setting_fault
from netdesign.inputs.sheet import Sheet
from netdesign.model.lines.plans import plan_of
from networks.errors import InputError, some
from networks.formats.gtfs import MODES
from solvers.arrays import Floats
from solvers.lines.plan import places_on_links


def with_lines(network: NetworkData, sheet: Sheet, rules: Rules) -> NetworkData:
    links, settings = network.links, network.settings
    lines = read_lines(sheet, network.stations, links, settings, None)
    rules.rely_on("period_minutes", "access_weight", *LINE_COSTS)
    rules.rely_on(*(key for key, spec in SPECS.items() if spec.group == LINES))
    if rules.any_set("wait_time"):
        rules.log.note("wait_time is not used: the waits follow from the lines' headways.")
    is_odd = np.array([mode.lower() not in ("", *MODES) for mode in sheet.texts("mode")], dtype=bool)
    if is_odd.any():
        text = f"mode is none of {', '.join(MODES)}, so an exported feed goes by the vehicle's size."
        rules.log.about(sheet.file).note(text, sheet.frame.index[is_odd])
    sizes = [*lines.vehicle_capacity, *([settings.vehicle_capacity or np.inf] if settings.new_lines else [])]
    money_counts = settings.objective != "travel_time" or settings.budget is not None
    if np.isinf(sizes).any() and (settings.max_load or (money_counts and links.capacity_cost.any())):
        need = "max_load" if settings.max_load else "capacity_cost, which is per place,"
        raise InputError(setting_fault(f"{need} needs a vehicle size", "Set vehicle_capacity."))
    # A vehicle of no size counts as one place here, since a link's existing_capacity is finite.
    sized = replace(lines, vehicle_capacity=np.nan_to_num(lines.vehicle_capacity, posinf=1.0))
    today = places_on_links(plan_of(sized, sized), links.back)
    existing = np.where(today > 0, today, np.where(links.is_walk, 0.0, links.existing_capacity))
    if len(unused := links.id[(existing > 0) & (today + today[links.twin] == 0) & ~links.is_idle]):
        rules.log.doubt(
            f"No line runs today on the existing links {some(unused)}. List today's lines in lines.csv, "
            "or give those links is_idle = 1."
        )
    return replace(network, links=replace(links, existing_capacity=existing), lines=lines)


def places_today(network: NetworkData) -> Floats:
    """Per link, in either kind of study; inf where a vehicle has no size."""
    if (lines := network.lines) is None:
        return network.links.existing_capacity
    return places_on_links(plan_of(lines, lines), network.links.back)
