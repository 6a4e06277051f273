import pytest


@pytest.fixture(scope="module")
def client():
    """Of two processes on loopback."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its status pages' port
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
