"""Start the app's server."""

import os
import sys
from pathlib import Path
from typing import Any

from reliability.errors import InputError
from reliability.paths import ROOT

_BLAS_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def launch(port: int = 8501, address: str = "127.0.0.1", settings: Path | None = None) -> None:
    """Serve until interrupted. Raises InputError where the address or the settings would be unsafe."""
    from reliability.ui.server_settings import SETTINGS_VARIABLE, read_settings

    chosen = read_settings(settings)
    chosen.check_address(address)
    # Each user has a thread already; BLAS's own threads would only contend with them.
    os.environ.update(dict.fromkeys(_BLAS_VARIABLES, "1"))
    os.environ[SETTINGS_VARIABLE] = str(settings.absolute()) if settings else ""
    options: dict[str, Any] = {
        "server.port": port,
        "server.address": address,
        "secrets.files": [str(settings.absolute())] if settings else [],
        "logger.hideWelcomeMessage": True,
    }
    if settings and chosen.server.cohorts:
        cohorts = settings.absolute().parent / chosen.server.cohorts
        if not cohorts.is_dir():
            raise InputError(f"{settings.name}: server.cohorts: '{cohorts}' is not a folder.")
        os.environ["HEDGEDX_COHORTS"] = str(cohorts)
    options["server.allowedHosts"] = list(chosen.hosts or ["127.0.0.1", "localhost", "::1", address])
    if chosen.has_sign_in or not sys.stdout.isatty():
        options["server.headless"] = True
    print(f"HedgeDx is starting at http://{address}:{port}. Press Ctrl+C to stop it.", file=sys.stderr)
    _serve(options)


def _serve(options: dict[str, Any]) -> None:
    for name in [name for name in os.environ if name.startswith("STREAMLIT_")]:
        del os.environ[name]
    from streamlit import config
    from streamlit.web import bootstrap

    from reliability.ui.privacy import protect_process

    # The user's own Streamlit configuration, made for other apps, could undo any privacy default.
    config.get_config_files = lambda file_name: [str(ROOT / ".streamlit" / file_name)]
    protect_process()
    bootstrap.load_config_options(options)
    bootstrap.run(str(ROOT / "app.py"), is_hello=False, args=[], flag_options=options)
