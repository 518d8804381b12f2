import json
import os
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import DOOR_KEY, KEY_CORRIDOR, play, taught_memory

import aigenc_wrappers as aigenc
from aigenc_wrappers.memory import storage

DATA = Path(__file__).parent / "data"


@pytest.fixture
def saved(tmp_path):
    taught_memory().save(tmp_path / "memory.npz")
    return tmp_path / "memory.npz"


@pytest.mark.parametrize(("episodes", "capacity"), [(0, 100), (5, 100), (5, 12)])
def test_a_loaded_memory_goes_on_exactly_as_the_saved_one(tmp_path, episodes, capacity):
    memory = taught_memory(KEY_CORRIDOR, episodes, capacity)
    memory.save(tmp_path / "new folder" / "memory")
    loaded = aigenc.Memory.load(tmp_path / "new folder" / "memory")
    assert (loaded.digest(), loaded.lineage, len(loaded)) == (memory.digest(), memory.lineage, len(memory))
    for each in (memory, loaded):
        play(aigenc.wrap(gym.make(KEY_CORRIDOR), each), seed=77)
    assert loaded.digest() == memory.digest()


def test_the_file_is_plain_arrays_with_a_version(saved):
    with np.load(saved, allow_pickle=False) as archive:
        assert all(array.dtype != object for array in archive.values())
        assert json.loads(archive["header"].tobytes())["version"] == storage.VERSION


@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
def test_a_file_of_each_format_version_opens_and_still_guides(version):
    memory = aigenc.Memory.load(DATA / f"memory-v{version}.npz")
    assert len(memory) == json.loads((DATA / "expected.json").read_text())[f"memory-v{version}"]["situations"]
    env = aigenc.wrap(gym.make(DOOR_KEY), memory.frozen())
    assert min(play(env, seed)[1] for seed in range(100, 110)) > 0.93


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_is_refused_or_read_whole(saved, seed):
    rng, content = np.random.default_rng(seed), bytearray(saved.read_bytes())
    digest, at = aigenc.Memory.load(saved).digest(), int(rng.integers(len(content)))
    if seed % 2:
        content[at] ^= 1 << int(rng.integers(8))
    saved.write_bytes(content if seed % 2 else content[:at])
    try:
        outcome = aigenc.Memory.load(saved).digest()
    except aigenc.AigencError as error:
        outcome = digest if str(saved) in str(error) else error
    assert outcome == digest


def test_foreign_files_are_refused_and_no_pickle_is_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.savez(tmp_path / "arrays.npz", x=np.arange(3))
    np.savez(tmp_path / "objects.npz", header=np.array([Trap()]))
    np.savez(tmp_path / "list.npz", header=np.frombuffer(b"[1]", np.uint8))
    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap()))
    (tmp_path / "empty").touch()
    for file in list(tmp_path.iterdir()):
        with pytest.raises(aigenc.AigencError, match="not a memory file"):
            aigenc.Memory.load(file)
    for missing in (tmp_path, tmp_path / "ran"):
        with pytest.raises(aigenc.AigencError, match="no memory file"):
            aigenc.Memory.load(missing)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header.update(version=99),
        lambda header: header["sections"]["motion"].update(version=99),
        lambda header: header["sections"]["motion"].update(kind="weights"),
    ],
)
def test_a_newer_file_asks_for_an_upgrade(saved, change):
    arrays = dict(np.load(saved))
    header = json.loads(arrays["header"].tobytes())
    change(header)
    np.savez(saved, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(aigenc.AigencError, match="Upgrade"):
        aigenc.Memory.load(saved)


def test_a_failed_save_leaves_the_old_file_whole(saved, monkeypatch):
    def fill_the_disk(file, *_):
        file.write(b"half")
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(storage, "dump", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        aigenc.Memory().save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
