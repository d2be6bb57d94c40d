import subprocess
import sys

FAILURES = """
import logging, threading
from streamlit import error_util
from reliability.server.privacy import protect_process

def fail():
    try:
        int("ZQ" + "X1")
    except ValueError as cause:
        raise KeyError("ZQ" + "X2") from cause

protect_process()
try:
    fail()
except KeyError as error:
    error_util._log_uncaught_app_exception(error)
    logging.warning("as an argument: %s", error)
    logging.warning(error)
threading.Thread(target=fail).start()
"""


def test_an_exception_is_logged_by_type_and_place_without_its_message(pytestconfig):
    run = subprocess.run([sys.executable, "-c", FAILURES], cwd=pytestconfig.rootpath, capture_output=True, text=True)
    log = run.stdout + run.stderr
    assert "ZQX" not in log
    assert log.count("in fail") == 2
    assert "as an argument: KeyError" in log
