"""The Dask cluster on which a study's tasks may run."""

from collections.abc import Iterator
from contextlib import contextmanager

from reliability.errors import InputError
from reliability.parallel import sending_to


@contextmanager
def cluster(scheduler: str | None, timeout: float = 10) -> Iterator[None]:
    """Run the studies inside on the Dask scheduler at this address; with None, here. The cohort goes to the workers."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    try:
        client = Client(scheduler, timeout=timeout, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at '{scheduler}'. An address reads tcp://HOST:PORT.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=timeout)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at '{scheduler}' has no workers.") from None
        with sending_to(client):
            yield
