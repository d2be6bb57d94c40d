"""The `hedgedx` command. Each command imports the library only when it runs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from reliability.cli import clinical, data, studies
from reliability.errors import InputError
from reliability.version import __version__

# Typer's own tracebacks print local variables, which would be patients.
app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(clinical.assess)
app.command()(clinical.evaluate)
app.add_typer(data.app, name="data")
app.add_typer(studies.app, name="study")


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The app's port.")] = 8501,
    address: Annotated[str, typer.Option(help="Any address but loopback needs sign-in.")] = "127.0.0.1",
    settings: Annotated[Path | None, typer.Option(help="A department server's settings file.")] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """HedgeDx: a diagnosis, and how far to trust it. With no command, start the app."""
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        from reliability.server.launcher import launch

        launch(port, address, settings)


def main() -> None:
    # The work is spread over threads already, and BLAS's own would only compete with them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # A redirected stream on Windows would otherwise refuse ε and most of Europe's names.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="hedgedx")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
