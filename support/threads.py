"""Work spread over threads, which a Ctrl-C ends soon whatever that work is doing."""

import atexit
import ctypes
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Self, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# How long threads have to notice that they are called off, and then to heed an interrupt.
_GRACE_SECONDS = 1.5
# On Windows, a wait hears Ctrl-C only when it ends.
_LOOK_SECONDS = 0.2


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Threads:
    """A pool of up to `count` threads, as a context manager. Each first calls `prepare`.

    The standard library's pool waits for its work for ever, even as Python exits, and here the
    work may be a user's bot that is stuck. After an error or Ctrl-C this one sets `called_off`,
    then interrupts the threads that are still busy, and at last leaves them behind.
    """

    def __init__(self, count: int, prepare: Callable[[], object] = lambda: None) -> None:
        self.called_off = threading.Event()
        """Set once no more results are wanted. Long work should look at it now and then."""
        self._count = count
        self._prepare = prepare
        self._started = 0
        # Not `Thread.join`, after whose interruption a live thread counts as ended.
        self._alive: set[threading.Thread] = set()
        self._endings: SimpleQueue[None] = SimpleQueue()
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def __enter__(self) -> Self:
        atexit.register(self._end)  # In case a second Ctrl-C cuts __exit__ short.
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            self._call_off()
            while self._alive and not error:
                self._wait(_LOOK_SECONDS)
        finally:
            self._end()

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Do jobs side by side, and yield their results in order. Few are held at any time."""

        def answer(job: Job, reply: SimpleQueue[Result | BaseException]) -> None:
            try:
                reply.put(work(job))
            except BaseException as error:
                reply.put(error)

        replies: deque[SimpleQueue[Result | BaseException]] = deque()
        for job in jobs:
            replies.append(SimpleQueue())
            self._tasks.put(partial(answer, job, replies[-1]))
            if self._started < self._count:
                self._started += 1
                threading.Thread(target=copy_context().run, args=[self._serve], daemon=True).start()
            if len(replies) > 2 * self._count:
                yield _awaited(replies.popleft())
        while replies:
            yield _awaited(replies.popleft())

    def _serve(self) -> None:
        with suppress(KeyboardInterrupt):
            try:
                self._alive.add(threading.current_thread())
                self._prepare()
                while (task := self._tasks.get()) and not self.called_off.is_set():
                    task()
            finally:
                self._alive.discard(threading.current_thread())
                self._endings.put(None)

    def _call_off(self) -> None:
        self.called_off.set()
        for _ in range(self._started):
            self._tasks.put(None)

    def _end(self) -> None:
        self._call_off()
        self._wait(_GRACE_SECONDS)
        for thread in self._alive.copy():
            # Python hands Ctrl-C to the main thread alone. This passes it on.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
            )
        self._wait(_GRACE_SECONDS)
        atexit.unregister(self._end)

    def _wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._alive and (left := deadline - time.monotonic()) > 0:
            with suppress(Empty):
                self._endings.get(timeout=left)


def _awaited(reply: SimpleQueue[Result | BaseException]) -> Result:
    while True:
        try:
            result = reply.get(timeout=_LOOK_SECONDS)
        except Empty:
            continue
        if isinstance(result, BaseException):
            raise result
        return result
