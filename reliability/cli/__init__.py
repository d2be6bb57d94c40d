"""The `hedgedx` command. Each command imports the library only when it runs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from reliability.cli import clinical, data, follow_up
from reliability.cli.options import naming_flags
from reliability.cli.output import WriteError, prepare_streams
from reliability.errors import InputError
from reliability.version import __version__

# Typer's own tracebacks print local variables, which would be patients.
app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(clinical.assess)
app.command()(clinical.evaluate)
app.add_typer(data.app, name="data")
app.add_typer(follow_up.app, name="follow-up")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)
def study(context: typer.Context) -> None:
    """Run a research study on a cohort."""
    from reliability.cli import studies  # Its commands come from the studies themselves, which are slow to import.

    studies.app(context.args, prog_name="hedgedx study")


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The app's port.")] = 8501,
    address: Annotated[str, typer.Option(help="Any address but loopback needs sign-in.")] = "127.0.0.1",
    settings: Annotated[Path | None, typer.Option(help="A department server's settings file.")] = None,
    store: Annotated[Path | None, typer.Option(help="Turn follow-up on, and keep it in this file.")] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """HedgeDx: a diagnosis, and how far to trust it. With no command, start the app."""
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        from reliability.server.launcher import launch

        launch(port, address, settings, store)
    elif given := [each.opts[0] for each in context.command.params if context.params[each.name or ""] != each.default]:
        raise InputError(f"{given[0]} here is for starting the app. A command's own options go after its name.")


def main() -> None:
    # The work is spread over threads already, and BLAS's own would only compete with them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    prepare_streams()
    try:
        try:
            with naming_flags():
                app(prog_name="hedgedx")
        finally:
            sys.stdout.flush()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except WriteError as error:
        sys.exit(str(error))
    except OSError as error:
        # Or Python would try again on its way out, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"The result was not written in full: {error.strerror}.")
