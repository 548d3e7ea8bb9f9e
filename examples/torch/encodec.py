"""Code each clip with EnCodec and decode it again, as a `command` step."""

import argparse
from pathlib import Path

import soundfile
import soxr
import speech
import torch
import transformers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--kbps", type=float, required=True)
    parser.add_argument(
        "--model", default="facebook/encodec_24khz", help="A name on the Hub, or a folder."
    )
    arguments = parser.parse_args()

    model = speech.load_model(transformers.EncodecModel, arguments.model)
    config = model.config
    if arguments.kbps not in config.target_bandwidths:
        rates = ", ".join(f"{kbps:g}" for kbps in config.target_bandwidths)
        raise SystemExit(f"{arguments.model} codes at {rates} kbit/s. Change --kbps.")

    # One clip at a time: padding would make a clip's samples depend on the others.
    for row in speech.read_rows(arguments.manifest):
        signal = soxr.resample(*speech.read_audio(row), config.sampling_rate)
        fed = torch.from_numpy(signal).expand(1, config.audio_channels, -1).to(speech.DEVICE)
        decoded = model(fed, bandwidth=arguments.kbps).audio_values[0].mean(0)[: len(signal)]
        # As floats, so that overshoot is scaled later and not clipped here.
        path = arguments.out / f"{row['id']}.wav"
        soundfile.write(path, decoded.cpu().numpy(), config.sampling_rate, "FLOAT")


if __name__ == "__main__":
    main()
