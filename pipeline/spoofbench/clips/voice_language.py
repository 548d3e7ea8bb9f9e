"""Checks that a text is in a Piper voice's language. Piper spells or mispronounces other text."""

import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError
from spoofbench.store.text_files import read_text

# A script is the first word of a letter's Unicode name. An unlisted language gets no script check.
LANGUAGES_OF_SCRIPT = {
    "LATIN": "ca cs cy da de en es fi fr hu id is it lb lv nl no pl pt ro sk sl sr sv sw tr vi",
    "CYRILLIC": "bg kk ru sr uk",
    "ARABIC": "ar fa ur",
    "DEVANAGARI": "hi mr ne",
    **{"CJK": "zh", "GEORGIAN": "ka", "GREEK": "el", "HEBREW": "he", "MALAYALAM": "ml"},
}
NOT_STATED = ("", "unknown", "und", "n/a")


def _primary(tag: str) -> str:
    """The first part of a tag: `en` for `en_US`, and `english` for `English (US)`."""
    return re.split(r"[-_ ]", tag.strip().lower())[0]


@dataclass(frozen=True)
class VoiceLanguage:
    code: str
    """Empty if the voice does not state it."""
    names: tuple[str, ...]

    @classmethod
    def of(cls, model: str) -> "VoiceLanguage":
        path = Path(f"{model}.json")
        try:
            voice = json.loads(read_text(path))
            language, espeak = voice.get("language", {}), voice.get("espeak", {}).get("voice", "")
            names = [language.get("name_english", ""), language.get("name_native", ""), espeak]
            return cls(_primary(language.get("code", espeak)), tuple(map(_primary, names)))
        except (ValueError, AttributeError) as error:
            raise SpoofbenchError(f"{path} is no Piper voice ({error}). Fetch it again.") from None

    def why_not(self, text: str, language: str) -> str | None:
        stated = _primary(language)
        if self.code and stated not in NOT_STATED and not self._is_called(stated):
            return f"its language is '{language}', and the voice speaks '{self.code}'"
        ours = [name for name, codes in LANGUAGES_OF_SCRIPT.items() if self.code in codes.split()]
        scripts = [unicodedata.name(each, "?").split()[0] for each in text if each.isalpha()]
        if ours and 2 * sum(script in ours for script in scripts) < len(scripts):
            return f"its text is in a script that the voice's language, '{self.code}', does not use"
        return None

    def _is_called(self, word: str) -> bool:
        # Most three-letter codes start like one of the names, as `deu`, `ger` and `spa` do.
        is_short_form = len(word) == 3 and any(name.startswith(word) for name in self.names)
        return word in (self.code, *self.names) or is_short_form
