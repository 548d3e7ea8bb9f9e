"""Score shards with a service, which is sent only the clips that it has not answered."""

from functools import cache, partial

from spoofbench.audio.pcm import as_wav
from spoofbench.base.progress import with_progress
from spoofbench.detectors.kinds.service import Service
from spoofbench.detectors.scorer import Scores, Shards
from spoofbench.detectors.service.client import Client
from spoofbench.detectors.service.reading import Unusable, stored_verdicts, verdict_of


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
            yield [shard.score_table({n: verdicts[d]._asdict() for n, d in shard.digests.items()})]
