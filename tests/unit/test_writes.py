"""Telling jobs apart by their files' names and times."""

import pytest

from recovery.model.files import DataFile
from recovery.model.partitions import PartitionState
from recovery.model.writes import divided_at, writes_of

ONE, TWO = "0f1e2d3c-1111-4222-8333-444455556666", "9a8b7c6d-1111-4222-8333-444455556666"


@pytest.mark.parametrize(
    "writes",
    [
        [{f"part-00000-{ONE}.c000": 0, f"part-00001-{ONE}.c000": 7200}, {f"part-00000-{TWO}.c000": 7201}],
        [{"000000_0": 0, "000001_0": 0}, {"000000_0_copy_1": 0, "000001_0_copy_1": 0}],
        [{"000000_0": 0}, {"000000_0_copy_1": 60, "000001_0": 61}],
        [{"000000_0.gz": 0}, {"000001_0.gz": 3600}],
        [{"000000_0-hr0123abcd": 0}, {"000000_0": 5}],
        [{"export_1.csv": 0, "export_2.csv": 2}, {"export_1 (copy).csv": 3}],
        [{f"20240721_010000_00001_abcde_{ONE}": 0, f"20240721_010000_00001_abcde_{TWO}": 0}],
    ],
)
def test_files_are_grouped_as_their_jobs_wrote_them(writes):
    files = sorted((name, seconds) for write in writes for name, seconds in write.items())
    state = PartitionState(
        ("a",), "file:/t", tuple(DataFile(name, 1, 1000 * (1 + at)) for name, at in files), "file:/t"
    )
    found = writes_of(state)
    assert [{file.name for file in write.files} for write in found] == [set(write) for write in writes]
    assert len({write.id for write in found}) == len(writes)


@pytest.mark.parametrize(
    ("name", "counts"),
    [(f"part-0000{{}}-{ONE}", [0, 3, 0]), ("events.170{}.avro", [2, 1, 0]), ("00000{}_0", [0, 0, 3])],
)
def test_only_a_jobs_id_ties_earlier_files_to_a_later_write(name, counts):
    files = tuple(DataFile(name.format(number), 1, 60_000 * number) for number in (1, 2, 3))
    sides = divided_at(writes_of(PartitionState(("a",), "file:/t", files, "file:/t")), 150_000)
    assert [sum(len(write.files) for write in side) for side in sides] == counts


@pytest.mark.parametrize(("name", "is_same"), [(f"part-00000-{ONE}", True), ("000000_0", False)])
def test_another_etag_disproves_only_a_name_that_jobs_reuse(name, is_same):
    assert DataFile(name, 1, 1, "etag:a").is_same(DataFile(name, 1, 2, "etag:b")) == is_same
