"""The commands that make a result and look into it: design, evaluate, map and explain."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import netdesign
from netdesign.cli.options import (
    ContextOption,
    NetworkArgument,
    SeedOption,
    SetOption,
    ThreadsOption,
    TilesOption,
    TimeLimitOption,
    default_folder,
    load_network,
    takes,
)
from netdesign.cli.progress import progress_bar
from netdesign.wording import amount, percent
from solvers.registry import DEFAULT_SOLVER, SOLVERS

if TYPE_CHECKING:
    from netdesign.api.network import Network
    from netdesign.api.result import Result

USERS_SHOWN = 20

ResultArgument = Annotated[Path, typer.Argument(metavar="RESULT", help="A result folder.")]


def design(
    source: NetworkArgument,
    out: Annotated[Path | None, takes("DIR", "The result folder. By default, results/<name>.")] = None,
    gamma: Annotated[float | None, takes("G", "Run BLOCC at this penalty, with no further polish.")] = None,
    solver: Annotated[
        str | None, takes("NAME", f"One of {', '.join(SOLVERS)}. By default, {DEFAULT_SOLVER}.")
    ] = None,
    seed: SeedOption = 0,
    time_limit: TimeLimitOption = None,
    assignments: SetOption = None,
    threads: ThreadsOption = None,
    tiles: TilesOption = "streets",
    context: ContextOption = None,
) -> None:
    """Choose the capacities or the lines, and save the result.

    Ctrl-C stops the search and saves the best design so far.
    """
    network = load_network(source, assignments)
    out = out or _own_folder(network)
    map_options = _checked_outputs(network, out, tiles, context)
    with progress_bar("Designing") as progress:
        result = netdesign.design(
            network,
            gamma=gamma,
            solver=solver,
            seed=seed,
            time_limit=time_limit,
            threads=threads,
            progress=progress,
        )
    _deliver(result, out, map_options)


def evaluate(
    source: NetworkArgument,
    capacities: Annotated[
        Path | None, takes("FILE", "A table of from, to, capacity. A result, or its links.csv, serves.")
    ] = None,
    lines: Annotated[
        Path | None, takes("FILE", "A table of id, stations, departures. A result, or its lines.csv, serves.")
    ] = None,
    out: Annotated[
        Path | None, takes("DIR", "The result folder. By default, results/<name>-evaluated.")
    ] = None,
    assignments: SetOption = None,
    tiles: TilesOption = "streets",
    context: ContextOption = None,
) -> None:
    """Find how passengers answer your capacities or lines, or today's."""
    network = load_network(source, assignments)
    out = out or _own_folder(network, "-evaluated")
    map_options = _checked_outputs(network, out, tiles, context)
    with progress_bar("Evaluating"):
        result = netdesign.evaluate(network, _table(capacities, "links"), lines=_table(lines, "lines"))
    _deliver(result, out, map_options)


def _table(path: Path | None, name: str) -> Path | None:
    """A result folder stands for its table of this name, with any edits."""
    return path / f"{name}.csv" if path and (path / "summary.json").is_file() else path


def _own_folder(network: "Network", suffix: str = "") -> Path:
    """results/<name>, or with a number after it if another study of that name has its result there."""
    from netdesign.results.guarding import holds_another_study

    folders = (default_folder(network.name, suffix + f"-{number}" * (number > 1)) for number in count(1))
    return next(folder for folder in folders if not holds_another_study(folder, network))


def _checked_outputs(network: "Network", out: Path, tiles: str, context: Path | None) -> dict[str, Any]:
    """Refuse now whatever would stop the result being saved after a long solve. Returns the map's options."""
    from netdesign.results.drawing import checked_tiles, read_context
    from netdesign.results.guarding import check_result_folder

    check_result_folder(out, network)
    return {"tiles": checked_tiles(tiles), "context": read_context(context, network)}


def _deliver(result: "Result", out: Path, map_options: dict[str, Any]) -> None:
    try:
        result.save(out, **map_options)  # before printing, which a closed pipe would cut short
    finally:
        typer.echo(result)  # a full disk must not cost the figures too
    typer.echo(f"\nSaved in {out}. Open {out / 'map.html'} or report.html in a browser.")
    if result.status in ("not converged", "interrupted"):
        raise typer.Exit(1)


def draw_map(
    folder: ResultArgument,
    other: Annotated[
        Path | None, typer.Argument(metavar="[OTHER]", help="A second result: show what changes in it.")
    ] = None,
    out: Annotated[
        Path | None, takes("FILE", "By default RESULT/map.html, or OTHER/difference-from-<RESULT>.html.")
    ] = None,
    tiles: TilesOption = "streets",
    context: ContextOption = None,
) -> None:
    """Draw a saved result again, or the difference between two."""
    result = netdesign.open_result(folder)
    if other is None:
        drawn, out = result.map(tiles=tiles, context=context), out or folder / "map.html"
    else:
        names = (folder.resolve().name, other.resolve().name)
        drawn = netdesign.difference_map(
            result, netdesign.open_result(other), labels=names, tiles=tiles, context=context
        )
        out = out or other / f"difference-from-{names[0]}.html"
    drawn.save(out)
    typer.echo(f"Saved {out}. Open it in a browser.")


def explain(
    folder: ResultArgument,
    market: Annotated[
        tuple[str, str] | None, takes("ORIGIN DESTINATION", "Say why this market rides or does not.")
    ] = None,
    link: Annotated[tuple[str, str] | None, takes("FROM TO", "List the markets that use this link.")] = None,
) -> None:
    """Show a result's indicators, or look into one market or link.

    Stations are given by id or by name.
    """
    result = netdesign.open_result(folder)
    if market:
        typer.echo(result.explain(*market))
    if link:
        typer.echo(_link_users(result, *link))
    if not market and not link:
        typer.echo(result)


def _link_users(result: "Result", start: str, end: str) -> str:
    users = result.link_users(start, end)
    if users.empty:
        return f"Nobody rides from {start} directly to {end}."
    formats = {"riders": amount, "share_of_link": percent, "share_of_market": percent}
    table = users.head(USERS_SHOWN).to_string(index=False, formatters=formats)
    shown = f" The {USERS_SHOWN} largest:" if len(users) > USERS_SHOWN else ""
    heading = f"{amount(users['riders'].sum())} riders go from {start} to {end}. Markets: {len(users):,}."
    return f"{heading}{shown}\n{table}"
