"""Work that goes on in the background, whatever the browser does."""

import math
import threading
import time
import uuid
from collections.abc import Callable

from networks.errors import InputError


class Job:
    """Runs `work(job)` in a thread. It passes on `report` and `cancel`, and gives its outcome's address."""

    def __init__(self, title: str, work: Callable[["Job"], str]) -> None:
        self.title, self.id = title, uuid.uuid4().hex
        self.cancel = threading.Event()
        self.share, self.best = 0.0, math.nan
        self.outcome = ""
        self.error: Exception | None = None
        self._began = time.monotonic()
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def report(self, share: float, best: float) -> None:
        self.share, self.best = share, best

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _run(self, work: Callable[["Job"], str]) -> None:
        try:
            self.outcome = work(self)
        except Exception as error:
            self.error = error


class Jobs:
    """One at a time, since each takes all the cores."""

    def __init__(self) -> None:
        self.last: Job | None = None
        self._lock = threading.Lock()

    def start(self, title: str, work: Callable[[Job], str]) -> Job:
        with self._lock:
            if self.last and self.last.running:
                raise InputError(f"{self.last.title} is still going on. Wait for it, or stop it.")
            self.last = Job(title, work)
            return self.last

    def stop(self) -> None:
        """Returns once what it has found is saved."""
        if job := self.last:
            job.cancel.set()
            job.wait()
