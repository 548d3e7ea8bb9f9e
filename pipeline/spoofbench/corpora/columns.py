"""Which column of a user's table or records holds the split, the speaker and so on."""

from collections.abc import Collection
from typing import Any, Literal, Self

from pydantic import Field

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.corpora.corpus import OwnFiles
from spoofbench.store.table_names import column_name

Role = Literal["id", "audio", "label", "split", "speaker", "attack", "language"]


class NamedColumns(OwnFiles):
    columns: dict[Role, str | Literal[False]] = Field(
        {},
        description="The column that holds the `id`, `audio`, `label`, `split`, `speaker`, "
        "`attack` or `language`, or `false` if none does, as in `{speaker: voice, split: false}`. "
        "Default: the one with a usual name.",
    )
    infer_columns: bool = Field(
        True,
        description="Read columns such as `partition`, `spk`, `start` and `end` for what they "
        "mean, and stop if that is unclear. `false` carries them as text.",
    )

    def inference_matters(self) -> bool:
        """Whether `infer_columns` changes how these files are read, or makes reading fail."""
        raise NotImplementedError

    def resolved(self) -> Self:
        try:
            matters = self.infer_columns and self.inference_matters()
        except SpoofbenchError:
            # `list_clips` reports this error later.
            return self
        return self.model_copy(update={"infer_columns": matters})

    def column_of(
        self, role: Any, present: Collection[str], likely: list[str], source: object
    ) -> str | None:
        """The column that `columns` names, or else the only `likely` one."""
        if role not in self.columns:
            if len(likely) > 1:
                raise SpoofbenchError(
                    f"{source}: each of {examples(map(repr, likely))} could be the {role}. Name "
                    f"one on the corpus, as in 'columns: {{{role}: {likely[0]}}}', or none, with "
                    f"'columns: {{{role}: false}}'."
                )
            return likely[0] if likely else None
        if not (given := self.columns[role]):
            return None
        if (name := column_name(given)) not in present:
            raise SpoofbenchError(
                f"'columns': {source} has no field '{name}'. {suggest(name, present)}"
            )
        return name

    @property
    def audio_column(self) -> str | None:
        return self.columns.get("audio") or None
