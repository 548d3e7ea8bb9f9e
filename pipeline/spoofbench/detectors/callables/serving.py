"""The code in the process that holds a callable: it takes samples, and answers with values.

As a script, `serving.py FILE FUNCTION ARGUMENTS.json` serves the callable that FUNCTION returns,
over the socket that is its standard input. It then runs in the detector's environment, so it must
work with only numpy and Python 3.7.

A message is JSON. A request is followed by a second message, which holds its samples: float32, or
int16 if they were not resampled, which halves the data sent.
"""

from __future__ import annotations

import json
import os
import sys
import threading
import time
import traceback
from importlib import import_module, util
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

IN_TRAINING = (
    "its {} layer is in training mode, which gives wrong scores. Call .eval() on the network."
)


class WrongOutput(Exception):
    """The callable returned something that is not a valid score."""


class Inference:
    """A callable whose first call with torch is stopped if a layer is in training mode.

    Scoring a clip twice would miss batch normalisation, and would pay a service twice.
    """

    def __init__(self, model: Any) -> None:
        self._model, self._is_checked = model, False

    def __call__(self, samples: Any, sample_rate: int) -> Any:
        hooks = sys.modules.get("torch.nn.modules.module")
        if self._is_checked or not hooks:
            return self._model(samples, sample_rate)
        thread, refusals = threading.get_ident(), []

        # Stop before the layer runs, as batch normalisation would change the user's model.
        def stop_if_training(layer: Any, _inputs: Any) -> None:
            if layer.training and _differs_in_training(layer) and threading.get_ident() == thread:
                refusals.append(WrongOutput(IN_TRAINING.format(type(layer).__name__)))
                raise refusals[0]

        with hooks.register_module_forward_pre_hook(stop_if_training):
            output = self._model(samples, sample_rate)
        # The callable may catch every exception, and return NaN.
        if refusals:
            raise refusals[0]
        self._is_checked = True
        return output


def _differs_in_training(layer: Any) -> bool:
    if type(layer).__module__ == "torch.nn.modules.dropout":
        return layer.p > 0
    return getattr(layer, "track_running_stats", False)


def send(connection: Connection, **message: Any) -> None:
    connection.send_bytes(json.dumps(message).encode())


def receive(connection: Connection) -> dict[str, Any]:
    return json.loads(connection.recv_bytes())


def take_standard_input() -> Connection:
    """Move the socket off stdin, so that no other code can read it or pass it to a child."""
    connection = Connection(os.dup(0))
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return connection


def answer(model: Any, request: dict[str, Any], samples: bytes) -> dict[str, Any]:
    """One row of values per clip, and the time that the call took."""
    # A copy, because torch warns of an array that is read-only.
    given = np.frombuffer(samples, request["type"]).reshape(request["shape"]).astype(np.float32)
    if request["type"] == "int16":
        given /= 32768
    started = time.perf_counter()
    # A GPU's work ends only when its values are read.
    output = _plain(model(given, request["sample_rate"]))
    seconds = time.perf_counter() - started
    clips = len(given) if given.ndim == 2 else 1
    return {"rows": _rows(output, clips, request["values"]), "seconds": seconds}


def _plain(output: Any) -> Any:
    """`tolist` reads a tensor on any device and of any precision, also one that has a gradient."""
    if isinstance(output, (list, tuple)):
        return [_plain(each) for each in output]
    return output.tolist() if hasattr(output, "tolist") else output


def _rows(output: Any, clips: int, values: int) -> list[list[float]]:
    wanted = "one number" if values == 1 else f"{values} numbers, in the order of 'classes',"
    remedy = f"Return {wanted} per clip."
    try:
        array = np.asarray(output)
    except ValueError:
        raise WrongOutput(f"it returned parts of unlike shapes. {remedy}") from None
    if array.dtype.kind not in "biuf":
        raise WrongOutput(f"it returned {output!r:.80}. {remedy}")
    if array.size != clips * values or (clips > 1 and len(array) != clips):
        given = "one clip" if clips == 1 else f"{clips} clips"
        raise WrongOutput(f"for {given} it returned the shape {list(array.shape)}. {remedy}")
    return array.reshape(clips, values).astype(float).tolist()


def described(error: BaseException) -> str:
    if isinstance(error, WrongOutput):
        return str(error)
    return f"it raised {type(error).__name__}: {error}"


def _import(file: Path) -> Any:
    """Import the file. As in a script, it can import from its own and the working folder."""
    sys.path[:1] = [str(file.resolve().parent), str(Path.cwd())]
    sys.argv = [str(file)]
    # Python checks byte code only by source size and time in seconds, so it could hide an edit.
    sys.dont_write_bytecode = True
    if (file.parent / "__init__.py").exists() and not file.is_absolute() and ".." not in file.parts:
        # A module such as net/net.py must not hide its package.
        if (file.parent / f"{file.parts[0]}.py").exists():
            sys.path.insert(0, str(Path.cwd()))
        return import_module(".".join(file.with_suffix("").parts))
    name = f"_{file.stem}" if file.stem in sys.modules else file.stem
    spec: Any = util.spec_from_file_location(name, file.absolute())
    sys.modules[name] = module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _load(file: str, function: str, arguments: str) -> Any:
    keywords = json.loads(Path(arguments).read_bytes())
    module = _import(Path(file))
    if not callable(getattr(module, function, None)):
        sys.exit(f"{file} has no function '{function}'. Name the one that loads the model.")
    model = getattr(module, function)(**keywords)
    if not callable(model):
        sys.exit(
            f"{function}() returned {model!r:.80}. It must return the model: a callable that "
            "takes (samples, sample_rate)."
        )
    return model


def main() -> None:
    connection = take_standard_input()
    model = Inference(_load(*sys.argv[1:]))
    send(connection)
    while True:
        try:
            request, samples = receive(connection), connection.recv_bytes()
        except EOFError:
            return
        try:
            send(connection, **answer(model, request, samples))
        except Exception as error:
            if not isinstance(error, WrongOutput):
                traceback.print_exc()
            send(connection, error=described(error))


if __name__ == "__main__":
    main()
