import pytest

from recovery.planners.restore.from_directory import is_trash_name


@pytest.mark.parametrize(
    ("found", "expected"), [(("eu", "11700000000000"), True), (("eu", "12"), False), (("us", "11700000000000"), False)]
)
def test_only_a_time_after_the_same_key_names_that_partition(found, expected):
    assert is_trash_name(found, ("eu", "1")) is expected
