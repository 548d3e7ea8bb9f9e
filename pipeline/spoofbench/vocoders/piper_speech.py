"""Speak a generator's manifest with a Piper voice. Run as a program, since Piper is under the GPL.

usage: python -m spoofbench.vocoders.piper_speech VOICE.onnx MANIFEST OUT THREADS SPEAKER MEM_MB
"""

import csv
import json
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import soundfile
from onnx import TensorProto, helper
from piper import PiperConfig, PiperVoice, SynthesisConfig

# Enough for a sentence of a minute. A longer one reuses values.
NOISE_VALUES = 1_000_003
# Piper joins sentences without a pause. People pause, so we add one.
PAUSE_SECONDS = 0.2
# Piper speaks a sentence in one piece. These figures were measured with a `medium` voice.
BASE_MB, MB_PER_PHONEME = 500, 1.5


def feed_noise(graph: onnx.GraphProto) -> list[str]:
    """Turn each random node into an input, and give their names.

    A session's own generator cannot be seeded again, so a clip would depend on those before it.
    """
    for name, value in (("zero", 0), ("one", 1), ("count", NOISE_VALUES)):
        graph.initializer.append(helper.make_tensor(f"fed_{name}", TensorProto.INT64, [], [value]))
    names: list[str] = []
    nodes = []
    for node in graph.node:
        if node.op_type != "RandomNormalLike":
            nodes.append(node)
            continue
        names.append(fed := f"fed_noise_{len(names)}")
        graph.input.append(helper.make_tensor_value_info(fed, TensorProto.FLOAT, [NOISE_VALUES]))
        nodes += [
            helper.make_node("Size", node.input, [f"{fed}_size"]),
            helper.make_node("Shape", node.input, [f"{fed}_shape"]),
            helper.make_node("Range", ["fed_zero", f"{fed}_size", "fed_one"], [f"{fed}_range"]),
            helper.make_node("Mod", [f"{fed}_range", "fed_count"], [f"{fed}_places"]),
            helper.make_node("Gather", [fed, f"{fed}_places"], [f"{fed}_flat"]),
            helper.make_node("Reshape", [f"{fed}_flat", f"{fed}_shape"], node.output),
        ]
    graph.ClearField("node")
    graph.node.extend(nodes)
    return names


class SeededSession:
    """An inference session whose noise comes from `rng`."""

    def __init__(self, path: Path) -> None:
        model = onnx.load(path, load_external_data=False)
        self.noise_names = feed_noise(model.graph)
        options = onnxruntime.SessionOptions()
        # More threads would add in another order, and so change the samples.
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        self.rng = np.random.default_rng(0)

    def run(self, outputs: None, inputs: dict[str, Any]) -> Any:
        noise = {n: self.rng.standard_normal(NOISE_VALUES, np.float32) for n in self.noise_names}
        return self.session.run(outputs, inputs | noise)


def as_prose(text: str) -> str:
    # Piper would spell out capitals, as in "US", and read double brackets as phonemes.
    return " ".join((text.lower() if text.isupper() else text).replace("[", " ").split())


def load_voice(model: str, speaker: int) -> PiperVoice:
    try:
        config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
        session = SeededSession(Path(model))
    except Exception as error:
        sys.exit(f"{model} with its .json is no Piper voice ({error!r}). Fetch both again.")
    if speaker >= config.num_speakers:
        sys.exit(f"The voice has {config.num_speakers} speaker(s), from 0. Lower 'speaker_id'.")
    return PiperVoice(session=session, config=config)


def check_memory(voice: PiperVoice, rows: list[dict[str, str]], mem_mb: int) -> None:
    for row in rows:
        longest = max(map(len, voice.phonemize(as_prose(row["text"]))), default=0)
        if (needed := BASE_MB + MB_PER_PHONEME * longest) > mem_mb:
            sys.exit(
                f"The text '{row['text'][:60]}...' has a sentence of {longest:,} phonemes, too "
                f"long for {mem_mb:,} MB. Divide it with full stops and capitals, or give the "
                f"generator 'resources: {{mem_mb: {100 * math.ceil(needed / 100)}}}'."
            )


def speak(voice: PiperVoice, rows: list[dict[str, str]], out: str, speaker: int) -> None:
    choice, rate = SynthesisConfig(speaker_id=speaker), voice.config.sample_rate
    pause = np.zeros(round(PAUSE_SECONDS * rate), np.int16)
    for number, row in enumerate(rows, start=1):
        voice.session.rng = np.random.default_rng(int(row["seed"]))
        sentences = voice.synthesize(as_prose(row["text"]), choice)
        if parts := [part for each in sentences for part in (pause, each.audio_int16_array)][1:]:
            soundfile.write(Path(out, f"{row['id']}.wav"), np.concatenate(parts), rate)
        print(f"{number} of this thread's {len(rows)} clips")


def main(model: str, manifest: str, out: str, threads: str, speaker: str, mem_mb: str) -> None:
    with Path(manifest).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    shares = [rows[first :: int(threads)] for first in range(min(int(threads), len(rows)))]
    with ThreadPoolExecutor(int(threads)) as pool:
        voices = list(pool.map(lambda _: load_voice(model, int(speaker)), shares))
        check_memory(voices[0], rows, int(mem_mb))
        list(pool.map(lambda voice, share: speak(voice, share, out, int(speaker)), voices, shares))


if __name__ == "__main__":
    main(*sys.argv[1:])
