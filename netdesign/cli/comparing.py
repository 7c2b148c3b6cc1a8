"""The commands for looking at many designs: compare and app."""

from pathlib import Path
from typing import Annotated

import typer

import netdesign
from netdesign.cli.options import (
    ContextOption,
    NetworkArgument,
    SeedOption,
    SetOption,
    TilesOption,
    default_folder,
    parse_assignments,
    takes,
)
from netdesign.cli.progress import progress_bar
from networks.errors import InputError
from solvers.registry import SOLVERS


def compare(
    source: NetworkArgument,
    gamma: Annotated[
        list[str] | None, takes("G,G,...", "Run BLOCC at each, beside the default design.")
    ] = None,
    solver: Annotated[list[str] | None, takes("NAME,NAME,...", f"Any of {', '.join(SOLVERS)}.")] = None,
    vary: Annotated[
        list[str] | None, takes("KEY=V,V,...", "Design for each value of a setting. Several make a grid.")
    ] = None,
    option: Annotated[
        list[str] | None,
        takes(
            "[NAME=]PATH",
            "A fixed design or plan, as a table or a result folder, to evaluate in every scenario. "
            "May be repeated.",
        ),
    ] = None,
    starts: Annotated[int, takes("N", "Run each from this many seeds.", min=1)] = 1,
    out: Annotated[Path | None, takes("DIR", "The folder. By default, results/<name>-compare.")] = None,
    seed: SeedOption = 0,
    time_limit: Annotated[float | None, takes("SECONDS", "The time for each run.")] = None,
    assignments: SetOption = None,
    workers: Annotated[int | None, takes("N", "Cores to use. By default, all.", min=1)] = None,
    scheduler: Annotated[str | None, takes("ADDRESS", "Send the runs to this Dask scheduler.")] = None,
    tiles: TilesOption = "streets",
    context: ContextOption = None,
) -> None:
    """Compare scenarios, options, gammas or solvers, in a report.

    Each run is saved as it ends. Repeat the command to resume.
    """
    from netdesign.comparing.options import named_once
    from netdesign.comparing.trials import load_study

    varied = _varied(vary or [])
    network = load_study(source, parse_assignments(assignments), varied)
    out = out or default_folder(network.name, "-compare")
    with progress_bar("Comparing") as progress:
        comparison = netdesign.compare(
            network,
            gamma=",".join(gamma or []),
            solver=",".join(solver or []),
            vary=varied,
            options=named_once(map(_option, option or [])),
            starts=starts,
            seed=seed,
            time_limit=time_limit,
            out=out,
            scheduler=scheduler,
            workers=workers,
            tiles=tiles,
            context=context,
            progress=progress,
        )
    typer.echo(f"{comparison}\n\nSaved in {out}. Open {out / 'report.html'} in a browser.")
    statuses = set(comparison.runs["status"])
    if statuses == {"refused"}:
        raise typer.Exit(2)
    if comparison.interrupted or statuses & {"failed", "not converged"}:
        typer.echo(
            "Not every run gave a verified design. Repeat the command to run those that are missing.",
            err=True,
        )
        raise typer.Exit(1)


def _option(text: str) -> tuple[str, str]:
    from netdesign.comparing.options import name_of

    name, equals, path = text.partition("=")
    if not equals or Path(text).exists():
        name, path = name_of(text), text
    if not path.strip():
        raise InputError(f"--option {text}: write NAME=PATH, as in --option North=north.csv.")
    return name, path.strip()


def _varied(options: list[str]) -> dict[str, str]:
    varied = {}
    for option in options:
        key, equals, values = (part.strip() for part in option.partition("="))
        if not (key and equals):
            raise InputError(f"--vary {option}: write KEY=V,V,... as in --vary budget=100,200,400.")
        if key in varied:
            raise InputError(f"--vary names {key} twice. List all its values in one, with commas between.")
        varied[key] = values
    return varied


def app(
    folder: Annotated[
        str | None,
        typer.Argument(metavar="[FOLDER]", help="A network, a result, a file or an example to open."),
    ] = None,
    studies: Annotated[
        Path | None, takes("DIR", "Where studies are saved. By default, netdesign in your documents.")
    ] = None,
    port: Annotated[
        int | None, takes("N", "By default, the first free one from 8501.", min=0, max=65535)
    ] = None,
    tiles: TilesOption = "streets",
    browser: Annotated[bool, typer.Option(help="Open the app in the web browser.")] = True,
) -> None:
    """Start the web app, for this computer only."""
    from netdesign.web.server import launch

    launch(folder, studies, port, tiles, browser)
