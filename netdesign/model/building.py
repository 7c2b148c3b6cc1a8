"""From tables to a network: validate, convert, apply the rules, calibrate, apply the scenario's factors."""

from dataclasses import replace

from netdesign.inputs.demand import LogitDemand, build_markets
from netdesign.inputs.doubts import find_doubts
from netdesign.inputs.estimating import with_estimates
from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.plausibility import in_our_units
from netdesign.inputs.projects import read_projects
from netdesign.inputs.records import Markets
from netdesign.inputs.rules import Rules
from netdesign.inputs.setting_faults import faults_placed_in
from netdesign.inputs.settings import APPRAISAL, SPECS, Settings
from netdesign.inputs.supply import build_links, build_stations, require_known_capital
from netdesign.inputs.validation import validate
from netdesign.model.calibration import calibrate
from netdesign.model.lines.today import with_lines
from networks.notes import ranked
from networks.stored.doubts import with_current_notes
from networks.tables import Tables


def build_network(tables: Tables) -> NetworkData:
    with faults_placed_in(tables):
        return _built(tables)


def _built(tables: Tables) -> NetworkData:
    valid = validate(tables)
    if tables.format > 1 and (converted := in_our_units(tables, valid)) is not tables:
        tables, valid = converted, validate(converted)
    tables = with_current_notes(replace(tables, settings=dict(valid.given), demand_minutes=None))
    settings = Settings(**valid.given)
    rules = Rules(settings, valid.given)
    rules.rely_on("two_way", "objective", *(["period_minutes"] if settings.vehicle_capacity else []))
    if settings.vehicle_capacity and rules.any_set("min_departures"):
        rules.rely_on("min_departures")
    if settings.periods_per_year:  # for the appraisal
        rules.rely_on(
            "discount_rate", "lifetime_years", *(key for key in valid.given if SPECS[key].group == APPRAISAL)
        )
    links = build_links(valid, rules)
    stations = build_stations(valid, rules, links)
    valid, estimate = with_estimates(valid, rules)
    markets, demand = build_markets(valid, rules, stations, links)
    markets = replace(markets, estimate=estimate)
    require_known_capital(valid, rules, stations, links)
    network = NetworkData(stations, links, markets, demand, settings, tables)
    today = _calibrated(network if valid.lines is None else with_lines(network, valid.lines, rules), rules)
    today = replace(today, projects=read_projects(tables, today.links, today.lines is not None, rules.log))
    markets, demand = _apply_factors(settings, markets, today.demand)
    idle = rules.idle()
    if doubted := [key for key in idle if key != "wait_time"]:  # lines say themselves that they replace it
        rules.log.doubt(f"Without effect, since the tables need no such rule: {', '.join(doubted)}.")
    notes = ranked((*tables.notes, *rules.log.notes, *find_doubts(today)))
    defaults = tuple(rules.defaults.items())
    return replace(today, markets=markets, demand=demand, notes=notes, idle_settings=idle, _defaults=defaults)


def _calibrated(network: NetworkData, rules: Rules) -> NetworkData:
    """An estimate is no observation, so the fit does not see it."""
    markets = network.markets
    observed = replace(markets, demand=markets.demand * ~markets.is_estimated)
    return replace(calibrate(replace(network, markets=observed), rules), markets=markets)


def _apply_factors(settings: Settings, markets: Markets, demand: LogitDemand) -> tuple[Markets, LogitDemand]:
    if settings.demand_factor != 1:
        markets = replace(markets, demand=markets.demand * settings.demand_factor)
    if settings.fare_factor != 1 and demand.money_coefficient:
        rise = markets.fare * (settings.fare_factor - 1)
        demand = replace(demand, utility=demand.utility - demand.money_coefficient * rise)
        markets = replace(markets, fare=markets.fare * settings.fare_factor)
    return markets, demand
