"""One benchmark: a corpus, how it is cut, and the conditions that it is rendered in."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from spoofbench.audio.resample import Resampler
from spoofbench.base.errors import suggest
from spoofbench.base.limits import MAX_SHARDS
from spoofbench.base.registry import VOCODERS
from spoofbench.base.schema import LABELS
from spoofbench.base.settings import SPLITS, Name, PathText, Settings, Split, Words, as_list
from spoofbench.config.clips import ClassMap, Clip, Hybrids, Limit, PerClass, SplitBy
from spoofbench.config.conditions import Condition, check_distinct, expand_conditions
from spoofbench.config.corpora import AnyBank, SpeechCorpus
from spoofbench.config.features import FeatureSet
from spoofbench.config.generators import Generator
from spoofbench.config.prepare import Prepare
from spoofbench.config.tasks import BUILTIN_TASKS, HSAD_TASK, HeldOut, Task, hsad_task
from spoofbench.corpora.corpus import BankCorpus, Corpus
from spoofbench.degrade.step import Step

_OneOrMany = BeforeValidator(lambda given: as_list(given) or [])


class Benchmark(Settings):
    name: Name = Field(description="Its folder under `results/` and `manifests/`.")
    corpus: SpeechCorpus = Field(description="The speech.")
    train_corpus: SpeechCorpus | None = Field(
        None, description="Another corpus whose training split this benchmark takes."
    )
    noise: AnyBank | None = Field(None, description="Recorded noise.")
    impulse_responses: AnyBank | None = Field(None, description="Recorded rooms, for `reverb`.")
    for_mixer: Words = Field(
        [], description="Banks and conditions that only `TrainingMixer` uses, such as `[noise]`."
    )

    split_by_speaker: dict[Split, PositiveFloat] | None = Field(
        None, description="Shares of the speakers, such as `{train: 0.8, test: 0.2}`."
    )
    split_by: SplitBy | None = Field(
        None, description="The same by any column: `{column: text, train: 0.8, test: 0.2}`."
    )
    limit: Limit | None = Field(
        None,
        description="A seeded sample of each split: at most this many clips, or `{per_class: N}` "
        "of each label. Also by split, as in `{train: 500, test: {per_class: 100}}`.",
    )
    vocoders: Words = Field(
        [], description="Add one vocoded spoof of each bona fide clip for each."
    )
    generators: Annotated[list[Generator], _OneOrMany] = Field(
        [], description="Add one synthesised spoof of each bona fide clip for each."
    )
    classes: ClassMap | None = Field(None, description="Gives `class_id`, for the `hsad` task.")
    hybrids: Hybrids | None = Field(None, description="Build spliced clips. Needs `classes`.")

    sample_rate: int = Field(16_000, ge=4000, le=96_000, description="Of every stored clip.")
    resampler: Resampler = Field("soxr", description="For recordings at another rate.")
    prepare: Prepare | None = Field(
        None,
        description="`fair`, `none`, or a list of steps. Every recording passes them first. "
        "Default: `fair` with `generators`, and a band limit for your own files if their rates are "
        "mixed, or if they are resampled and vocoded.",
    )
    clip: Clip | None = Field(None, description="Left out: whole utterances.")
    shards: int | None = Field(
        None, ge=1, le=MAX_SHARDS, description="Shards a split. Default: by the split's size."
    )
    on_error: Literal["stop", "skip"] = Field(
        "stop", description="What an unreadable or all-zero clip, or a missing score, does."
    )

    conditions: Annotated[list[Condition], BeforeValidator(expand_conditions)] = Field(
        [], validate_default=True, description="`clean` is always built."
    )
    features: Annotated[list[FeatureSet], _OneOrMany] = Field(
        [], description="Feature sets to store."
    )
    tasks: list[Task] = Field([], description="Classification tasks beside the built-in ones.")
    held_out: HeldOut | None = Field(None, description="Train on one group, test on each.")
    slices: Words = Field(["attack"], description="Manifest columns to break figures down by.")
    groups: Words = Field(
        [], description="Columns about speakers, such as `gender`, whose error rates are compared."
    )
    cross: Words | None = Field(
        None,
        min_length=2,
        max_length=2,
        description="A column of the real speech, then one of the fakes: an EER for each pair.",
    )
    asv_scores: PathText | None = Field(None, description="The test split's ASV scores, for t-DCF.")

    @field_validator("hybrids")
    @classmethod
    def _follow_classes(cls, hybrids: Hybrids | None, info: ValidationInfo) -> Hybrids | None:
        classes = info.data.get("classes")
        return hybrids.for_classes(classes) if hybrids and classes else hybrids

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_distinct([feature.name for feature in self.features], "feature sets")
        check_distinct([*BUILTIN_TASKS, *(task.name for task in self.tasks)], "tasks")
        check_distinct(self.vocoders, "vocoders")
        check_distinct(self.copies, "vocoders or generators")
        if self.split_by and self.split_by_speaker:
            raise ValueError("give 'split_by' or 'split_by_speaker', not both.")
        if self.hybrids and self.prepare and self.prepare.seconds:
            raise ValueError("'hybrids' sets the clips' length. Remove 'seconds' from 'prepare'.")
        for step in self.preparation:
            try:
                step.check(self.sample_rate)
            except ValueError as error:
                raise ValueError(f"prepare: {step.key}: {error}") from None
        for vocoder in self.vocoders:
            VOCODERS.load(vocoder)
        if self.sample_rate > 65_535 and self.sample_rate % 10:
            raise ValueError(
                f"FLAC cannot hold the 'sample_rate' {self.sample_rate}. Above 65,535 Hz, give a "
                "multiple of 10."
            )
        known = [*self.banks, *(condition.name for condition in self.conditions)]
        if unknown := [name for name in self.for_mixer if name not in known]:
            raise ValueError(
                f"'for_mixer' names '{unknown[0]}', which is none of the benchmark's banks and "
                f"conditions. {suggest(unknown[0], known)}"
            )
        if self.hybrids and not self.classes:
            raise ValueError("'hybrids' needs 'classes', to say which spoofs are of which kind.")
        if self.hybrids and self.held_out and self.held_out.column not in ("attack", "pattern"):
            raise ValueError(
                f"a spliced clip has the '{self.held_out.column}' of its first segment only, so a "
                "model would learn from the groups that are held out. Hold out by 'attack'."
            )
        for feature in self.features:
            seconds = self.clip.seconds if self.clip else None
            feature.feature(self.sample_rate).check(self.sample_rate, seconds)
        for condition in self.conditions:
            try:
                self._check_condition(condition)
            except ValueError as error:
                raise ValueError(f"condition '{condition.name}': {error}") from None
        return self

    def _check_condition(self, condition: Condition) -> None:
        condition.check(self.sample_rate)
        for step in condition.chain:
            step.check(self.sample_rate)
            if self.hybrids and not step.keeps_timing:
                raise ValueError(
                    f"'{step.default_name()}' moves samples in time, so the hybrids' segments "
                    "would be wrong. Use it in a benchmark without 'hybrids'."
                )
        if lacking := condition.needs - {"talkers"} - set(self.banks):
            bank_name = min(lacking)
            raise ValueError(
                f"it draws from '{bank_name}', which the benchmark lacks. "
                f"Add '{bank_name}: {{kind: folder, path: ...}}' beside 'corpus'."
            )

    @property
    def copies(self) -> list[str]:
        """The attacks that are made from each bona fide clip."""
        return [*self.vocoders, *(generator.name for generator in self.generators)]

    @property
    def split_column(self) -> str:
        return self.split_by.column if self.split_by else "speaker"

    @property
    def breakdown_columns(self) -> list[str]:
        """The columns that the config breaks figures down by."""
        return list(dict.fromkeys([*self.slices, *self.groups, *(self.cross or [])]))

    @property
    def grouping_columns(self) -> list[str]:
        """The columns by whose values clips are divided, for splits, training or figures."""
        columns = ["speaker", "attack", self.split_column, *self.breakdown_columns]
        columns += (column for task in self.tasks for column in (task.column, task.fold_column))
        columns += (block.column for block in (self.held_out, self.classes) if block)
        return list(dict.fromkeys(columns))

    @property
    def split_shares(self) -> dict[Split, float] | None:
        return self.split_by.shares if self.split_by else self.split_by_speaker

    @property
    def preparation(self) -> list[Step]:
        seconds = self.clip.seconds if self.clip else None
        return self.prepare.chain(seconds, self.hybrids is not None) if self.prepare else []

    @property
    def banks(self) -> dict[str, BankCorpus]:
        given = {"noise": self.noise, "impulse_responses": self.impulse_responses}
        return {name: bank for name, bank in given.items() if bank}

    @property
    def banks_in_use(self) -> list[str]:
        return [name for name in self.banks if any(name in c.needs for c in self.conditions)]

    @property
    def corpora(self) -> list[Corpus]:
        return [self.corpus, *([self.train_corpus] if self.train_corpus else [])]

    def corpus_of(self, split: str) -> Corpus:
        return self.train_corpus if split == SPLITS[0] and self.train_corpus else self.corpus

    def sample_of(self, split: str) -> int | PerClass | None:
        """The split's `limit`: a total, a number per class, or None."""
        if isinstance(self.limit, dict):
            return next((limit for name, limit in self.limit.items() if name == split), None)
        return self.limit

    def limit_of(self, split: str) -> int | None:
        """The most clips that the split takes from its corpus."""
        limit = self.sample_of(split)
        return limit.per_class * len(LABELS) if isinstance(limit, PerClass) else limit

    def per_class_of(self, split: str) -> int | None:
        limit = self.sample_of(split)
        return limit.per_class if isinstance(limit, PerClass) else None

    def conditions_of(self, split: str) -> list[Condition]:
        return [condition for condition in self.conditions if split in condition.splits]

    @property
    def all_tasks(self) -> dict[str, Task]:
        tasks = {**BUILTIN_TASKS, **{task.name: task for task in self.tasks}}
        if self.classes:
            return tasks | {HSAD_TASK.name: hsad_task(self.classes.declared, bool(self.hybrids))}
        return {name: task for name, task in tasks.items() if task != HSAD_TASK}
