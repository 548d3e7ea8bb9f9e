"""The Arrow files that `datasets` writes with `save_to_disk`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.lfs import stop_if_pointer


def is_arrow(path: Path) -> bool:
    return path.suffix.lower() == ".arrow"


@contextmanager
def open_arrow(path: Path) -> Iterator[pa.Table]:
    """The file is mapped, so only the cells that are used are read."""
    stop_if_pointer(path)
    with pa.memory_map(str(path)) as file:
        try:
            table = pa.ipc.open_stream(file).read_all()
        except (pa.ArrowException, OSError) as error:
            raise SpoofbenchError(
                f"{path} is damaged, cut off or no Arrow stream ({error}). Write it again with "
                "'save_to_disk' or 'to_parquet'."
            ) from None
        yield table
