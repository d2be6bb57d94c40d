"""`hedgedx study`: the researcher's studies."""

from typer import Typer

app = Typer(help="Run a research study on a cohort.", no_args_is_help=True, rich_markup_mode=None)
