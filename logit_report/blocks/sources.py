"""Where blocks of rows live: in memory, on disk or on a Dask cluster.

All mathematics reaches the rows through `Source.sum`, so it is the same for all three. Parts are added
in a fixed order, which makes results repeatable to the last bit.
"""

from __future__ import annotations

import importlib
import os
import pickle
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial, reduce
from itertools import chain, pairwise
from typing import IO, Any, Generic, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from logit_report.blocks.reducers import add
from logit_report.errors import LogitReportError
from logit_report.support.progress import track

T = TypeVar("T")
U = TypeVar("U")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 8)  # More threads would only wait for memory and for the interpreter lock.
_LONGEST_RUN = 64  # A thread gets at most so many blocks at a time.

Step = Callable[[Any], Iterable[Any]]


class Source(ABC, Generic[T]):
    resident = False

    @abstractmethod
    def sum(self, function: Callable[[T], U]) -> U:
        """Apply a pure function to every block and `add` the results."""

    @abstractmethod
    def expand(self, function: Callable[[T], list[U]]) -> Source[U]:
        """Replace every block by any number of new ones."""

    def map(self, function: Callable[[T], U]) -> Source[U]:
        return self.expand(lambda block: [function(block)])

    def view(self, function: Callable[[T], U]) -> Source[U]:
        """Like `map`, but never holding more than a few of the results."""
        return self.map(function)

    def stored(self) -> Source[T]:
        """The same blocks, computed once and kept for later passes."""
        return self


class Memory(Source[T]):
    resident = True

    def __init__(self, blocks: Sequence[T]) -> None:
        self.blocks = blocks

    def sum(self, function: Callable[[T], U]) -> U:
        if len(self.blocks) == 1:
            return _quietly(function, self.blocks[0])
        return Stream[T](self._runs, iter).sum(function)

    def expand(self, function: Callable[[T], list[U]]) -> Memory[U]:
        if len(self.blocks) == 1:
            return Memory(_quietly(function, self.blocks[0]))
        return Memory(list(chain.from_iterable(in_threads(function, track(self.blocks, "Blocks")))))

    def view(self, function: Callable[[T], U]) -> Source[U]:
        return self.map(function) if len(self.blocks) == 1 else Stream[T](self._runs, iter).map(function)

    def _runs(self) -> list[Sequence[T]]:
        """Runs of blocks for the threads. Handing out single blocks would slow a pass by a fifth."""
        count = THREADS * -(-len(self.blocks) // (THREADS * _LONGEST_RUN))
        edges = [len(self.blocks) * run // count for run in range(1, count + 1)]
        return [self.blocks[start:end] for start, end in pairwise([0, *edges]) if start < end]


class Stream(Source[T]):
    """Partitions that are read afresh for every pass, a few at a time. The `steps` turn them into blocks."""

    def __init__(self, read: Callable[[], Iterable[Any]], *steps: Step) -> None:
        self._read, self._steps = read, steps

    def sum(self, function: Callable[[T], U]) -> U:
        abandoned = threading.Event()  # After an error or Ctrl-C, the threads stop at their next block.
        steps = *self._steps, lambda block: [] if abandoned.is_set() else [block]
        parts = in_threads(partial(_sum_partition, steps, function), track(self._read(), "Blocks"))
        try:
            return cast(U, reduce(add, parts, None))
        finally:
            abandoned.set()

    def expand(self, function: Callable[[T], list[U]]) -> Stream[U]:
        return Stream(self._read, *self._steps, function)

    def stored(self) -> Stream[T]:
        partitions = in_threads(partial(_list_partition, self._steps), track(self._read(), "Blocks"))
        spill = _Spill(chain.from_iterable(partitions))
        return Stream(lambda: spill)


class Distributed(Source[T]):
    """Dask partitions. They stay on the workers, which recompute any that are lost."""

    def __init__(self, partitions: Sequence[Any], *steps: Step) -> None:
        self._partitions, self._steps = partitions, steps

    def sum(self, function: Callable[[T], U]) -> U:
        total = partial(_sum_partition, self._steps, function)
        return cast(U, reduce(add, self._on_workers("compute", total), None))

    def expand(self, function: Callable[[T], list[U]]) -> Distributed[U]:
        return Distributed(self._partitions, *self._steps, function)

    def stored(self) -> Distributed[T]:
        return Distributed(self._on_workers("persist", partial(_list_partition, self._steps)), iter)

    def _on_workers(self, action: str, function: Callable[[Any], Any]) -> Any:
        dask = importlib.import_module("dask")
        task = dask.delayed(partial(_quietly, function), pure=False)
        return getattr(dask, action)(*map(task, self._partitions), optimize_graph=False)


class _Spill:
    """Blocks in a nameless temporary file, which the system removes with this object."""

    def __init__(self, blocks: Iterable[Any]) -> None:
        with _temporary_disk():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._lock = threading.Lock()
        self._starts = []
        for block in blocks:
            self._starts.append(self._file.tell())
            with _temporary_disk():
                pickle.dump(block, self._file, protocol=5)
                self._file.flush()

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[Any]:
        for start in self._starts:
            with self._lock:
                self._file.seek(start)
                block = pickle.load(self._file)
            yield block


@contextmanager
def _temporary_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LogitReportError(
            f"Streaming keeps the model's columns in the temporary folder, which failed ({error.strerror}). "
            "Point TMPDIR at a disk with room, or raise memory=."
        ) from None


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries again to write what a full disk refused.
        file.close()


def _blocks_of(steps: Sequence[Step], partition: Any) -> Iterable[Any]:
    blocks: Iterable[Any] = [partition]
    for step in steps:
        blocks = chain.from_iterable(map(step, blocks))
    return blocks


def _list_partition(steps: Sequence[Step], partition: Any) -> list[Any]:
    return list(_blocks_of(steps, partition))


def _sum_partition(steps: Sequence[Step], function: Callable[[Any], Any], partition: Any) -> Any:
    return reduce(add, map(function, _blocks_of(steps, partition)), None)


def _quietly(function: Callable[[T], U], block: T) -> U:
    # Overflow to infinity and NaN are expected here, and callers check for them where they matter.
    with np.errstate(all="ignore"):
        return function(block)


def in_threads(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Like `map`, in parallel, with only a few items in flight."""
    pending: deque[Future[U]] = deque()
    with single_threaded_blas():
        for item in items:
            pending.append(_pool(os.getpid()).submit(_quietly, function, item))
            if len(pending) > THREADS + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process, since threads do not survive a fork."""
    return ThreadPoolExecutor(THREADS, "logit_report")


_controller = cache(ThreadpoolController)
_limits: list[Any] = []
_limits_lock = threading.Lock()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS from competing with our threads. The last user to leave restores the setting."""
    with _limits_lock:
        _limits.append(None if _limits else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _limits_lock:
            if original := _limits.pop():
                original.restore_original_limits()
