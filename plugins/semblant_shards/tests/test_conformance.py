import pytest

import semblant


@pytest.mark.slow
def test_dask_keeps_the_protocol(cluster, registry):
    semblant.testing.check("dask", address=cluster.address, registry=registry)
