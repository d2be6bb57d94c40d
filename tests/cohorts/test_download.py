import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from reliability.cohorts.catalog import list_cohorts, load_cohort
from reliability.cohorts.definition import SHIPPED
from reliability.cohorts.download import fetch
from reliability.errors import InputError

TABLE = (SHIPPED / "cad.csv").read_bytes()
BODIES = {
    "/whole": TABLE,
    "/cut": TABLE,
    "/page": b"<html>Please sign in</html>",
    "/fewer": TABLE[: TABLE.rindex(b"\n", 0, -1)],
    "/narrower": TABLE.replace(b"thallium", b"other"),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in BODIES:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(BODIES[self.path])))
        self.end_headers()
        self.wfile.write(BODIES[self.path][: 5000 if self.path == "/cut" else None])


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HEDGEDX_DATA", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def offer(tmp_path, monkeypatch, home):
    """Defines the cohort 'remote', to be fetched from a path on a loopback server."""
    monkeypatch.setenv("HEDGEDX_COHORTS", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield lambda path: (tmp_path / "remote.toml").write_text(
            'format = 1\nextends = "cad"\nname = "remote"\ntitle = "Remote"\ntable = "remote.csv"\n'
            f'[download]\nurl = "http://127.0.0.1:{server.server_port}{path}"\npatients = {{CAD = 139, "No CAD" = 164}}'
        )
        server.shutdown()


def test_a_cohort_is_available_once_fetched(offer, home):
    offer("/whole")
    assert not list_cohorts()[-1].available
    with pytest.raises(InputError, match="hedgedx data get remote"):
        load_cohort("remote")
    assert [fetch("remote")] == list(home.iterdir())
    assert list_cohorts()[-1].available
    assert len(load_cohort("remote")) == 303


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/gone", "Not Found"),
        ("/cut", "interrupted"),
        ("/page", "neither"),
        ("/fewer", "163"),
        ("/narrower", "thallium"),
    ],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(offer, home, path, cause):
    offer(path)
    with pytest.raises(InputError, match=f"{cause}.*--from FILE"):
        fetch("remote")
    assert not home.exists()


def test_a_wrong_file_does_not_replace_a_good_one(offer):
    offer("/gone")
    path = fetch("remote", TABLE)
    with pytest.raises(InputError):
        fetch("remote", BODIES["/fewer"])
    assert path.read_bytes() == TABLE


def test_the_regensburg_workbook_and_the_second_hospital(reference_data, home):
    fetch("appendicitis", reference_data / "appendicitis/app_data.xlsx")
    cohort = load_cohort("appendicitis")
    assert (cohort.labels, np.bincount(cohort.outcome).tolist()) == (("No appendicitis", "Appendicitis"), [317, 463])
    refused = [note for note in cohort.notes if note.endswith("Read as not known.")]
    assert [note.split("'")[1] for note in refused] == ["BMI", "Body_Temperature"]
    second = load_cohort(reference_data / "appendicitis/duesseldorf.csv", definition="appendicitis")
    assert (len(second), second.outcome.sum()) == (301, 230)
    assert not np.isnan(second.values).all(axis=0).any()
    assert np.isnan(second.values[:, second.definition.index("white_cells")]).sum() == 25 + 1
