"""Find the label and split columns by their values, where their names do not reveal them."""

from collections.abc import Callable, Collection, Iterable, Mapping

from spoofbench.base.errors import SpoofbenchError, examples
from spoofbench.base.schema import label_of
from spoofbench.corpora.user_words import SPLIT_OF_WORD, label_reader, mixes_splits
from spoofbench.store.table_names import LABEL_LIKE_NAMES, LABEL_NAMES, PREDICTED, named

Words = Mapping[str, Collection[str]]
"""The different values, in lower case, of each column that has only a few."""
MOST_WORDS = 20


def label_columns(words: Words, mapped: Mapping[str, str], source: object) -> list[str]:
    """The columns that hold only labels. `mapped` is the corpus's `labels` setting."""
    is_label = label_reader(mapped)
    usual = named(words, (*LABEL_NAMES, *LABEL_LIKE_NAMES))
    # Any flag or count may hold 0 and 1, so they are labels only in a column with a `usual` name.
    sure = [
        name
        for name in _holding(words, is_label, all)
        if not PREDICTED.search(name) and (name in usual or any(map(label_of, words[name])))
    ]
    if sure:
        return named(sure, LABEL_NAMES) or sure
    two_valued = [name for name in usual if len(set(words[name]) - {""}) == 2]
    meaning = " (with 'labels: {1: bonafide, 0: spoof}' or the like for other words)"
    _stop_if_any([*_holding(words, is_label, any), *two_valued], "label", words, source, meaning)
    return []


def split_columns(words: Words, source: object) -> list[str]:
    """The columns that hold only words such as train and test, and name more than one split."""
    plain = _holding(words, SPLIT_OF_WORD.__contains__, all)
    if sure := [name for name in plain if mixes_splits(words[name])]:
        return sure
    # If such a column were ignored, training clips would be used for testing.
    doubtful = [name for name in words if mixes_splits(words[name])]
    doubtful += [name for name in plain if "train" in map(SPLIT_OF_WORD.get, words[name])]
    _stop_if_any(doubtful, "split", words, source)
    return []


def stop_if_split_folders(paths: Iterable[str], source: object, remedy: str) -> None:
    """`paths` are of clips that have no split, and so would all be tested on."""
    folders = {path.replace("\\", "/").rpartition("/")[0] for path in paths}
    names = [set(folder.lower().split("/")) for folder in folders]
    # A name that all paths share, as in /data/eval/, does not divide them.
    words = set.union(*names) - set.intersection(*names)
    if mixes_splits(words):
        raise SpoofbenchError(
            f"{source} names no splits, but its paths lead through the folders "
            f"{examples(sorted(words & SPLIT_OF_WORD.keys()))}. {remedy}"
        )


def _holding(words: Words, test: Callable[[str], object], how: Callable[..., bool]) -> list[str]:
    filled = {name: set(values) - {""} for name, values in words.items()}
    return [name for name, values in filled.items() if values and how(map(test, values))]


def _stop_if_any(names: list[str], role: str, words: Words, source: object, more: str = "") -> None:
    if names:
        raise SpoofbenchError(
            f"{source}: column '{names[0]}' holds {examples(sorted(words[names[0]]))}, and may be "
            f"the {role}. If so, set 'columns: {{{role}: {names[0]}}}' on the corpus{more}. If "
            f"not, set 'columns: {{{role}: false}}'."
        )
