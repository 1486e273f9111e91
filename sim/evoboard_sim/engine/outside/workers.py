"""Worker processes, which outlive a command since they are slow to start, and a thread in their place."""

import atexit
import contextlib
import os
import queue
import subprocess
import sys
import threading
import uuid
import warnings
import weakref
from pathlib import Path
from typing import Any

from evoboard_sim.engine.outside.messages import Closed, Failure, Load, Pipes, death
from evoboard_sim.engine.outside.serving import Server
from evoboard_sim.engine.outside.shipping import ways_to_send
from evoboard_sim.errors import EvoboardError, EvoboardWarning
from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem

# Unlike `multiprocessing`, this does not run the user's script again, so that needs no `__main__` guard.
PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; import {} as serving; serving.main()"
ONE_THREAD_EACH = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
SECONDS_TO_LEAVE = 2
PIPE_BYTES = 65536


class Process:
    def __init__(self, module: str = Server.__module__) -> None:
        """It runs that module's `main`."""
        self.model_key = ""
        self._process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM.format(module), *map(str, sys.path)],
            bufsize=PIPE_BYTES,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ONE_THREAD_EACH | dict(os.environ),
            start_new_session=True,  # Ctrl-C is for the command to handle.
        )
        assert self._process.stdin and self._process.stdout
        self._streams = (self._process.stdout, self._process.stdin)
        self._pipes = Pipes(*self._streams)
        _processes.add(self)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def has_answered(self) -> bool:
        return self._pipes.has_more

    def send(self, message: Any) -> None:
        with contextlib.suppress(Closed):  # The answer tells of it.
            self._pipes.send(message)

    def receive(self) -> Any:
        try:
            return self._pipes.receive()
        except Closed as error:
            self.end()
            return death(str(error), self._process.returncode)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def end(self) -> None:
        """With a moment to close its simulator, and to remove its files."""
        for stream in self._streams:
            with contextlib.suppress(OSError):
                stream.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(SECONDS_TO_LEAVE)
        self.kill()


class _Queues:
    def __init__(self, incoming: queue.SimpleQueue[Any], outgoing: queue.SimpleQueue[Any]) -> None:
        self._incoming = incoming
        self.send = outgoing.put

    def receive(self) -> Any:
        if (message := self._incoming.get()) is Closed:
            raise Closed
        return message


class Thread:
    """For a problem that cannot leave this process."""

    def __init__(self, problem: Problem[Any], interface: Interface) -> None:
        self.is_alive = True
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.send = self._requests.put
        self.receive = self._answers.get
        server = Server(_Queues(self._requests, self._answers))
        server.take(problem, interface)
        threading.Thread(target=server.serve, daemon=True).start()
        weakref.finalize(self, self._requests.put, Closed)

    @property
    def has_answered(self) -> bool:
        return not self._answers.empty()

    def kill(self) -> None:
        self.is_alive = False
        self._requests.put(Closed)
        self._answers.put(Failure("the simulator was stopped"))

    end = kill


Worker = Process | Thread
_processes: weakref.WeakSet[Process] = weakref.WeakSet()
_idle: list[Process] = []
_idle_lock = threading.Lock()


@atexit.register
def end_workers() -> None:
    with _idle_lock:
        while _idle:
            _idle.pop().end()
    for process in list(_processes):
        process.kill()


def idle_count() -> int:
    return len(_idle)


def _idle_or_new(model_key: str) -> Process:
    with _idle_lock:
        _idle.sort(key=lambda process: process.model_key == model_key)
        while _idle:
            if (process := _idle.pop()).is_alive:
                return process
            process.end()
    return Process()


class Model:
    """A problem as it was when first run, and the workers that hold it."""

    def __init__(self, problem: Problem[Any], interface: Interface) -> None:
        self.key = uuid.uuid4().hex
        self.steps = 0
        """That its plant has taken."""
        self._source = (problem, interface)
        self._load: Load | None = None
        self._thread: Thread | None = None
        self._choosing = threading.Lock()
        self._thread_in_use = threading.Lock()

    @property
    def can_travel(self) -> bool:
        with self._choosing:
            if not self._load and not self._thread:
                self._choose_a_way()
        return self._load is not None

    def _choose_a_way(self) -> None:
        problem, causes = self._source[0], list[str]()
        own_file = getattr(sys.modules.get(type(problem).__module__), "__file__", None)
        paths = [*sys.path, *([str(Path(own_file).parent)] if own_file else [])]
        for data in ways_to_send(*self._source, causes):
            load = Load(data, str(Path.cwd()), paths)
            process, refusal = self._loaded(load)
            self.release(process)
            if not refusal:
                self._load = load
                return
            causes.append(refusal)
        self._thread = Thread(*self._source)
        message = (
            f"{problem.name} cannot be sent to worker processes ({causes[0]}), so it uses one core, and a "
            "crash or a hang in it ends the run; to mend that, give it as a .py file"
        )
        warnings.warn(EvoboardWarning(message), stacklevel=1)

    def _loaded(self, load: Load) -> tuple[Process, str | None]:
        process = _idle_or_new(self.key)
        if process.model_key == self.key:
            return process, None
        process.send(load)
        refusal = process.receive()
        process.model_key = "" if refusal else self.key
        return process, refusal.message if isinstance(refusal, Failure) else refusal

    def hire(self) -> Worker:
        """It is the caller's alone until `release`."""
        if not self.can_travel:
            self._thread_in_use.acquire()
            if not self._thread or not self._thread.is_alive:
                self._thread = Thread(*self._source)
            return self._thread
        assert self._load
        process, refusal = self._loaded(self._load)
        if refusal:
            self.release(process)
            raise EvoboardError(f"a worker cannot load the problem ({refusal}); it needs the same packages")
        return process

    def release(self, worker: Worker) -> None:
        """It must owe no answers, or else have been killed."""
        if isinstance(worker, Thread):
            self._thread_in_use.release()
        elif worker.is_alive:
            with _idle_lock:
                _idle.append(worker)
        else:
            worker.end()

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.can_travel:
            raise EvoboardError(f"{self._source[0].name} cannot be sent to a cluster; give it as a .py file")
        return _arrived, (self.key, self._load)


def _arrived(key: str, load: Load) -> Model:
    """On a cluster, which may or may not share the user's folders."""
    model = Model.__new__(Model)
    folder = load.folder if Path(load.folder).is_dir() else str(Path.cwd())
    model.key = key
    model.steps = 0
    model._load = Load(load.pickled, folder, list(dict.fromkeys([*sys.path, *load.import_paths])))
    model._choosing = threading.Lock()
    return model
