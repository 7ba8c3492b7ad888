"""A file as it was handed to us, whether from disk or from an upload."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from annotation.errors import InputError

MAX_FILE_BYTES = 500_000_000


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A file's bytes, and the name by which messages refer to it."""

    name: str
    data: bytes = field(repr=False)

    def __post_init__(self) -> None:
        _check_size(self.name, len(self.data))

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            _check_size(str(path), path.stat().st_size)
            with path.open("rb") as stream:
                # A pipe reports no size, so the read is bounded too.
                data = stream.read(MAX_FILE_BYTES + 1)
        except InputError:
            raise
        except FileNotFoundError:
            raise InputError(f"{path}: there is no such file.") from None
        except IsADirectoryError:
            raise InputError(f"{path}: this is a folder, not a file.") from None
        except OSError as error:
            raise InputError(f"{path}: the file cannot be read ({error.strerror}).") from None
        except ValueError:
            raise InputError(f"{str(path)!r} is not a possible file name.") from None
        return cls(path.name.encode(errors="replace").decode(), data)


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name}: the file is over the limit of {MAX_FILE_BYTES // 10**6} MB. "
            "Split it into several files."
        )
