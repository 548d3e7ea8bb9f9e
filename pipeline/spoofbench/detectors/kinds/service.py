"""`http:` a service that is sent each clip."""

import os
from typing import Any

from pydantic import Field

from spoofbench.base import seeds
from spoofbench.base.errors import SpoofbenchError, examples, notify
from spoofbench.base.redaction import shown_setting
from spoofbench.base.schema import SPOOF
from spoofbench.config.services import Endpoint
from spoofbench.detectors.scorer import Scorer, Scores, ScoringJob, Shards
from spoofbench.detectors.service.answers import Answers
from spoofbench.detectors.service.limits import Limits
from spoofbench.detectors.service.reading import stored_verdicts


class Service(Scorer):
    key = "http"
    incidental = Scorer.incidental | {"http"}
    unread = frozenset({"gpus", "gres", "partition"})
    is_service = True

    http: Endpoint = Field(description="A service that each clip is posted to, as a WAV file.")

    def check(self) -> None:
        super().check()
        if not self.gives_one_score or self.score_column or self.frame_ms:
            raise ValueError(
                "'http' reads one score per clip, in the task 'spoof'. Remove 'task', 'classes', "
                "'score_column', 'frame_ms' and 'output: label', or call it from a 'command'."
            )
        if self.http.confidence_in and (self.higher_is, self.output) != (SPOOF, "score"):
            raise ValueError(
                "with 'confidence_in', the score is the confidence, negated for bona fide. Set "
                "'higher_is: spoof', and remove 'output'. 'threshold: 0' gives the service's own "
                "decisions."
            )
        if not self.keep_scores:
            raise ValueError(
                "a service's answers are always kept. Remove 'keep_scores'; to ask again, change "
                "'version' in 'http'."
            )

    @property
    def hardware(self) -> str:
        return "the service's own, with the network"

    def described(self) -> dict[str, str]:
        version = {"version": self.http.version} if self.http.version else {}
        score = self.http.score
        if field := self.http.confidence_in:
            score += f", negated where {field} means bona fide"
        return {"http": shown_setting("url", self.http.url), "score": score, **version}

    def failure(self, cause: str) -> SpoofbenchError:
        return SpoofbenchError(f"{self.title}, at {self.http.origin}: {cause}")

    @property
    def claim_name(self) -> str:
        """Detectors that send the same request share its answers."""
        return seeds.digest(self.http.question())

    @property
    def limits(self) -> Limits:
        return Limits(self.name, self.http)

    def answered(self, digests: set[str], sample_rate: int) -> set[str]:
        if self.windows:
            return set()
        return set(stored_verdicts(self.answers(sample_rate), digests, self.http))

    def answers(self, sample_rate: int) -> Answers:
        return Answers([self.http.question(), sample_rate])

    def identity(self, weight_files: dict[str, str]) -> list[Any]:
        """Before the first call to a host, it also tells the user where the audio goes."""
        http = self.http
        if not self.limits.has_called_host:
            plain = " It is not encrypted on the way." if http.origin.startswith("http:") else ""
            notify(
                f"{self.title} posts each clip to {http.origin}. The audio leaves this machine, "
                f"unless the service runs on it.{plain}"
            )
        if unset := [name for name in http.variables if not os.environ.get(name, "").strip()]:
            notify(f"{self.title} can make no call until you export {examples(unset)}.")
        signs = [http.confidence_in, http.labels] if http.confidence_in else []
        return [http.question(), http.score, http.declined and http.declined.as_json(), *signs]

    def score_as_given(self, shards: Shards, job: ScoringJob) -> Scores:
        from spoofbench.detectors.service.scoring import score_with_service

        return score_with_service(self, shards)
