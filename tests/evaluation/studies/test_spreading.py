import sys
from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

from reliability import InputError
from reliability.cli import app
from reliability.evaluation.studies.measures import compare_measures
from reliability.evaluation.studies.settings import vary_settings
from reliability.evaluation.studies.spreading import cluster
from tests.browser.harness import free_port, listening

distributed = pytest.importorskip("distributed")


@pytest.fixture
def dask(tmp_path, monkeypatch):
    """The address of a real scheduler, and its two workers' processes by name. All listen on loopback alone."""
    # Dask would wait 30 s for a result that the stopped worker held, before computing it again.
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "2s")
    with ExitStack() as running:

        def start(role, port, *arguments):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", role, *local, *map(str, arguments)]
            return running.enter_context(listening(command, port, tmp_path / f"{port}.log", cwd=tmp_path))

        port, workers = free_port(), {}
        start("scheduler", port, "--port", port)
        address = f"tcp://127.0.0.1:{port}"
        for name in ("first", "second"):
            own = free_port()
            options = ["--name", name, "--worker-port", own, "--local-directory", tmp_path]
            workers[name] = start("worker", own, address, "--no-nanny", "--nthreads", 1, *options)
        yield address, workers


def test_a_cluster_gives_the_same_results_also_when_a_worker_is_stopped(dask, small):
    address, workers = dask

    def study(**more):
        return vary_settings(small, vary="C", values=range(2, 18), resamples=50, **more)

    with distributed.Client(address, set_as_default=False) as watcher:
        watcher.wait_for_workers(2, timeout=60)
        names = {place: worker["name"] for place, worker in watcher.scheduler_info()["workers"].items()}
        stopped = []

        def stop_a_busy_worker(fraction):
            if not stopped and (busy := [place for place, tasks in watcher.processing().items() if tasks]):
                workers[names[busy[0]]].kill()
                stopped.append(fraction)

        with cluster(address):
            measures = compare_measures(small, resamples=50)
            assert all(watcher.run(lambda dask_worker: dask_worker.state.executed_count).values())
            interrupted = study(progress=stop_a_busy_worker)
        assert stopped[0] < 0.5
    assert measures.figures == compare_measures(small, resamples=50).figures
    assert interrupted == study()

    command = ["study", "intervals", "--format", "json"]
    there, here = (CliRunner().invoke(app, [*command, *more]) for more in (["--scheduler", address], []))
    assert there.exit_code == 0
    assert there.stdout == here.stdout


def test_an_address_where_nothing_listens_is_named():
    with pytest.raises(InputError, match="No Dask scheduler answers"), cluster(f"tcp://127.0.0.1:{free_port()}", 0.2):
        pass


def test_progress_that_raises_stops_the_work(small):
    told = []

    def cancel_early(fraction):
        told.append(fraction)
        if fraction > 0.1:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        vary_settings(small, vary="C", values=range(2, 18), progress=cancel_early)
    assert max(told) < 0.4
