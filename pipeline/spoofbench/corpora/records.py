"""From another tool's records, whose fields can have any names, to a listing's columns."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from spoofbench.base.errors import SpoofbenchError, examples, suggest
from spoofbench.base.schema import BONAFIDE, RESERVED_COLUMNS, UNKNOWN, label_of
from spoofbench.corpora.corpus import OwnFiles
from spoofbench.corpora.user_words import Place, check_unique_ids
from spoofbench.store.table_names import ID_NAMES, LABEL_NAMES, column_name, named

Columns = dict[str, list[str]]
# The fields that are taken for each of our columns, the first that is there.
USUAL_NAMES = {
    "id": ID_NAMES,
    "label": LABEL_NAMES,
    "speaker": ("speaker", "speaker_id", "speaker_name"),
    "attack": ("attack", "attack_id", "system_id", "generator", "vocoder"),
    "language": ("language", "lang"),
}


class Records(OwnFiles):
    columns: dict[Literal["id", "label", "speaker", "attack", "language", "audio"], str] = Field(
        {},
        description="The field that holds the `id`, `label`, `speaker`, `attack`, `language` or "
        "`audio`, where it has no usual name, such as `{label: is_fake}`.",
    )
    labels: dict[str, Literal["bonafide", "spoof"]] = Field(
        {},
        description="What numbers and other label words mean, such as `{0: bonafide, 1: spoof}`.",
    )
    label: Literal["bonafide", "spoof"] | None = Field(
        None, description="One label for every clip. A field named `label` is then only carried."
    )

    @field_validator("labels", mode="before")
    @classmethod
    def _words_as_text(cls, labels: Any) -> Any:
        """So that `{true: spoof}` needs no quotes."""
        is_mapping = isinstance(labels, dict)
        return {as_text(word): label for word, label in labels.items()} if is_mapping else labels

    @model_validator(mode="after")
    def _check_label(self) -> Self:
        if self.label and (self.labels or "label" in self.columns):
            raise ValueError("'label' gives every clip one label. Remove it, or the other labels.")
        return self

    def field_of(self, role: Any, fields: Iterable[str], source: object) -> str | None:
        fields = list(fields)
        if role not in self.columns:
            return next(iter(named(fields, USUAL_NAMES[role])), None)
        if (name := column_name(self.columns[role])) not in fields:
            raise SpoofbenchError(
                f"'columns': {source} has no field '{name}'. {suggest(name, fields)}"
            )
        return name

    def standard(self, fields: Columns, source: object, place: Place, notes: list[str]) -> Columns:
        """Our columns, as far as the records have them, and the other fields beside them."""
        roles = [role for role in USUAL_NAMES if not (role == "label" and self.label)]
        taken = {role: name for role in roles if (name := self.field_of(role, fields, source))}
        notes += [
            f"{source}: the {role} is taken from the field {name}."
            for role, name in taken.items()
            if name != role and role not in self.columns
        ]
        columns = {role: fields[name] for role, name in taken.items()}
        for name in (name for name in fields if taken.get(name) != name):
            if name not in (taken.get("id"), taken.get("label")):
                columns[_carried(name, [*fields, *columns])] = [
                    cell or UNKNOWN for cell in fields[name]
                ]
        if self.label:
            columns["label"] = [self.label] * max(map(len, fields.values()))
        elif "label" in columns:
            columns["label"] = self.read_labels(columns["label"], place)
        if {"attack", "label"} <= set(columns):
            pairs = zip(columns["attack"], columns["label"], strict=True)
            columns["attack"] = [UNKNOWN if label == BONAFIDE else word for word, label in pairs]
        return columns

    def read_labels(self, words: list[str], place: Place, known: str = "") -> list[str]:
        """`known` is a sentence on what the source itself says that its numbers mean."""
        declared = {word.lower(): label for word, label in self.labels.items()}
        meanings = {w: declared.get(w.lower()) or label_of(w) for w in dict.fromkeys(words)}
        if unknown := [word for word, meant in meanings.items() if not meant]:
            raise SpoofbenchError(
                f"{place(words.index(unknown[0]))}: {examples(map(repr, unknown))} is not a known "
                "label. Say what each means in the corpus's 'labels'. "
                + (known or "Corpora use both '{0: bonafide, 1: spoof}' and the reverse.")
            )
        return [meanings[word] or "" for word in words]


def _carried(name: str, others: list[str]) -> str:
    """A name that the manifest does not use. A corpus may be our own export, even twice over."""
    if name[:1] != "_" and name not in (*RESERVED_COLUMNS, *USUAL_NAMES, "spans", "split"):
        return name
    while name in others:
        name = f"corpus_{name}"
    return name


def check_ids(ids: list[str], splits: list[str], place: Place, remedy: str) -> None:
    """An id may recur in another split: other tools often number each from the start."""
    if "" in ids:
        raise SpoofbenchError(f"{place(ids.index(''))}: the id is empty. Fill it in.")

    def check(rows: list[int]) -> None:
        check_unique_ids([ids[row] for row in rows], lambda at: place(rows[at]), remedy)

    for wanted in dict.fromkeys(splits):
        check([row for row, split in enumerate(splits) if split == wanted])


def as_text(value: Any) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)


def fields_of(records: list[Mapping[str, Any]], source: object, notes: list[str]) -> Columns:
    """A column of text for each key of any record. Lists and objects are named and left out."""
    keys = dict.fromkeys(key for record in records for key in record)
    nested = {key for each in records for key in each if isinstance(each[key], list | dict)}
    if nested:
        notes.append(f"{source}: the nested fields {examples(sorted(nested))} are not carried.")
    names = {key: column_name(key) for key in keys if key not in nested}
    for name in (name for name, count in Counter(names.values()).items() if count > 1):
        raise SpoofbenchError(f"{source}: two fields are named {name}, but for case. Rename one.")
    return {name: [as_text(each.get(key)) for each in records] for key, name in names.items()}
