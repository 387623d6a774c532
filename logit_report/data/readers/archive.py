"""Packed files, and the limit on how far they may grow when they are unpacked."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from logit_report.support import limits
from logit_report.support.questions import refusal

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2"}


def open_bytes(path: Path) -> Any:
    """A file's bytes, decompressed on the way if its suffix says so."""
    return pa.input_stream(path, compression=COMPRESSIONS.get(path.suffix.lower()))


def unpack(path: Path, folder: Path, tables: tuple[str, ...], others: tuple[str, ...]) -> Path:
    """Copy a packed table into `folder`. Files that end in `tables` can be read, and `others` cannot."""
    with _packed_table(path, tables, others) as (name, source), (folder / name).open("wb") as target:
        while piece := source.read(1 << 20):
            limit_growth(path, target.tell() + len(piece))
            target.write(piece)
    return folder / name


@contextmanager
def _packed_table(
    path: Path, tables: tuple[str, ...], others: tuple[str, ...]
) -> Iterator[tuple[str, IO[bytes]]]:
    if path.suffix.lower() in COMPRESSIONS:
        with open_bytes(path) as source:
            yield path.stem, source
        return
    with open_zip(path) as archive:
        files = [
            name
            for name in archive.namelist()
            if not (name.endswith("/") or PurePosixPath(name).name.startswith((".", "~$")))
        ]
        known = [name for name in files if name.lower().endswith(tables)]
        # A .txt file beside another table describes it. pandas gives the table in a .zip no suffix.
        found = [name for name in known if not name.lower().endswith(".txt")] or known
        found = found or [name for name in files if not name.lower().endswith(others)]
        if len(found) != 1:
            raise refusal(
                "several_tables" if known else "no_table", file=path.name, count=len(known), names=known
            )
        # The member's folders are dropped, since a name such as ../a.csv would lead out of ours.
        with archive.open(found[0]) as source:
            yield Path(found[0]).name + ("" if known else ".csv"), source


def open_zip(path: Path) -> zipfile.ZipFile:
    with zipfile.ZipFile(path) as archive:
        limit_growth(path, sum(member.file_size for member in archive.infolist()))
    return zipfile.ZipFile(path)


def limit_growth(path: Path, unpacked: int) -> None:
    if unpacked > limits.UNPACKED_BYTES and unpacked > limits.COMPRESSION * path.stat().st_size:
        megabytes = limits.UNPACKED_BYTES // 10**6
        raise refusal("unpacks_too_far", file=path.name, megabytes=megabytes, times=limits.COMPRESSION)
