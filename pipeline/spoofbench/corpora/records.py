"""Convert another tool's records, whose fields can have any names, to a listing's columns."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, UNKNOWN, is_reserved
from spoofbench.corpora.columns import NamedColumns
from spoofbench.corpora.role_hints import MOST_WORDS, label_columns, split_columns
from spoofbench.corpora.user_words import (
    LabelWords,
    Place,
    check_not_swapped,
    check_unique_ids,
    mixes_splits,
    read_labels,
    read_splits,
)
from spoofbench.store.table_names import (
    ID_NAMES,
    LABEL_NAMES,
    ROLE_NAMES,
    SPLIT_NAMES,
    column_name,
    likely_columns,
    named,
    time_columns,
)
from spoofbench.store.text_files import json_text

Columns = dict[str, list[str]]
# The fields of some files, each with its values, or enough of them to show that they are many.
Survey = dict[str, set[str]]
# Each role's field names, best first. Used for the id, and for all roles without `infer_columns`.
FIRST_OF = {
    "id": ID_NAMES,
    "label": LABEL_NAMES,
    "speaker": ("speaker", "speaker_id", "speaker_name"),
    "attack": ("attack", "attack_id", "system_id", "generator", "vocoder"),
    "language": ("language", "lang"),
}
_KEY_AND_SHORT_VALUE = re.compile(
    r'"([\w -]{1,40})"\s*:\s*(?:"\s*([^"\\]{0,40}?)\s*"|(true|false|-?[\d.]+))?'
)


class Records(NamedColumns):
    states_stretches: ClassVar[bool] = False
    """Whether the format gives stretches itself. If so, fields such as `start` are plain text."""

    labels: LabelWords = Field(
        {},
        description="What numbers and other label words mean, such as `{0: bonafide, 1: spoof}`.",
    )
    label: Literal["bonafide", "spoof"] | None = Field(
        None, description="One label for every clip. A field named `label` is then only carried."
    )

    @model_validator(mode="after")
    def _check_label(self) -> Self:
        if self.label and (self.labels or "label" in self.columns):
            raise ValueError("'label' gives every clip one label. Remove it, or the other labels.")
        return self

    def surveys(self) -> Iterator[tuple[str | None, Survey]]:
        """The fields of each split's files, found without a listing. None: files name no split."""
        raise NotImplementedError

    def inference_matters(self) -> bool:
        plain, surveys = self.model_copy(update={"infer_columns": False}), dict(self.surveys())
        fields = merged(surveys.values())
        roles = [role for role in self._roles() if role != "id"]
        if None in surveys:
            roles.append("split")
        return (
            any(
                self.field_of(role, fields, "") != plain.field_of(role, fields, "")
                for role in roles
            )
            or any(split and self._mixed_split(survey) for split, survey in surveys.items())
            or bool(self._times(fields))
        )

    def _roles(self) -> list[str]:
        return [role for role in FIRST_OF if not (role == "label" and self.label)]

    def field_of(
        self, role: str, fields: Mapping[str, Collection[str]], source: object
    ) -> str | None:
        if self.infer_columns and role in ROLE_NAMES:
            likely = likely_columns(fields, role) or self._by_content(role, fields, source)
        else:
            likely = named(fields, FIRST_OF.get(role, [role]))[:1]
        return self.column_of(role, fields, likely, source)

    def _by_content(
        self, role: str, fields: Mapping[str, Collection[str]], source: object
    ) -> list[str]:
        """The fields that hold labels or splits under another name."""
        if role not in ("label", "split") or role in self.columns:
            return []
        taken = {
            *(column_name(name) for name in self.columns.values() if name),
            *(name for other in ROLE_NAMES for name in likely_columns(fields, other)),
            *named(fields, ID_NAMES),
        }
        values = {name: set(cells) for name, cells in fields.items() if name not in taken}
        words = {
            name: set(map(str.lower, each))
            for name, each in values.items()
            if len(each) <= MOST_WORDS
        }
        if role == "label":
            return label_columns(words, self.labels, source)
        return split_columns(words, source)

    def _mixed_split(self, survey: Survey) -> str | None:
        """A field that names several splits, if the config does not say how to treat it."""
        if not self.infer_columns or "split" in self.columns:
            return None
        usual = named(survey, SPLIT_NAMES)
        chosen = {name.removeprefix("corpus_") for name in self.where}
        return next((n for n in usual if n not in chosen and mixes_splits(survey[n])), None)

    def _times(self, fields: Collection[str]) -> list[str]:
        starts, ends, durations = time_columns(fields)
        in_doubt = self.infer_columns and not self.states_stretches and (starts or ends)
        return [*starts, *(ends or durations)] if in_doubt else []

    def splits_of(
        self, fields: Columns, of_files: list[str], source: object, place: Place
    ) -> list[str]:
        """Each record's split. `of_files` is the split of its file, or '' if files name none."""
        if not of_files[0] or self.columns.get("split"):
            name = self.field_of("split", fields, source)
            splits = read_splits(fields[name] if name else of_files, place, name)
            if name == "split":
                del fields[name]
            return splits
        for split in dict.fromkeys(of_files):
            survey = {
                name: {word for word, of in zip(fields[name], of_files, strict=True) if of == split}
                for name in named(fields, SPLIT_NAMES)
            }
            if name := self._mixed_split(survey):
                raise SpoofbenchError(
                    f"{source}: in the {split} files, the field '{name}' has "
                    f"{examples(sorted(survey[name]))}. Set 'columns: {{split: {name}}}' if it "
                    "decides the split, or 'columns: {split: false}' if the files do."
                )
        return of_files

    def listing_columns(
        self, fields: Columns, source: object, place: Place, notes: list[str]
    ) -> Columns:
        """The standard columns that the records have, followed by their other fields."""
        if times := self._times(fields):
            raise SpoofbenchError(
                f"{source}: {examples(map(repr, times))} may say which stretch of its audio a "
                "record is. If each record's audio is the whole clip, set 'infer_columns: false' "
                "on the corpus. If not, list the stretches in a 'kind: table'."
            )
        taken = {
            role: name for role in self._roles() if (name := self.field_of(role, fields, source))
        }
        notes += [
            f"{source}: the {role} is taken from the field {name}."
            for role, name in taken.items()
            if name != role and role not in self.columns
        ]
        columns = {role: fields[name] for role, name in taken.items()}
        for name in (name for name in fields if taken.get(name) != name):
            if name not in (taken.get("id"), taken.get("label")):
                columns[carried_name(name, [*fields, *columns])] = [
                    cell or UNKNOWN for cell in fields[name]
                ]
        if self.label:
            columns["label"] = [self.label] * max(map(len, fields.values()))
        elif "label" in columns:
            columns["label"] = labels = self.read_labels(columns["label"], place)
            check_not_swapped(taken["label"], labels, columns.get("attack"), self.labels, source)
        if {"attack", "label"} <= set(columns):
            pairs = zip(columns["attack"], columns["label"], strict=True)
            columns["attack"] = [UNKNOWN if label == BONAFIDE else word for word, label in pairs]
        return columns

    def read_labels(self, words: list[str], place: Place, known: str = "") -> list[str]:
        """`known` is a sentence on what the source itself says that its numbers mean."""
        hint = known or "Corpora use both '{0: bonafide, 1: spoof}' and the reverse."
        remedy = f"Say what each means in the corpus's 'labels'. {hint}"
        return read_labels(words, self.labels, place, remedy)


def carried_name(name: str, others: list[str]) -> str:
    """The field's column name, prefixed if reserved. Our exports have prefixed names already."""
    if name[:1] != "_" and not is_reserved(name) and name not in (*FIRST_OF, "spans", "split"):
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


def survey_json(text: str) -> Survey:
    """The keys of JSON objects, at any depth. A regex search is much faster than parsing."""
    survey: Survey = {}
    for found in _KEY_AND_SHORT_VALUE.finditer(text):
        words = survey.setdefault(found[1], set())
        if len(words) <= MOST_WORDS:
            words.add(found[2] or found[3] or "")
    return merged({column_name(key): words} for key, words in survey.items())


def merged(surveys: Iterable[Survey]) -> Survey:
    found: Survey = {}
    for survey in surveys:
        for name, words in survey.items():
            found.setdefault(name, set()).update(words)
    return found


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return json_text(value).strip()
    return "" if value is None else json.dumps(value)


def fields_of(records: list[Mapping[str, Any]], source: object, notes: list[str]) -> Columns:
    """A text column for each key of any record. Lists and objects are left out, with a note."""
    keys = dict.fromkeys(key for record in records for key in record)
    nested = {key for each in records for key in each if isinstance(each[key], list | dict)}
    if nested:
        notes.append(f"{source}: the nested fields {examples(sorted(nested))} are not carried.")
    names = {key: column_name(key) for key in keys if key not in nested}
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise SpoofbenchError(
            f"{source}: two fields are named {twice[0]}, but for case. Rename one."
        )
    return {name: [as_text(each.get(key)) for each in records] for key, name in names.items()}
