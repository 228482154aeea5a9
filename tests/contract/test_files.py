"""The Files contract. Python's own view of the directory is the oracle."""

import time

import pytest

from recovery.model.errors import RecoveryError, Refused
from tests.contract.sites import url

pytestmark = pytest.mark.servers
DIRECTORIES = ["dt=a", "dt=서울 a%3Ab,c"]


def put(directory, **files):
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    return url(directory)


def held(directory):
    return {it.name: it.read_text() for it in directory.iterdir() if it.is_file() and it.name[0] not in "._"}


def test_a_listing_tells_full_empty_and_missing_directories_apart(engine, place):
    full = [put(place / name, one="1\n", two="22\n", _SUCCESS="x") for name in DIRECTORIES]
    put(place / "dt=a" / "nested", deep="3\n")
    empty, missing = put(place / "empty"), f"{url(place)}/missing"

    listings = engine.files.list([*full, empty, missing])

    assert [[file.name for file in listings[it].files] for it in full] == [["one", "two"]] * 2
    assert [listings[it].directories for it in full] == [("nested",), ()]
    assert (listings[empty].files, listings[missing]) == ((), None)
    assert not (place / "missing").exists()


def test_a_file_written_again_under_its_name_is_another_file(engine, place):
    directory = put(place / "d", **{"000000_0": "ab\n"})
    (before,) = engine.files.list([directory])[directory].files
    assert before.is_same(*engine.files.list([directory])[directory].files)
    time.sleep(1 if directory.startswith("s3a:") else 0.02)  # files are stamped with a coarse clock
    put(place / "d", **{"000000_0": "ba\n"})
    assert not before.is_same(*engine.files.list([directory])[directory].files)


@pytest.mark.parametrize("name", DIRECTORIES)
def test_a_move_takes_just_the_files_named_and_replaces_none(engine, place, name):
    source, target = put(place / "from" / name, a="1\n", b="2\n", ab="3\n"), f"{url(place)}/to/{name}"
    before = engine.files.list([source])[source].files[0]

    engine.files.move([(f"{source}/a", f"{target}/a"), (f"{source}/b", f"{target}/b")])

    assert (held(place / "from" / name), held(place / "to" / name)) == ({"ab": "3\n"}, {"a": "1\n", "b": "2\n"})
    if not target.startswith("s3a:"):  # there a move is a new write, and the tests' connector tells no etags
        assert before.is_same(engine.files.list([target])[target].files[0])
    put(place / "from" / name, a="9\n")
    with pytest.raises(RecoveryError):
        engine.files.move([(f"{source}/a", f"{target}/a")])
    assert (held(place / "from" / name)["a"], held(place / "to" / name)) == ("9\n", {"a": "1\n", "b": "2\n"})


def test_a_move_that_got_as_far_as_a_copy_is_finished(engine, place):
    name = "000000_0.hr0123abcd"
    source, target = (put(place / "runs" / side, **{name: "1\n"}) for side in ("from", "to"))
    engine.files.move([(f"{source}/{name}", f"{target}/{name}")])
    assert (held(place / "runs/from"), held(place / "runs/to")) == ({}, {name: "1\n"})


@pytest.mark.parametrize("name", DIRECTORIES)
def test_a_copy_is_made_or_refused_as_the_engine_says(engine, place, name):
    source, target = put(place / "from" / name, a="1\n"), f"{url(place)}/to/{name}"
    if engine.files.can_copy:
        engine.files.copy([(f"{source}/a", f"{target}/b")])
        assert held(place / "to" / name) == {"b": "1\n"}
    else:
        with pytest.raises(Refused, match="can't be copied"):
            engine.files.copy([(f"{source}/a", f"{target}/b")])
    assert held(place / "from" / name) == {"a": "1\n"}


def test_delete_removes_just_the_files_named_and_prune_spares_the_rest(engine, place):
    directory = put(place / "runs/d", a="gone\n", b="2\n")
    engine.files.delete([f"{directory}/a", f"{directory}/never"])
    engine.files.prune([directory])
    assert held(place / "runs/d") == {"b": "2\n"}
    assert not [it for it in place.rglob("*") if it.is_file() and b"gone" in it.read_bytes()]


def test_a_document_reads_back_as_written(engine, place):
    root, text = f"{url(place)}/.vault/records", r'{"a":"it' + "'" + r's ${x}; 100% \\ \u0001 \n"}' + "x" * 70_000
    assert not engine.files.document_names(root)

    engine.files.write_document(f"{root}/1.commit", text)

    assert list(engine.files.document_names(root)) == ["1.commit"]
    assert list(held(place / ".vault/records/1.commit").values()) == [text + "\n"]
    assert engine.files.read_documents([f"{root}/1.commit", f"{root}/2"]) == {f"{root}/1.commit": text + "\n"}


@pytest.mark.parametrize("site", ["spark", "hive"], indirect=True)
def test_a_new_directory_is_no_more_open_than_its_model(engine, place):
    model, closed = put(place / "table"), put(place / "table/dt=a b")
    (place / "table/dt=a b").chmod(0o700)
    (place / "table").chmod(0o750)
    engine.files.make_directories({f"{url(place)}/vault/inner": model, f"{url(place)}/vault/inner/own": closed})
    assert (place / "vault/inner/own").stat().st_mode & 0o777 == 0o700
    assert (place / "vault").stat().st_mode & 0o777 == 0o750


def test_trying_the_right_to_move_leaves_no_trace(engine, place):
    directories = [put(place / name, one="1\n") for name in DIRECTORIES]
    before = sorted(map(str, place.rglob("*")))

    assert engine.files.read_only([*directories, f"{url(place)}/missing"]) == []

    assert sorted(map(str, place.rglob("*"))) == before
