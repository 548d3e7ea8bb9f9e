"""The `http` block of a detector. `${NAME}` stays as written here, so no plan holds a secret."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from spoofbench.base.settings import Settings, as_list
from spoofbench.corpora.user_words import LabelWords

VARIABLE = re.compile(r"\$\{(\w+)\}")
# These HTTP statuses mean that the caller or the service is at fault, and never the clip.
NOT_OF_THE_CLIP = (401, 402, 403, 404, 405, 407, 408, 429)
_SECRET_NAME = re.compile(r"auth|token|secret|passw|credential|cookie|signature|key(?![a-z])", re.I)
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def _as_text(value: Any) -> Any:
    """Turn a YAML boolean into `true` or `false`, the spelling that a service uses."""
    return str(value).lower() if isinstance(value, bool) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class Declined(Settings):
    """How the service says that it will not score a clip. Every given criterion must match."""

    status: Annotated[list[int], BeforeValidator(as_list)] = Field(
        [], description="The HTTP statuses of such answers, such as 422."
    )
    field: str | None = Field(None, description="A dotted path to the reason in the JSON answer.")
    values: Annotated[list[Text], BeforeValidator(as_list)] = Field(
        [], description="The values of `field` that mean declined. Default: any but false or empty."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.field and (self.values or not self.status):
            raise ValueError("add 'field', the path of the reason, or give 'status' alone.")
        for status in self.status:
            if status // 100 not in (2, 4) or status in NOT_OF_THE_CLIP:
                raise ValueError(f"status {status} says nothing about a clip. Remove it.")
        if 200 in self.status and not self.field:
            raise ValueError("status 200 alone would decline every clip. Add 'field'.")
        return self


class Endpoint(Settings):
    url: str = Field(description="Where each clip is posted.")
    score: str = Field(description="A dotted path into the JSON answer, such as `results.0.fake`.")
    confidence_in: str | Literal[False] | None = Field(
        None,
        description="A dotted path to the class that the answer names, if `score` is the "
        "confidence in that class. `false`: it is not, although it looks so.",
    )
    labels: LabelWords = Field(
        {}, description="What other words at `confidence_in` mean, such as `{ai: spoof}`."
    )
    headers: dict[str, Text] = Field(
        {}, description="`${NAME}` is a secret from the environment, also in `fields` and a query."
    )
    file_field: str | None = Field(
        None, min_length=1, description="The form field of the WAV file. Default: it is the body."
    )
    fields: dict[str, Text] = Field({}, description="Further form fields, beside `file_field`.")
    declined: Declined | None = Field(None, description="A score of null is always declined.")
    per_minute: PositiveFloat | None = Field(None, description="Calls per minute, over all jobs.")
    max_calls: PositiveInt | None = Field(
        None, description="The most calls in this folder, over all runs and with retries."
    )
    version: str | None = Field(
        None, description="Any text. Change it to send every clip again, as after a new model."
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_other_shapes(cls, block: Any) -> Any:
        """Check the types here. Pydantic's message would quote the value, which may be secret."""
        if isinstance(block, Endpoint):
            return block
        if not isinstance(block, dict):
            raise ValueError("write a block, as in {url: https://..., score: result.probability}.")
        for key in ("headers", "fields"):
            if not isinstance(block.get(key, {}), dict):
                raise ValueError(f"write '{key}' as a block, as in {{Name: value}}.")
        return block

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_url()
        if self.fields and not self.file_field:
            raise ValueError("'fields' are sent in a form. Add 'file_field', or remove them.")
        if self.labels and not self.confidence_in:
            raise ValueError("'labels' needs 'confidence_in'. Add it, or remove 'labels'.")
        for name in self.headers:
            if not _HEADER_NAME.fullmatch(name):
                raise ValueError("a name in 'headers' holds a space or a colon. Write Name: value.")
            if self.file_field and name.lower() == "content-type":
                raise ValueError("a form sets its own Content-Type. Remove it from 'headers'.")
        for name, value in self._sent:
            if _SECRET_NAME.search(name) and not VARIABLE.search(value):
                raise ValueError(
                    f"'{name}' looks like a secret, and a config is copied into plans and results. "
                    'Export the secret, and write "${NAME}" in its place, with the braces.'
                )
        return self

    def _check_url(self) -> None:
        if VARIABLE.search(self.url.partition("?")[0]):
            raise ValueError(
                "${...} is for secrets, and may stand only after the '?' of 'url'. Write the "
                "address out, since it decides whose scores these are."
            )
        parts = urlsplit(self.url)
        if "@" in parts.netloc:
            raise ValueError("'url' holds a user or password. Send it in 'headers', as ${NAME}.")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("'url' must start with https:// or http://, and name a host.")

    @property
    def _sent(self) -> list[tuple[str, str]]:
        query = parse_qsl(urlsplit(self.url).query, keep_blank_values=True)
        return [*self.headers.items(), *self.fields.items(), *query]

    @property
    def variables(self) -> list[str]:
        texts = [self.url, *self.headers.values(), *self.fields.values()]
        return list(dict.fromkeys(name for text in texts for name in VARIABLE.findall(text)))

    @property
    def origin(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.lower()}"

    def question(self) -> list[Any]:
        """The settings that decide the service's answer. Values with secrets are left out."""
        sent = sorted(pair for pair in self._sent if not VARIABLE.search(pair[1]))
        return [self.url.partition("?")[0], sent, self.file_field, self.version]
