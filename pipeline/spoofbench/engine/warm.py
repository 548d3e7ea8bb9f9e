"""On one machine, lean jobs are forked from a process that has done their imports.

A job is still its own process, started and watched by its rule; it just begins a second sooner.
Cluster jobs, and jobs run by hand, start cold.
"""

import contextlib
import os
import select
import signal
import socket
import sys
from pathlib import Path
from typing import NoReturn

from spoofbench.base.errors import SpoofbenchError, report_errors
from spoofbench.engine import startup

SOCKET_VARIABLE = "SPOOFBENCH_WARM"


def start(load_kernels: bool) -> None:
    """Serve the current plan's jobs until this process ends."""
    import atexit
    import subprocess
    import tempfile

    address = Path(tempfile.mkdtemp(prefix="spoofbench-")) / "jobs"
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(address))
        except OSError:
            # A socket's path has a short limit, which TMPDIR can pass.
            address.parent.rmdir()
            return
        listener.listen(256)
        arguments = [str(listener.fileno()), str(int(load_kernels))]
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *arguments],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env={**os.environ, **startup.ALLOCATOR_SETTINGS},
        )
    atexit.register(server.communicate)
    os.environ[SOCKET_VARIABLE] = str(address)


def run_warm(job: str) -> int | None:
    """The job's exit code, or None if no server is there to run it."""
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(os.environ.get(SOCKET_VARIABLE, os.devnull)):
            return None
        socket.send_fds(connection, [job.encode()], [sys.stdout.fileno(), sys.stderr.fileno()])
        if answer := connection.recv(1):
            return answer[0]
    raise SpoofbenchError(f"Job '{job}' was killed, perhaps for lack of memory. Use fewer cores.")


def _load(load_kernels: bool) -> None:
    import numpy as np

    from spoofbench.audio import flac, kernels, pcm
    from spoofbench.degrade import noise, snr_mixing  # noqa: F401
    from spoofbench.features.kaldi import LOGMEL
    from spoofbench.stages import features, manifest, render  # noqa: F401

    if load_kernels:
        stored = np.frombuffer(bytes(range(250)) * 8, np.int16)
        with kernels.for_job():
            pcm.active_power(stored, 16_000)
            LOGMEL.compute(
                flac.decode(flac.encode(snr_mixing.mix(stored, stored, 1e6).samples, 16_000))
            )


def _serve(listener: socket.socket, load_kernels: bool) -> None:
    # After Ctrl-C it ends with the run, and its jobs end with their rules.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    startup.prepare(threads=1, lean=True)
    _load(load_kernels)
    # The run holds the other end of standard input, so its end is seen however it comes.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if not os.fork():
                listener.close()
                _run_forked(connection)
        _reap(os.WNOHANG)
    _reap(0)


def _reap(options: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _run_forked(connection: socket.socket) -> NoReturn:
    import threading
    import traceback

    from spoofbench.engine.runner import run_named

    def end_with_the_rule() -> None:
        with contextlib.suppress(OSError):
            connection.recv(1)
        os._exit(1)

    code = 1
    try:
        job, streams, _, _ = socket.recv_fds(connection, 4096, 2)
        for number, stream in enumerate(streams, start=1):
            os.dup2(stream, number)
        threading.Thread(target=end_with_the_rule, daemon=True).start()
        code = report_errors(lambda: run_named(job.decode(), threads=1))
    except BaseException:
        traceback.print_exc()
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
            connection.send(bytes([code]))
        os._exit(code)


if __name__ == "__main__":
    _listener = socket.socket(fileno=int(sys.argv[1]))
    _address = Path(_listener.getsockname())
    try:
        _serve(_listener, load_kernels=sys.argv[2] == "1")
    finally:
        _address.unlink()
        _address.parent.rmdir()
