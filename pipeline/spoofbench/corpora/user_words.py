"""Labels, splits, names and ids as users type them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import BONAFIDE, NO_VALUE, SPOOF, label_of

SPLIT_WORDS = {
    "train": ("train", "training"),
    "dev": ("dev", "development", "val", "valid", "validation"),
    "test": ("test", "testing", "eval", "evaluation"),
}
SPLIT_OF_WORD = {word: split for split, words in SPLIT_WORDS.items() for word in words}
EVAL_BESIDE_TEST = "Alone, eval means test. Beside test, it often holds the clips used for tuning."
LABEL_REMEDY = (
    "Write bonafide (or real, genuine) or spoof (or fake), or say what it means in the corpus's "
    "settings, as in 'labels: {1: bonafide, 0: spoof}'."
)
NO_ATTACK = (*NO_VALUE, "none", "n/a", "human", "original")
YES = ("1", "1.0", "true", "yes", "y")
# Says where a row came from, for messages.
Place = Callable[[int], str]
# YAML reads the key of `{true: spoof}` as a boolean.
_Word = Annotated[str, BeforeValidator(lambda k: str(k).lower() if isinstance(k, bool) else k)]
LabelWords = dict[_Word, Literal["bonafide", "spoof"]]


def _translate(
    words: Sequence[str], meaning: Callable[[str], str | None], place: Place, remedy: str
) -> list[str]:
    meanings = {word: meaning(word) for word in dict.fromkeys(words)}
    if unknown := [word for word, meant in meanings.items() if meant is None]:
        shown = examples(repr(word) for word in unknown)
        raise SpoofbenchError(f"{place(words.index(unknown[0]))}: {shown} {remedy}")
    return [meanings[word] or "" for word in words]


def label_reader(declared: Mapping[str, str]) -> Callable[[str], str | None]:
    """A function from a word to its label, or None. `declared` maps further words, such as 0."""
    meanings = {word.lower(): label for word, label in declared.items()}
    return lambda word: meanings.get(word.lower()) or label_of(word)


def read_labels(
    words: Sequence[str], declared: Mapping[str, str], place: Place, remedy: str = LABEL_REMEDY
) -> list[str]:
    return _translate(words, label_reader(declared), place, f"is not a known label. {remedy}")


def check_not_swapped(
    column: str,
    labels: Iterable[object],
    attacks: Iterable[object] | None,
    declared: Mapping[str, str],
    source: object,
) -> None:
    """Corpora differ in what 0 and 1 mean. The column's name or the attacks can show a swap."""
    flag = re.fullmatch(r"is[ _-]?(?:deep)?(.+)", column)
    of_yes = {label for word, label in declared.items() if word.lower() in YES}
    if flag and (flagged := label_of(flag[1])) and of_yes - {flagged}:
        raise SpoofbenchError(
            f"{source}: in a column named '{column}', 1 or true means {flagged}, and 'labels' says "
            "the opposite. Swap them, or rename the column."
        )
    if attacks is None or all(map(label_of, declared)):
        return
    pairs = set(zip(map(str, labels), map(str, attacks), strict=True))
    found = {
        (label, attack.lower() not in NO_ATTACK and label_of(attack) != BONAFIDE)
        for label, attack in pairs
    }
    if found == {(BONAFIDE, True), (SPOOF, False)}:
        raise SpoofbenchError(
            f"{source}: with the meanings in 'labels', every bona fide clip has an attack, and no "
            "spoof has one. Swap them. If that column holds no attacks, rename it, or set "
            "'columns: {attack: false}' on a corpus."
        )


def read_splits(words: Sequence[str], place: Place, column: str | None = None) -> list[str]:
    remedy = "is not a split. Write train, dev or test."
    if column:
        remedy += f" If the column '{column}' is not the split, set 'columns: {{split: false}}'."
    given = {word.lower() for word in set(words)}
    # A spreadsheet saves a merged cell in its first row only.
    if "" in given and mixes_splits(given) and not given.isdisjoint(SPLIT_WORDS["test"]):
        raise SpoofbenchError(
            f"{place(words.index(''))}: the split is empty, and other rows name several splits. "
            "Write train, dev or test in every row, so that no training clip is tested on."
        )
    if has_eval_and_test(given):
        first = next(row for row, word in enumerate(words) if word.lower().startswith("eval"))
        raise SpoofbenchError(
            f"{place(first)}: the split is '{words[first]}', and other clips are in test. "
            f"{EVAL_BESIDE_TEST} Rename it to dev or to test."
        )
    return _translate(words, lambda word: SPLIT_OF_WORD.get(word.lower() or "test"), place, remedy)


def mixes_splits(words: Iterable[object]) -> bool:
    given = {str(word).lower() for word in words}
    return len(set(map(SPLIT_OF_WORD.get, given)) - {None}) > 1 or has_eval_and_test(given)


def has_eval_and_test(words: Iterable[str]) -> bool:
    """`words` are in lower case."""
    return len({word.startswith("eval") for word in words if word in SPLIT_WORDS["test"]}) > 1


def caseless(name: str) -> str:
    """The name without what a reader overlooks: case, Unicode form, unseen marks and spacing."""
    seen = "".join(each for each in name if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFC", seen).casefold().split())


def check_one_spelling(values: Iterable[str], column: str, source: object) -> None:
    """Anna and anna would count as two speakers, and could be put in two splits."""
    spellings: dict[str, str] = {}
    for value in sorted(values):
        first = spellings.setdefault(caseless(value), value)
        if first != value:
            raise SpoofbenchError(
                f"{source}: '{column}' has both {first!r} and {value!r}, which differ only in "
                "letter case, spacing or Unicode form. Spell them alike, or rename one if they do "
                "differ."
            )


def check_unique_ids(ids: Sequence[str], place: Place, remedy: str) -> None:
    if len(set(ids)) == len(ids):
        return
    first_rows: dict[str, int] = {}
    clashes = [
        f"'{clip_id}' is the id of both {place(first_rows[clip_id])} and {place(row)}"
        for row, clip_id in enumerate(ids)
        if first_rows.setdefault(clip_id, row) != row
    ]
    raise SpoofbenchError(f"{examples(clashes)}. {remedy}")
