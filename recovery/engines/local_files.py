"""Files under file: paths, where a system call costs a thousandth of a call into the JVM."""

import errno
import hashlib
import os
import pwd
import shutil
import stat
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from recovery.engines.contracts import DOCUMENT_NAME, Files, is_marker
from recovery.model.errors import EngineFailure
from recovery.model.files import DataFile, Listing, is_hidden

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_ACLS = ("system.posix_acl_access", "system.posix_acl_default")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"The file system refused {error.filename or 'a write'}: {error.strerror}."
        raise EngineFailure(cause, "mend that, then run the command again") from error


class LocalFiles(Files):
    @_explained()
    def list(self, directories: Collection[str]) -> dict[str, Listing | None]:
        return {directory: _list(_local(directory)) for directory in directories}

    @_explained()
    def move(self, moves: Sequence[tuple[str, str]]) -> None:
        for source, target in ((_local(source), _local(target)) for source, target in moves):
            # Linking fails on a name that is taken, where renaming would replace its file.
            if not (target.exists() and _is_duplicate(source, target)):
                _duplicate(source, target)
            if _sidecar(source).exists():
                _duplicate(_sidecar(source), _sidecar(target), replace=True)
            _unlink(source)

    @_explained()
    def copy(self, copies: Sequence[tuple[str, str]]) -> None:
        for source, target in copies:
            _duplicate(_local(source), _local(target))

    @_explained()
    def make_directories(self, models: Mapping[str, str | None]) -> None:
        for directory, like in sorted(models.items()):
            _make_like(_local(directory), _local(like) if like else None)

    @_explained()
    def read_only(self, directories: Collection[str]) -> Sequence[str]:
        nearest = {next(filter(Path.exists, (path, *path.parents))) for path in map(_local, directories)}
        return [f"file:{path}" for path in nearest if not os.access(path, os.W_OK | os.X_OK)]

    @_explained()
    def seal(self, directories: Collection[str]) -> None:
        for directory in map(_local, directories):
            with suppress(FileNotFoundError, PermissionError):  # only its owner can; `check` finds late files
                directory.chmod(directory.stat().st_mode & ~_WRITABLE)

    @_explained()
    def checksums(self, paths: Collection[str]) -> dict[str, str]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return dict(zip(paths, pool.map(_checksum, map(_local, paths)), strict=True))

    @_explained()
    def delete(self, paths: Collection[str]) -> None:
        for path in paths:
            _unlink(_local(path))

    @_explained()
    def prune(self, directories: Collection[str]) -> None:
        for directory in directories:
            for path, _, _ in os.walk(_local(directory), topdown=False):
                names = os.listdir(path)
                if all(map(is_marker, names)):
                    for name in names:
                        _unlink(Path(path, name))
                    with suppress(OSError):  # someone has just written there, or its parent is sealed
                        os.rmdir(path)

    @_explained()
    def write_document(self, directory: str, text: str) -> None:
        target = _local(directory)
        draft = target.with_name(f".{uuid.uuid4().hex}")
        draft.mkdir(parents=True)
        with open(draft / DOCUMENT_NAME, "w", encoding="ascii") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.rename(target)

    @_explained()
    def read_documents(self, directories: Collection[str]) -> dict[str, str]:
        return {
            directory: (_local(directory) / listing.files[0].name).read_text("utf-8", "replace")
            for directory, listing in self.list(directories).items()
            if listing and listing.files
        }


def _local(path: str) -> Path:
    return Path(path.removeprefix("file:"))


def _sidecar(path: Path) -> Path:
    return path.with_name(f".{path.name}.crc")


@cache
def _user(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def _list(directory: Path) -> Listing | None:
    files, directories = [], []
    try:
        modified = directory.stat().st_mtime_ns // 1_000_000
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return None
    for entry in entries:
        with suppress(FileNotFoundError):  # it left since the listing
            if entry.is_dir():
                directories.append(entry.name)
            elif not is_hidden(entry.name):
                facts = entry.stat()
                files.append(
                    DataFile(entry.name, facts.st_size, facts.st_mtime_ns // 1_000_000, None, _user(facts.st_uid))
                )
    return Listing(tuple(files), tuple(directories), modified)


def _is_duplicate(source: Path, target: Path) -> bool:
    """Whether an interrupted move got as far as making `target`."""
    return source.samefile(target) or _checksum(source) == _checksum(target)


def _duplicate(source: Path, target: Path, replace: bool = False) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if replace:
        target.unlink(missing_ok=True)
    elif not target.exists():
        _sidecar(target).unlink(missing_ok=True)  # a stale one would make the new file unreadable
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in (errno.EXDEV, errno.EPERM, errno.EMLINK, errno.ENOTSUP):
            raise
        draft = target.with_name(f".{uuid.uuid4().hex}")
        shutil.copy2(source, draft)
        if target.exists():
            draft.unlink()
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        draft.rename(target)


def _unlink(path: Path) -> None:
    if not path.parent.is_dir():
        return
    mode = path.parent.stat().st_mode
    sealed = not mode & _WRITABLE and "/stand-in" in str(path)
    if sealed:
        path.parent.chmod(mode | stat.S_IWUSR)
    path.unlink(missing_ok=True)
    _sidecar(path).unlink(missing_ok=True)
    if sealed:
        path.parent.chmod(mode)


def _make_like(directory: Path, like: Path | None) -> None:
    if directory.is_dir():
        return
    if not like or not like.is_dir():
        directory.mkdir(parents=True, exist_ok=True)
        return
    _make_like(directory.parent, like)
    model = like.stat()
    directory.mkdir(0o700, exist_ok=True)
    mode = stat.S_IMODE(model.st_mode) | stat.S_IRWXU
    try:
        os.chown(directory, model.st_uid if os.geteuid() == 0 else -1, model.st_gid)
    except PermissionError:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # our own group gets no more than everyone does
    for acl in _ACLS:
        with suppress(OSError, AttributeError):  # it inherited none
            os.removexattr(directory, acl)
        with suppress(OSError, AttributeError):  # its model has none
            os.setxattr(directory, acl, os.getxattr(like, acl))
    directory.chmod(mode)


def _checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return f"sha256:{digest.hexdigest()}"
