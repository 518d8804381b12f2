"""The memory file: an npz archive of plain arrays, one of which is a JSON header. It holds no pickle."""

import hashlib
import json
import zipfile
import zlib
from typing import Any, BinaryIO, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import Fitted, Tally
from aigenc_wrappers.concepts.recent import Recent
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory.change import Contexts, Moments
from aigenc_wrappers.memory.situations import SituationStore
from aigenc_wrappers.memory.standing import Standing
from aigenc_wrappers.memory.steps import SceneStore, Table
from aigenc_wrappers.perception.variables.model import FactoredModel

FORMAT = "aigenc-memory"
VERSION = 1
MAX_BYTES = 4 << 30


class Section(Protocol):
    """One part of a memory. Its state is a dict of arrays and of values that JSON can hold."""

    kind: str
    version: int

    def merge(self, delta: Any) -> None: ...
    def state(self) -> dict[str, Any]: ...
    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self: ...


_SECTION_TYPES: dict[str, type[Section]] = {
    kind.kind: kind
    for kind in (Tally, SituationStore, Fitted, SceneStore, Table, Standing, Recent, Contexts, Moments, FactoredModel)
}


def digest(sections: dict[str, Section]) -> str:
    described, arrays = _split(sections)
    hasher = hashlib.sha256(json.dumps(described).encode())
    for array in arrays.values():
        hasher.update(array.tobytes())
    return hasher.hexdigest()


def dump(file: BinaryIO, sections: dict[str, Section], lineage: bytes) -> None:
    described, arrays = _split(sections)
    header = {"format": FORMAT, "version": VERSION, "lineage": lineage.hex(), "sections": described}
    np.savez_compressed(file, allow_pickle=False, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def parse(file: BinaryIO, name: str) -> tuple[dict[str, Section], bytes]:
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            assert archive.zip is not None
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
                raise AigencError(f"{name} unpacks to more than {MAX_BYTES >> 30} GB, the most that a memory may take.")
            if damaged := archive.zip.testzip():  # or NumPy would parse a member before its checksum is reached
                raise zipfile.BadZipFile(f"bad checksum in {damaged}")
            header = json.loads(archive["header"].tobytes()) if "header" in archive else {}
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise AigencError(
                    f"{name} is not a memory file. Give a file that Memory.save wrote; "
                    "one from sb3.save opens with sb3.load."
                )
            require_version(name, "format", header["version"], VERSION)
            sections = {}
            for section, saved in header["sections"].items():
                section_type = _SECTION_TYPES.get(saved["kind"])
                require_version(name, f"{section} section", saved["version"], getattr(section_type, "version", 0))
                arrays = {key: archive[f"{section}/{key}"] for key in saved["arrays"]}
                sections[section] = _SECTION_TYPES[saved["kind"]].from_state(saved["values"] | arrays)
            return sections, bytes.fromhex(header["lineage"])
    except AigencError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
    ) as error:
        raise AigencError(
            f"{name} is truncated, damaged or not a memory file ({error}). Use an intact file that Memory.save wrote."
        ) from error


def require_version(name: str, part: str, found: int, known: int) -> None:
    if found > known:
        raise AigencError(
            f"{name} was written by a newer aigenc-wrappers: its {part} has version {found}, "
            f"and this release reads up to {known}. Upgrade aigenc-wrappers."
        )


def _split(sections: dict[str, Section]) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    described = {}
    arrays: dict[str, NDArray[Any]] = {}
    for name, section in sorted(sections.items()):
        state = section.state()
        if state:  # merely looking a section up creates it, empty, and that is no change of content
            own = {key: value for key, value in state.items() if isinstance(value, np.ndarray)}
            values = {key: value for key, value in state.items() if key not in own}
            described[name] = {"kind": section.kind, "version": section.version, "values": values, "arrays": list(own)}
            arrays |= {f"{name}/{key}": value for key, value in own.items()}
    return described, arrays
