"""Generators, which make a spoof of each bona fide clip by synthesis or voice conversion."""

from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.redaction import shown_command
from spoofbench.base.settings import Name, Paths, PathText, Settings, path_of
from spoofbench.corpora.corpus import Source
from spoofbench.corpora.piper_voices import HUB_VOICE, hub_sources, resource_of
from spoofbench.shell.caller import Resources
from spoofbench.shell.clip_command import check_command
from spoofbench.store import layout

# The keys that only one kind of generator takes.
KEYS_OF = {
    "piper": ("voices", "revision", "speaker_id", "any_language"),
    "command": ("inputs", "conda", "container", "voice"),
    "builtin": (),
}
# Shared keys, and keys of `resources`, that a kind has no use for.
UNREAD = {"piper": {"gpus"}, "command": set(), "builtin": {"gpus", "timeout_seconds"}}
# The extra that each kind needs, and the modules that it brings.
EXTRAS = {"piper": ("piper", ("piper", "onnx")), "builtin": ("world", ("pyworld", "pkg_resources"))}
LIBRARIES = {"piper": ("piper-tts", "onnxruntime"), "builtin": ("pyworld",)}


def _version_of(library: str) -> str:
    # The module onnxruntime comes from one of several packages, such as onnxruntime-gpu.
    return import_module(library).__version__ if library == "onnxruntime" else version(library)


class Generator(Settings):
    name: Name = Field(description="Its spoofs' `attack`, and the end of their ids.")
    piper: PathText | None = Field(
        None,
        description="A Piper voice that speaks each clip's `text`: a name such as "
        "`en_US-john-medium`, or the path of its `.onnx` file.",
    )
    command: str | None = Field(
        None, description="Runs once per shard, and fills {out} from {manifest}."
    )
    builtin: Literal["world"] | None = Field(
        None, description="`world` converts each clip to the voice of another speaker of its split."
    )

    voices: PathText | None = Field(
        None, description="A folder with the voice's two files. Default: the Hugging Face hub."
    )
    revision: Name = Field("main", description="Of `rhasspy/piper-voices` on the hub.")
    speaker_id: int = Field(0, ge=0, description="Which speaker of a Piper voice that has several.")
    any_language: bool = Field(
        False,
        description="Let a Piper voice read texts of another language or script.",
    )

    inputs: Paths = Field(
        [], description="Files or folders whose change generates again, beside files in `command`."
    )
    conda: PathText | None = Field(None, description="The name or folder of a conda environment.")
    container: PathText | None = Field(None, description="An Apptainer image.")
    voice: str | None = Field(
        None, description="Names the one voice of a command. Default: it keeps each clip's speaker."
    )
    timeout_seconds: PositiveFloat | None = Field(None, description="Limit for one shard.")
    resources: Resources = Field(default_factory=Resources, description="As a detector's.")
    version: Literal[1] = 1

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in KEYS_OF) != 1:
            raise ValueError("give one of 'piper', 'command' and 'builtin: world'.")
        chosen = self.model_dump(exclude_defaults=True)
        for kind, keys in KEYS_OF.items():
            if kind != self.kind and (stray := [key for key in keys if key in chosen]):
                raise ValueError(f"'{stray[0]}' is for a '{kind}' generator. Remove it.")
        if self.command:
            check_command("command", self.command)
        if self.conda and self.container:
            raise ValueError("give 'conda' or 'container', not both.")
        if self.piper and not self.own_voice and not HUB_VOICE.fullmatch(self.piper):
            raise ValueError(
                f"'{self.piper}' is no name of a Piper voice, such as en_US-john-medium. For a "
                "voice of your own, give the path of its .onnx file."
            )
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KEYS_OF if getattr(self, kind))

    @property
    def title(self) -> str:
        return f"Generator '{self.name}'"

    @property
    def voice_name(self) -> str:
        return Path(self.piper or "").name.removesuffix(".onnx")

    @property
    def own_voice(self) -> Path | None:
        """The model of a Piper voice that is not downloaded."""
        if self.piper and self.piper.endswith(".onnx"):
            return path_of(Path(self.voices or "", self.piper))
        return path_of(self.voices) / f"{self.piper}.onnx" if self.voices else None

    @property
    def downloads(self) -> list[Source]:
        on_hub = self.piper and not self.own_voice
        return hub_sources(self.voice_name, self.revision) if on_hub else []

    @property
    def is_downloaded(self) -> bool:
        return layout.receipt(resource_of(self.voice_name, self.revision)).exists()

    @property
    def fixed_voice(self) -> str | None:
        """The voice of all its spoofs, if they have one."""
        if self.piper:
            return self.voice_name + (f"/{self.speaker_id}" if self.speaker_id else "")
        return self.voice

    def identity(self) -> dict[str, Any]:
        """The settings that decide its spoofs. Where the voice is stored is not one of them."""
        unlocked = {"name", "voices", "revision", "any_language", "timeout_seconds", "resources"}
        chosen = self.model_dump(mode="json", exclude=unlocked)
        return chosen | ({"piper": self.voice_name} if self.piper else {})

    def describe(self) -> str:
        if self.piper:
            return f"Piper text-to-speech of its transcript, in the voice {self.fixed_voice}"
        if self.command:
            return f"the command {shown_command(self.command)}"
        return "WORLD conversion to the pitch and formants of another speaker of its split"

    def libraries(self) -> dict[str, str]:
        """The version of each library that decides its spoofs, for the lock."""
        return {name: _version_of(name) for name in LIBRARIES.get(self.kind, ())}

    def check_installed(self) -> None:
        extra, modules = EXTRAS.get(self.kind, ("", ()))
        if not all(map(find_spec, modules)):
            raise SpoofbenchError(
                f"{self.title} needs the optional extra '{extra}'. In spoofbench's folder and "
                f"environment, run: pip install '.[{extra}]'"
            )
