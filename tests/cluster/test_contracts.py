"""The contract suite and the incident folders, on HDFS and on S3."""

import uuid

import pytest

from tests.cluster.paths import HadoopPath
from tests.contract import test_engine, test_files
from tests.contract.conftest import engine, table_on  # noqa: F401
from tests.contract.sites import Site
from tests.incidents.runner import INCIDENTS, play

pytestmark = pytest.mark.cluster
globals().update(
    (name, test)
    for suite in (test_engine, test_files)
    for name, test in vars(suite).items()
    if name.startswith("test_") and name != "test_a_new_directory_is_no_more_open_than_its_model"  # see test_access
)


@pytest.fixture(params=["hdfs", "s3"])
def place(request, spark):
    return HadoopPath(spark, request.getfixturevalue(request.param).url) / uuid.uuid4().hex[:8]


@pytest.fixture
def site(wh):
    return Site("spark", wh, lambda statement: list(map(tuple, wh.spark.sql(statement).collect())))


@pytest.mark.parametrize("folder", INCIDENTS, ids=lambda it: it.name)
def test_incident(site, folder, place, tmp_path):
    play(folder, site.sql, "spark", tmp_path, place)
