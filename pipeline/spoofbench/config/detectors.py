"""The keys that all detectors share, and the table of their kinds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, GetCoreSchemaHandler, PositiveFloat, model_validator
from pydantic_core import CoreSchema, core_schema

from spoofbench.base.errors import suggest
from spoofbench.base.registry import Registry
from spoofbench.base.schema import label_of
from spoofbench.base.settings import SPLITS, Name, Paths, Settings, Splits, Words, as_list
from spoofbench.config.models import Network
from spoofbench.config.tasks import SPOOF_TASK, Task
from spoofbench.config.windows import Windows
from spoofbench.corpora.corpus import Source
from spoofbench.shell import placeholders
from spoofbench.shell.caller import Resources

# A detector's kind is given by which of these keys its block has.
KINDS = Registry(
    "kind of detector",
    {
        "model": "detectors.kinds.published:Published",
        "onnx": "detectors.kinds.onnx_file:OnnxFile",
        "command": "detectors.kinds.command:Command",
        "http": "detectors.kinds.service:Service",
        "scores": "detectors.kinds.score_files:ScoreFiles",
        "builtin": "detectors.kinds.baseline:Baseline",
        "python": "detectors.kinds.python_file:PythonFile",
        "hf": "detectors.kinds.hub_model:HubModel",
        "callable": "detectors.kinds.in_caller:InCaller",
    },
)
_READABLE_ON_ALL_KINDS = ("train", "frames", "conda", "container", "checksum", "window", "windows")


class Detector(Settings):
    """`Detector(...)`, and a field of this type, give an instance of the block's kind."""

    key: ClassVar[str] = ""
    """The kind's entry in `KINDS`."""
    incidental: ClassVar[frozenset[str]] = frozenset(
        {"benchmarks", "splits", "conditions", "resources", "timeout_seconds", "training_corpora"}
        | {"threshold", "higher_is", "train_on", "train_conditions", "features", "inputs"}
    )
    """Keys that cannot change the stored scores, or do so only through the content of a file."""
    unread: ClassVar[frozenset[str]] = frozenset()
    """Shared keys, and keys of `resources`, that this kind has no use for."""
    is_service: ClassVar[bool] = False
    """Whether calls run on the submitting host, may cost money, and may decline clips."""

    name: Name = Field(description="Names its scores and its rows in the report.")
    training_corpora: Words = Field(
        [],
        description="What it was trained on: corpus kinds or benchmark names, each with an "
        "optional split, as in `asvspoof2019_la:train`. Testing on those clips stops the run.",
    )

    higher_is: Literal["bonafide", "spoof"] | None = Field(
        None,
        description="What a higher score means. Required wherever one score per clip is given.",
    )
    output: Literal["score", "probability", "logit", "llr", "label", "reliability"] = Field(
        "score", description="What the numbers are."
    )
    threshold: float | None = Field(None, description="The decision threshold, as a raw score.")
    task: str = Field(SPOOF_TASK.name, description="`spoof`, `snr_four_class`, `hsad` or your own.")
    classes: Words | None = Field(
        None, description="The task's classes in the order of the detector's output columns."
    )
    score_column: str | None = Field(None, description="The column to use, where there are two.")
    frame_ms: PositiveFloat | None = Field(None, description="The hop of the scores in {frames}.")

    benchmarks: Words | None = Field(None, description="Default: every benchmark.")
    splits: Splits = Field(["dev", "test"], min_length=1, description="Splits to score.")
    conditions: Words | None = Field(None, min_length=1, description="Default: every condition.")
    features: str | None = Field(None, description="The set that {features} means. Default: first.")
    train_on: Words | None = Field(
        None, description="Benchmarks to train one model each on. Default: the one being scored."
    )
    train_conditions: Words = Field(["clean"], min_length=1, description="Conditions to train on.")

    inputs: Paths = Field(
        [], description="Files or folders whose change rescores, beside those in the command."
    )
    timeout_seconds: PositiveFloat | None = Field(
        None, description="Limit for one command, or for one call of `http`, where it is 60."
    )
    resources: Resources = Field(default_factory=Resources)

    if TYPE_CHECKING:
        # Each of these is a key of only some kinds. On the others it reads as None.
        model: str | None = None
        onnx: str | None = None
        command: str | None = None
        scores: str | None = None
        builtin: str | None = None
        train: str | None = None
        frames: str | None = None
        conda: str | None = None
        container: str | None = None
        checksum: str | None = None
        window: int | None = None
        windows: Windows | None = None
    else:

        def __getattr__(self, name: str) -> Any:
            if name in _READABLE_ON_ALL_KINDS or name in KINDS:
                return None
            return super().__getattr__(name)

        def __new__(cls, **block: Any) -> "Detector":
            kinds = _kinds_in(block)
            return super().__new__(KINDS.load(kinds[0]) if len(kinds) == 1 else cls)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if cls.key:
            return handler(source)
        with_own_keys = core_schema.plain_serializer_function_ser_schema(
            lambda detector, info: detector.model_dump(mode=info.mode), info_arg=True
        )
        return core_schema.no_info_plain_validator_function(_parse, serialization=with_own_keys)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, block: Any) -> Any:
        if not isinstance(block, dict):
            return block
        for key in block:
            if key not in cls.model_fields:
                _check_is_unset(key, block[key])
        own = {key: value for key, value in block.items() if key in cls.model_fields}
        if own.get("task", SPOOF_TASK.name) == SPOOF_TASK.name and own.get("classes"):
            # Accept words such as `fake` and `real`, as a corpus table does.
            own["classes"] = [label_of(str(word)) or word for word in as_list(own["classes"])]
        return cls.implied_keys(own) | own

    @classmethod
    def implied_keys(cls, block: Mapping[str, Any]) -> dict[str, Any]:
        """Values that the kind knows, so that the user need not give them."""
        return {}

    @model_validator(mode="after")
    def _validate(self) -> Self:
        self.check()
        return self

    def check(self) -> None:
        """Raise a ValueError where keys do not fit together. A kind adds its own checks."""
        if self.gives_one_score and self.higher_is is None:
            raise ValueError(
                "add 'higher_is: bonafide' or 'higher_is: spoof'. "
                "There is no default, because the field uses both."
            )
        if self.train_on and not self.trainable:
            raise ValueError("'train_on' needs 'train' or 'builtin'. Add one, or remove it.")
        for corpus in self.training_corpora:
            if (split := corpus.partition(":")[2].strip().lower()) not in ("", *SPLITS):
                raise ValueError(f"'{corpus}' names no split. {suggest(split, SPLITS)}")

    def takes(self, condition: str) -> bool:
        return self.conditions is None or condition in self.conditions

    def check_conditions(self, conditions: list[str], where: str) -> None:
        """Raise a ValueError, starting with `where`, if it cannot score all these conditions."""

    def check_task(self, task: Task) -> None:
        """Stop if this kind cannot answer the task."""

    def check_own_output(self, what: str, output: Mapping[str, object]) -> None:
        for key, value in {**output, "classes": None}.items():
            if getattr(self, key) != value:
                raise ValueError(f"{what} decides its own '{key}'. Remove the key.")

    @property
    def title(self) -> str:
        return f"Detector '{self.name}'"

    @property
    def gives_one_score(self) -> bool:
        return self.task == SPOOF_TASK.name and self.output != "label" and not self.classes

    @property
    def gives_class_scores(self) -> bool:
        return bool(self.classes) or not self.higher_is

    @property
    def trainable(self) -> bool:
        return False

    @property
    def wants_gpu(self) -> bool:
        return bool(self.resources.gpus)

    @property
    def loads_once(self) -> bool:
        """Whether one job scores all conditions of a shard."""
        return False

    @property
    def network(self) -> Network:
        """How clips enter its ONNX graph. A kind that has none takes whole clips."""
        return Network(window=None, output_index=None)

    @property
    def sized_windows(self) -> Windows | None:
        """A copy of `windows` with `seconds` filled in."""
        if self.windows is None or self.windows.seconds:
            return self.windows
        return self.windows.model_copy(update={"seconds": self.network.seconds})

    @property
    def expected_checksum(self) -> str | None:
        return self.checksum

    @property
    def download(self) -> Source | None:
        """The file that must be fetched before it can score."""
        return None

    @property
    def all_training_corpora(self) -> list[str]:
        return self.training_corpora

    def described(self) -> dict[str, str]:
        """Extra rows for the report's provenance. Reports are shared, so include no secret."""
        return {}

    def uses(self, placeholder: str) -> bool:
        """Whether `command` has `{placeholder}`."""
        return placeholder in placeholders.named_in(self.command)

    def trains_with(self, *names: str) -> bool:
        """Whether `train` has any of these placeholders."""
        return not placeholders.named_in(self.train).isdisjoint(names)

    @property
    def tunes_only(self) -> bool:
        """Whether `train` reads only development clips, and so needs no training split."""
        reads_training_clips = self.trains_with(*placeholders.TRAINING_DATA, "benchmark")
        return self.trains_with(*placeholders.DEV_DATA) and not reads_training_clips

    def scoring_recipe(self) -> dict[str, Any]:
        """The settings that decide the stored scores. A change in any other rescores nothing."""
        unused = set(self.incidental)
        if self.windows and self.windows.pool == "min":
            unused.remove("higher_is")
        return {
            **self.model_dump(mode="json", exclude=unused),
            "output": self.output == "label",
            "one_score": self.higher_is is not None and self.output != "label",
        }


def _kinds_in(block: Mapping[str, Any]) -> list[str]:
    return [kind for kind in KINDS if block.get(kind) is not None]


def _parse(block: Any) -> Detector:
    if isinstance(block, Detector):
        return block
    if not isinstance(block, dict):
        raise ValueError(
            f"a detector is a block such as {{name: a, model: aasist}}, not {repr(block)[:80]}."
        )
    if len(kinds := _kinds_in(block)) != 1:
        # A misspelt key is the likeliest cause.
        for key in block:
            _kinds_with(key)
        raise ValueError(f"give exactly one of {', '.join(map(repr, KINDS))}.")
    return KINDS.load(kinds[0]).model_validate(block)


def _kinds_with(key: str) -> list[type[Detector]]:
    """The kinds that have this key. Stops if none has."""
    kinds = list(map(KINDS.load, KINDS))
    if owners := [kind for kind in kinds if key in kind.model_fields]:
        return owners
    known = dict.fromkeys(name for kind in kinds for name in kind.model_fields)
    raise ValueError(f"unknown key '{key}'. {suggest(str(key), known)}")


def _check_is_unset(key: str, value: object) -> None:
    """Refuse a key of another kind of detector, unless it is empty or has its default value."""
    owners = _kinds_with(key)
    if value not in (None, "", owners[0].model_fields[key].default):
        beside = " or ".join(repr(kind.key) for kind in owners)
        raise ValueError(f"'{key}' applies only beside {beside}. Remove it.")


class Model(Settings):
    """One trained model, as the score shards and `metrics.csv` name it."""

    trained_on: str = ""
    """A benchmark, `benchmark:group` for a held-out group, or empty for an untrained detector."""
    fold: str = ""
    folder: str | None = None
