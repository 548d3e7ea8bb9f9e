"""Decodes a container's default audio track as a player does, with silence in timestamp gaps."""

from collections.abc import Iterator
from typing import Any, NamedTuple

# Containers whose timestamps may skip. In the others, missing samples mean damage.
TIMED = ("matroska", "mov", "asf")
# Recorders' timestamps jitter. FFmpeg's resampler also fills a gap only from this length.
LEAST_GAP_SECONDS = 0.1
# An AMR-NB frame of this type is a pause. FFmpeg decodes it only in AMR-WB.
AMR_NO_DATA, AMR_FRAME_SAMPLES = 15, 160


class Silence(NamedTuple):
    samples: int


def default_track(container: Any) -> Any:
    import av

    tracks = container.streams.audio
    marked = (track for track in tracks if track.disposition & av.stream.Disposition.default)
    return next(marked, tracks[0])


class Timeline:
    def __init__(self, container: Any, stream: Any) -> None:
        self._container, self._stream = container, stream
        self.last_packet: Any = None
        self.has_gaps = False
        self.lead = 0
        """The number of silent samples before an audio track that starts after the video."""

    def __iter__(self) -> Iterator[Any]:
        """The track's frames, and a `Silence` for each stretch without one."""
        import av

        container, position = self._container, 0
        is_timed = container.format.name.startswith(TIMED)
        is_amr = self._stream.codec_context.codec.canonical_name == "amr_nb"
        origin = max(container.start_time or 0, 0) / 1e6
        for packet in (packets := container.demux(self._stream)):
            if packet.size:
                self.last_packet = packet
                if is_amr and bytes(packet)[0] >> 3 & 15 == AMR_NO_DATA:
                    position += AMR_FRAME_SAMPLES
                    yield Silence(AMR_FRAME_SAMPLES)
                    continue
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                # Padding or a tag may follow an MP3's last frame. Elsewhere this is damage.
                if container.format.name != "mp3" or any(later.size for later in packets):
                    raise
                return
            for frame in frames:
                if is_timed and frame.time is not None:
                    gap = round((frame.time - origin) * frame.sample_rate) - position
                    if gap > LEAST_GAP_SECONDS * frame.sample_rate:
                        self.has_gaps = True
                        if position == 0:
                            self.lead = gap
                        position += gap
                        yield Silence(gap)
                position += frame.samples
                yield frame
