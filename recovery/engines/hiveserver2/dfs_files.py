"""Files through Hive's dfs command. It cuts its arguments at spaces, so odd paths are written to through SQL."""

import re
import threading
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse, pairwise

from recovery.engines.contracts import SEAL, is_marker
from recovery.engines.hiveserver2 import globs
from recovery.engines.hiveserver2.client import Client
from recovery.engines.hiveserver2.hive_files import LineFiles, directory_time
from recovery.model.access import Access
from recovery.model.errors import EngineFailure, InvalidQuery, Refused
from recovery.model.files import (
    DataFile,
    Listing,
    bare_path,
    is_hidden,
    is_object_store,
    normal_path,
    parents_of,
    split_path,
)

_ODD = re.compile(r"""[\x00-\x20"'\\*?\[\]{},;$]""")
_UNSPELLABLE = re.compile(r"""[\x00-\x20"';$]""")
_PATHS_PER_CALL = 100
_TRIES = 6
_ACL_HEAD = "# file: "
# The server points its one System.out at whichever session last began a dfs, so two at once mix their lines.
_ONE_AT_A_TIME = threading.Lock()


def allows_dfs(client: Client) -> bool:
    try:
        client.run("hive/dfs", words=["-usage", "stat"])
    except (Refused, InvalidQuery):
        return False
    return True


class DfsFiles(LineFiles):
    can_copy = knows_directories = sees_staging = True

    def list(self, directories: Collection[str]) -> dict[str, Listing | None]:
        listings = {}
        for directory, it in self._entries(directories).items():
            visible = tuple(file for file in it.files if not is_hidden(file.name)) if it else ()
            listings[directory] = it and replace(it, files=visible)
        return listings

    def move(self, moves: Sequence[tuple[str, str]]) -> None:
        self._place(self._still_to_move(moves))

    def copy(self, copies: Sequence[tuple[str, str]], may_link: bool = True) -> None:
        """By way of a hidden directory, since readers would see the half-written file that -cp makes."""
        routes: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for source, target in copies:
            routes[split_path(source)[0], split_path(target)[0]][source] = target
        for (_, directory), targets in routes.items():
            drafts = f"{_plain_ancestor(directory)}/_drafts-{uuid.uuid4().hex[:8]}"
            self._dfs("-mkdir", "-p", drafts)
            self._dfs("-chmod", "700", drafts)
            for some in _some_at_a_time([*targets]):
                self._dfs("-cp", "-pt", *map(_glob, some), drafts)
            copied = {source: f"{drafts}/{split_path(source)[1]}" for source in targets}
            self.set_access({copied[source]: it for source, it in self._access(targets).items()})
            self._place([(copied[source], target) for source, target in targets.items()])
            self._dfs("-rmdir", drafts)

    def make_directories(self, models: Mapping[str, str | None]) -> None:
        deepest_first = sorted(models, reverse=True)  # so that the nearest model wins
        lineages = {
            path: models[directory] for directory in deepest_first for path in (directory, *parents_of(directory))
        }
        there = self._entries({*lineages, *filter(None, models.values())}, children=False)
        missing = sorted(path for path in lineages if not there[path])
        plain = {path: lineages[path] for path in missing if not _ODD.search(path)}
        accesses = self._access({like for like in plain.values() if like and there[like]})
        for some in _some_at_a_time([*plain]):
            self._dfs("-mkdir", "-p", *some)
        self.set_access({path: it.for_directory() for path, like in plain.items() if (it := accesses.get(like or ""))})
        super().make_directories({path: None for path in missing if path in models and _ODD.search(path)})

    def access(self, paths: Collection[str]) -> dict[str, Access]:
        return self._access([path for path, listing in self._entries(paths, children=False).items() if listing])

    def set_access(self, wanted: Mapping[str, Access]) -> None:
        for access in set(wanted.values()):
            for some in _some_at_a_time([path for path, it in wanted.items() if it == access]):
                self._grant([*map(_glob, some)], access)

    def existing(self, directories: Collection[str]) -> Sequence[str]:
        return [path for path, listing in self._entries(directories, children=False).items() if listing]

    def read_only(self, directories: Collection[str]) -> Sequence[str]:
        """Old versions of dfs can't ask, so this tries a hidden file."""
        present = self._entries([path for path in directories if not _ODD.search(path)], children=False)
        probes = [f"{path}/.hr-probe-{uuid.uuid4().hex[:8]}" for path, listing in present.items() if listing]
        if not probes or self._can_create(probes):
            return []
        return [split_path(probe)[0] for probe in probes if not self._can_create([probe])]

    def _can_create(self, paths: Sequence[str]) -> bool:
        try:
            for some in _some_at_a_time(paths):
                self._dfs("-touchz", *some)
        except EngineFailure:  # in an outage the deletion fails too, and is raised
            return False
        finally:
            self.delete(paths)
        return True

    def seal(self, directories: Collection[str]) -> None:
        """Its mode stays: the server's own user would have to open it again for each move."""
        present = self._entries([path for path in directories if not _ODD.search(path)])
        unsealed = [path for path, it in present.items() if it and SEAL not in it.directories]
        for some in _some_at_a_time(unsealed):
            self._dfs("-touchz", *(f"{path}/{SEAL}" for path in some))

    def checksums(self, paths: Collection[str]) -> dict[str, str]:
        found = {}
        for some in _some_at_a_time([path for path in paths if path.startswith("hdfs:") and not _ODD.search(path)]):
            for line in self._dfs("-checksum", *some):
                if len(fields := line.split("\t")) == 3 and fields[0] in some:
                    found[fields[0]] = f"{fields[1]}:{fields[2]}"
        return found

    def delete(self, paths: Collection[str]) -> None:
        super().delete([path for path in paths if _ODD.search(path)])
        for some in _some_at_a_time([path for path in paths if not _ODD.search(path)]):
            self._dfs("-rm", "-f", "-skipTrash", *some)

    def prune(self, directories: Collection[str]) -> None:
        level = self._entries([it for it in directories if not _ODD.search(it)])
        found = {directory: it for directory, it in level.items() if it}
        if nested := [f"{directory}/{name}" for directory, it in found.items() for name in it.directories]:
            self.prune(nested)
            found = {directory: it for directory, it in self._entries(found).items() if it}
        bare = {
            path: it for path, it in found.items() if not it.directories and all(is_marker(f.name) for f in it.files)
        }
        self.delete([f"{directory}/{file.name}" for directory, it in bare.items() for file in it.files])
        for some in _some_at_a_time([*bare]):
            self._dfs("-rmdir", "--ignore-fail-on-non-empty", *some)

    def document_names(self, directory: str) -> Sequence[str]:
        listing = self.list([directory])[directory]
        return listing.directories if listing else ()

    def _read_documents(self, directories: Sequence[str]) -> dict[str, str]:
        listings = self.list(directories).items()
        return {directory: self._text(directory, it.files[0]) for directory, it in listings if it and it.files}

    def _text(self, directory: str, file: DataFile) -> str:
        for _ in range(_TRIES):  # another client's dfs can take its line
            text = "".join(f"{line}\n" for line in self._dfs("-cat", _glob(f"{directory}/{file.name}")))
            if len(text) == file.size:
                break
        return text  # if it is wrong even so, the record's checksum tells

    def _place(self, moves: Sequence[tuple[str, str]]) -> None:
        together: dict[str, list[str]] = defaultdict(list)
        self.make_directories({split_path(target)[0]: None for _, target in moves})
        for source, target in moves:
            directory, name = split_path(target)
            if split_path(source)[1] != name and not _ODD.search(name):
                if not _ODD.search(directory):
                    self._dfs("-mv", _glob(source), target)
                    continue
                source = self._renamed_aside(source, name)
            together[directory].append(source)
        for directory, sources in together.items():
            if _ODD.search(directory):
                self._load(sources, directory)
            else:
                for some in _some_at_a_time(sources):
                    self._dfs("-mv", *map(_glob, some), directory)

    def _renamed_aside(self, source: str, name: str) -> str:
        """A copy's draft is renamed where it is. Any other file would be lost to a resume if the run died here."""
        if "/_drafts-" in source:
            self._dfs("-mv", _glob(source), renamed := f"{split_path(source)[0]}/{name}")
            return renamed
        if "/stand-in" not in source:
            raise Refused(f"{source} must be renamed, and dfs can't spell its directory.", "run it through Spark")
        return source

    def renames_into(self, directory: str) -> bool:
        return not _ODD.search(directory)

    def _access(self, paths: Collection[str]) -> dict[str, Access]:
        """Of paths that exist."""
        found: dict[str, Access] = {}
        for some in globs.batches(filterfalse(is_object_store, paths)):
            printed = self._acls(some)
            found |= {path: access for path in some if (access := _read_access(printed[bare_path(path)]))}
        return found

    def _acls(self, paths: Sequence[str]) -> dict[str, Sequence[str]]:
        """The lines that -getfacl prints for each, by its bare path. It takes one argument, so that is a glob."""
        alternatives = (globs.as_alternative(_glob(globs.split_root(path)[1])) for path in paths)
        glob = f"{globs.split_root(paths[0])[0]}{{{','.join(f'{it}/' for it in alternatives)}}}"
        for _ in range(_TRIES):  # another client's dfs can take lines from ours
            lines = self._dfs("-getfacl", glob)
            starts = [number for number, line in enumerate(lines) if line.startswith(_ACL_HEAD)]
            blocks = (lines[start:end] for start, end in pairwise([*starts, len(lines)]))
            whole = (it for it in blocks if any(line.startswith("other::") for line in it))
            printed = {bare_path(normal_path(it[0].removeprefix(_ACL_HEAD))): it for it in whole}
            if printed.keys() >= set(map(bare_path, paths)):
                return printed
        raise EngineFailure(f"The server doesn't tell who may read {paths[0]}.", "run the command again")

    def _grant(self, paths: Sequence[str], access: Access) -> None:
        try:
            self._dfs("-chgrp", access.group, *paths)
        except EngineFailure:  # we aren't in that group
            access = access.under_another_group()
        if access.acl:
            self._dfs("-setfacl", "--set", ",".join(access.acl), *paths)
        self._dfs("-chmod", f"{access.mode:03o}", *paths)

    def _entries(self, directories: Collection[str], children: bool = True) -> dict[str, Listing | None]:
        """With hidden files. A failed dfs gives no reason, so each glob also matches the root, and fails only in an
        outage. The root's line, whose name is empty, then parts one directory's lines from the next's."""
        listings: dict[str, Listing | None] = {}
        for some in _some_at_a_time(sorted(directories)):
            parts = [(root, globs.as_alternative(_glob(path))) for root, path in map(globs.split_root, some)]
            # Hadoop expands braces only if they hold a slash.
            patterns = [f"{root}{{,{path}/{f',{path}/*' * children}}}" for root, path in parts]
            groups: list[list[Sequence[str]]] = []
            for fields in self._steady_stat([*patterns, parts[0][0]]):
                if not fields[-1]:
                    groups.append([])
                elif groups:
                    groups[-1].append(fields)
            if len(groups) != len(some) + 1:
                raise EngineFailure(f"The server's listing of {some[0]} can't be read.", "run the command again")
            listings |= {directory: _listing(directory, lines) for directory, lines in zip(some, groups, strict=False)}
        return listings

    def _steady_stat(self, patterns: Sequence[str]) -> Sequence[Sequence[str]]:
        """Another client's dfs can take lines from ours, or add its own. So an answer counts once it comes twice."""
        mark, earlier = uuid.uuid4().hex[:8], []
        for _ in range(_TRIES):
            lines = self._dfs("-stat", f"{mark}/%F/%b/%Y/%u/%n", *patterns)
            ours = [line.split("/")[1:] for line in lines if line.startswith(mark)]
            if (names := [fields[-1] for fields in ours]) and names in earlier:
                return ours
            earlier.append(names)
        raise EngineFailure(f"{patterns[0]} keeps changing as it is listed.", "stop the other writers, and try again")

    def _dfs(self, *words: str) -> Sequence[str]:
        try:
            with _ONE_AT_A_TIME:
                return [row[0] or "" for row in self._client.run("hive/dfs", words=words)]
        except EngineFailure as error:
            cause = f"dfs {words[0]} failed on {words[-1]}. {error.cause}"
            raise EngineFailure(cause, "check that the server may read and write there") from error


def _listing(directory: str, lines: Sequence[Sequence[str]]) -> Listing | None:
    if not lines:
        return None
    if lines[0][0] != "directory":
        return Listing(is_file=True)
    files = (
        DataFile(name, int(size), int(time), None, owner)
        for kind, size, time, owner, name in lines[1:]
        if kind != "directory"
    )
    directories = (name for kind, *_, name in lines[1:] if kind == "directory")
    return Listing(
        tuple(sorted(files, key=lambda file: file.name)),
        tuple(sorted(directories)),
        directory_time(directory, lines[0][2]),
    )


def _glob(path: str) -> str:
    """A character that dfs can't carry becomes the class of all such characters."""
    return _UNSPELLABLE.sub(lambda _: "[^!#%&(-:<-\uffff]", globs.escaped(path))


def _read_access(lines: Sequence[str]) -> Access | None:
    """From what -getfacl prints for one path. None if its file system has no groups."""
    facts = {name: value.strip() for line in lines for name, _, value in [line.partition(":")]}
    entries = tuple(line.split()[0] for line in lines if line.strip() and not line.startswith("#"))
    plain = {entry.partition("::")[0]: entry[-3:] for entry in entries if "::" in entry}
    if not facts.get("# group"):
        return None
    signs = plain["user"] + plain.get("mask", plain["group"]) + plain["other"]
    mode = int("".join("0" if sign == "-" else "1" for sign in signs), 2)
    return Access(mode, facts["# owner"], facts["# group"], entries if len(entries) > 3 else ())


def _plain_ancestor(path: str) -> str:
    while _ODD.search(path):
        path = split_path(path)[0]
    return path


def _some_at_a_time(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    return (paths[start : start + _PATHS_PER_CALL] for start in range(0, len(paths), _PATHS_PER_CALL))
