"""The commands, in the order of `--help`. Their modules import heavy libraries only once one runs."""

from typing import Annotated

import typer

from netdesign.cli import comparing, designs, exchange, studies

app = typer.Typer(
    help="Design transit lines and capacities, knowing that passengers choose routes and whether to ride.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # usage errors quote the user's text, which must never be read as markup
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"netdesign {version('netdesign')}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version)
    ] = False,
) -> None:
    pass


app.command()(designs.design)
app.command()(designs.evaluate)
app.command()(comparing.compare)
app.command("map")(designs.draw_map)
app.command()(designs.explain)
app.command("import")(exchange.import_network)
app.command()(exchange.export)
app.command()(studies.check)
app.command()(studies.new)
app.command()(studies.examples)
app.command()(comparing.app)
