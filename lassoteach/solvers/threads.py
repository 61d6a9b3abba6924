"""Use the machine's cores through threads of our own, and not the linear algebra's.

NumPy and SciPy each bring a pool of threads. The solvers alternate between the two in
thousands of short calls, and each pool's idle threads then spin on the cores the other needs.
So both are held to one thread, and large pieces of work are dealt out here instead. The pieces
are the same however many threads there are, and so is every digit of the result.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from time import perf_counter
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

MOST_THREADS = 4  # with more, they mostly wait for Python's lock
WORTH_SHARING = 6_000_000  # multiplications: about a fifth of a millisecond, the cost of sharing
WORTH_BALANCING = 30 * WORTH_SHARING  # from here, smaller pieces save more than they cost
PER_SECOND = 2e10  # multiplications, roughly
Result = TypeVar("Result")


class _Cores:
    """The limit is the whole process's, so the first call in sets it and the last out lifts it."""

    lock, limit, users, threads = Lock(), ExitStack(), 0, 1
    pool: ThreadPoolExecutor


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold the linear algebra to one thread, and take over as many as it was allowed."""
    with _Cores.lock:
        if not _Cores.users:
            allowed = [library.num_threads for library in _blas().lib_controllers]
            _Cores.threads = min(*allowed or [1], MOST_THREADS)
            _Cores.limit.enter_context(_blas().limit(limits=1))
            _Cores.pool = _Cores.limit.enter_context(ThreadPoolExecutor(MOST_THREADS - 1))
        _Cores.users += 1
    try:
        yield
    finally:
        with _Cores.lock:
            _Cores.users -= 1
            if not _Cores.users:
                _Cores.threads = 1
                _Cores.limit.close()


def share(task: Callable[[Any], Result], items: Sequence[Any], work: float) -> list[Result]:
    """`task` of each item, in order. `work` is roughly their multiplications, in all."""
    threads = min(_Cores.threads, len(items))
    if threads < 2 or work < WORTH_SHARING:
        return [task(item) for item in items]
    results: list[Any] = [None] * len(items)
    queue = iter(enumerate(items))

    def take_turns() -> None:
        for place, item in queue:
            results[place] = task(item)

    helpers = [_Cores.pool.submit(take_turns) for _ in range(threads - 1)]
    try:
        take_turns()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


class Pace:
    """Shares a task that is done again and again, once it takes long enough to be worth it."""

    work = 0.0  # as of the last time

    def pieces(self) -> int:
        """How many to cut it into: one, one for each thread, or more to even out their loads."""
        if _Cores.threads == 1 or self.work < WORTH_SHARING:
            return 1
        return _Cores.threads * (1 if self.work < WORTH_BALANCING else 8)

    def share(self, task: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        start, helped = perf_counter(), self.pieces() > 1
        results = share(task, items, self.work)
        self.work = (perf_counter() - start) * PER_SECOND * (1 + helped / 2)
        return results
