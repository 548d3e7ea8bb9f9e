"""Score shards with a service, which is sent only the clips that it has not answered."""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np

from spoofbench.audio.pcm import as_wav
from spoofbench.base.progress import with_progress
from spoofbench.detectors.kinds.service import Service
from spoofbench.detectors.scorer import Scores, Shards
from spoofbench.detectors.service.client import Client
from spoofbench.detectors.service.reading import Unusable, Verdict, stored_verdicts, verdict_of
from spoofbench.scoring.read.score_forms import column_of_winners
from spoofbench.store.grid import text_array


def score_with_service(detector: Service, shards: Shards) -> Scores:
    rate, endpoint = shards[0].sample_rate, detector.http
    digests = {digest for shard in shards for digest in shard.digests.values()}
    answers = detector.answers(rate)
    verdicts = stored_verdicts(answers, digests, endpoint)
    # Stored answers need no secret.
    client = cache(partial(Client, detector))
    with answers.adding() as add:
        for shard in shards:
            what = f"{detector.name}, {shard.audio}"
            for name, samples in with_progress(shard.shuffled_samples(), len(shard.ids), what):
                if (digest := shard.digests[name]) in verdicts:
                    continue
                try:
                    answer = add(digest, partial(client().post, as_wav(samples, rate)))
                    verdicts[digest] = verdict_of(answer, endpoint)
                except Unusable as cause:
                    raise detector.failure(f"for '{name}' in {shard.audio} {cause}") from None
            if endpoint.confidence_in is None:
                _stop_if_confidence(detector, verdicts.values())
            yield [shard.score_table({n: verdicts[d].row for n, d in shard.digests.items()})]


def _stop_if_confidence(detector: Service, verdicts: Iterable[Verdict]) -> None:
    scored = [each for each in verdicts if each.score is not None]
    scores = np.array([each.score for each in scored], np.float64)
    for field in sorted({name for each in scored for name in each.classes} - {detector.http.score}):
        classes = text_array([each.classes.get(field, "") for each in scored])
        # Under this name any two words count as classes, such as 'ai' and 'human'.
        if column_of_winners(scores, {"label": classes}):
            raise detector.failure(
                f"'{detector.http.score}' never falls below one half, so it seems to be the "
                f"confidence in whichever class '{field}' names, which does not rank the clips. If "
                f"so, add 'confidence_in: {field}' to 'http'. If not, add 'confidence_in: false'. "
                "The answers so far are kept, and are not paid for again."
            )
