import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.degrade.chain import apply_chain
from spoofbench.degrade.step import Context, Step

SAMPLES = np.arange(100, dtype=np.int16)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ((SAMPLES / 2, {}), "float64 samples"),
        ((SAMPLES, {"label": "traffic"}), "records 'label'"),
        ((SAMPLES, {"speaker": "intruder"}), "records 'speaker'"),
    ],
)
def test_a_plugins_step_cannot_give_floats_or_replace_a_column_of_the_corpus(result, message):
    class Mine(Step):
        key = "mine"

        def apply(self, samples, rng, context):
            return result

    with pytest.raises(SpoofbenchError, match=f"Clip 'a', step 'mine': .*{message}"):
        apply_chain([Mine()], SAMPLES, 1, Context("a", 16_000))
