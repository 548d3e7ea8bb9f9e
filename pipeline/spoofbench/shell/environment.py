"""Where a command runs: as it is, in a conda environment or in a container."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.settings import path_of
from spoofbench.base.threads import thread_variables
from spoofbench.shell.caller import Caller


def check_environment(caller: Caller) -> None:
    """Raise a ValueError if the caller's `conda` and `container` do not name one environment."""
    if caller.conda and caller.container:
        raise ValueError("give 'conda' or 'container', not both.")
    if caller.conda and caller.conda.endswith((".yaml", ".yml")):
        raise ValueError(
            "'conda' is the name or folder of an existing environment. "
            f"Create one with 'conda env create --file {caller.conda}'."
        )


def variables(threads: int) -> dict[str, str]:
    # Unbuffered, so that the log of a command that is ended holds its last lines.
    return {**os.environ, **thread_variables(threads), "PYTHONUNBUFFERED": "1"}


def script_text(caller: Caller, command: str) -> str:
    # `conda run` puts the environment where conda's base was on PATH, which can be behind a venv.
    first = 'export PATH="$CONDA_PREFIX/bin:$PATH"\n' if caller.conda else ""
    return f"{first}{command}\n"


def shell_arguments(caller: Caller, script: Path) -> list[str]:
    """The arguments that run `script`, which lies in the job's scratch folder."""
    shell = ["bash", "-e", "-o", "pipefail", str(script)]
    if caller.conda:
        return [*_conda_run(caller.title, caller.conda), *shell]
    if caller.container:
        program = _program(caller.title, "container", ["apptainer", "singularity"])
        # `results` is often a link to a larger disk, which the container must see too.
        folders = dict.fromkeys([Path.cwd(), Path("results").resolve(), script.parent])
        # Unless escaped, a comma starts another folder, and a colon its place in the container.
        escaped = (str(folder).replace(",", r"\,").replace(":", r"\:") for folder in folders)
        binds = [word for folder in escaped for word in ("--bind", folder)]
        gpus = ["--nv"] if caller.resources.gpus else []
        # Use a string: a Path would drop a slash of docker://.
        image = os.path.expanduser(caller.container)  # noqa: PTH111
        return [program, "exec", *gpus, *binds, "--pwd", str(Path.cwd()), image, *shell]
    return shell


def _conda_run(title: str, environment: str) -> list[str]:
    program = _program(title, "conda", ["conda", "mamba", "micromamba"])
    # conda holds all output back until the end unless told not to; the others lack the option.
    streaming = ["--no-capture-output"] if Path(program).name == "conda" else []
    folder = path_of(environment)
    if (folder / "conda-meta").is_dir():
        return [program, "run", *streaming, "--prefix", str(folder.absolute())]
    if "/" in environment:
        raise SpoofbenchError(
            f"{title}: {environment} is not a conda environment. "
            "Create it, or correct 'conda'. For a venv, name its python in the command."
        )
    return [program, "run", *streaming, "--name", environment]


def _program(title: str, key: str, names: Sequence[str]) -> str:
    for name in names:
        # After `conda init` these are shell functions, and only the variable finds the program.
        if found := shutil.which(name) or shutil.which(os.environ.get(f"{name.upper()}_EXE", "")):
            return found
    raise SpoofbenchError(
        f"{title} has '{key}', but none of {examples(names)} is on PATH. "
        f"Install or load one, or remove '{key}'."
    )
