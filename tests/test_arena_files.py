import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aigenc_envs.arenas import nodes
from aigenc_envs.arenas.files import MOST_BYTES, ArenaError, Vector, arena_paths, read_arenas
from aigenc_envs.arenas.planar import check_planar

SAMPLE = """\
!ArenaConfig
arenas:
  0: !Arena  # café
    t: 250
    pass_mark: -.5
    blackouts: [5, 10]
    items:
    - !Item
      name: Cardbox1
      positions:
      - !Vector3 {x: 20, y: 0, z: -1}
      rotations: [45, 90]
      sizes:
      - !Vector3 {x: 2, y: 1, z: 3e0}
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("arenas") / "sample.yaml"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_arenas(path)

    return read


def with_items(*items):
    """The first item is on line 3."""
    return "arenas:\n  0: {items: [\n" + "".join(f"    {{name: {item}}},\n" for item in items) + "  ]}"


def at(x, y, z, size="x: 4, y: 1, z: 4"):
    return f"positions: [{{x: {x}, y: {y}, z: {z}}}], rotations: [0], sizes: [{{{size}}}]"


def test_a_file_is_read_in_full(read):
    (arena,) = read(SAMPLE)
    assert (arena.time_limit, arena.pass_mark, arena.blackouts) == (250, -0.5, (5, 10))
    (item,) = arena.items
    assert (item.name, item.kind, item.line, item.count) == ("Cardbox1", "LightBlock", 9, 2)
    assert (item.positions, item.rotations, item.sizes) == ((Vector(20, 0, -1),), (45, 90), (Vector(2, 1, 3),))


def test_new_spellings_mean_the_same(read):
    assert read(SAMPLE.replace(" t:", " timeLimit:").replace("pass_mark", "passMark")) == read(SAMPLE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    arenas = read(SAMPLE.replace("\n", "\r\n").encode(encoding))
    assert arenas == read(SAMPLE)
    assert arenas[0].items[0].line == 9


def test_arenas_come_in_the_order_of_their_numbers_with_unitys_defaults(read):
    first, second = read("arenas:\n  7: {t: 5}\n  2:\n    items:\n")
    assert (first.number, first.time_limit, first.pass_mark, first.items) == (2, 0, 0, ())
    assert (second.number, second.time_limit) == (7, 5)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("rotations", "rotation", 12, "Did you mean rotations"),
        ("pass_mark", "passmark", 5, "Did you mean passMark"),
        ("Cardbox1", "goodgoal", 9, "Did you mean GoodGoal"),
        ("!Item", "!Itme", 8, "Did you mean !Item"),
        ("!Vector3 {x: 20", "!RGB {x: 20", 11, "Did you mean !Vector3"),
        ("x: 20", "x:20", 11, "space after the colon"),
        ("x: 20", "x: .nan", 11, "finite number"),
        ("x: 20", "x: 1e999", 11, "finite number"),
        ("x: 20", "x: 2,5", 11, "no key '5'"),
        ("t: 250", "t: long", 4, "whole number"),
        ("t: 250", "t: -1", 4, "0 for no limit"),
        ("t: 250", "t: 250\n    t: 500", 5, "twice"),
        ("t: 250", "t: 250\n    timeLimit: 500", 4, "differ"),
        ("t: 250", "t: !!python/object/apply:int [250]", 4, "cannot have the tag"),
        ("[45, 90]", "45", 12, "a list"),
        ("[5, 10]", "[10, 5]", 6, "rising"),
        ("      name: Cardbox1\n", "", 8, "no name"),
        ("    items", "\titems", 7, "tabs"),
        ("    items", "  0:\n    items", 7, "Renumber"),
        ("arenas:", "arena:", 2, "Did you mean arenas"),
        (SAMPLE, "", 1, "empty"),
        (SAMPLE, "arenas: {}", 1, "no arenas"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_reported_with_its_line_and_its_fix(read, right, wrong, line, words):
    with pytest.raises(ArenaError, match=rf"sample.yaml, line {line}: .*{words}") as caught:
        read(SAMPLE.replace(right, wrong))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_legacy_encoding_is_named(read):
    with pytest.raises(ArenaError, match=r"line 3: .*UTF-8"):
        read(SAMPLE.encode("cp1252"))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(0, len(SAMPLE)), st.integers(0, 12), st.text('!&*:-[]{},#\n\t %.0ax"\\\0', max_size=4))
def test_a_damaged_file_loads_or_raises_an_arena_error(read, start, length, text):
    try:
        arenas = read(SAMPLE[:start] + text + SAMPLE[start + length :])
    except ArenaError as error:
        arenas, line = None, error.line
    assert arenas or line >= 1


def test_files_beyond_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(ArenaError, match="bytes"):
        read(SAMPLE + "#" * MOST_BYTES)
    with pytest.raises(ArenaError, match="nested"):
        read("- " * 2_000)
    with pytest.raises(ArenaError, match="1,200 objects"):
        read("arenas: {0: {items: [&i {name: Wall, rotations: [" + "0," * 40 + "]}" + ", *i" * 29 + "]}}")
    monkeypatch.setattr(nodes, "MOST_VALUES", 1_000)
    aliased = "&a {items: [&i {name: Wall, rotations: [" + "0," * 20 + "]}" + ", *i" * 20 + "]}"
    with pytest.raises(ArenaError, match="aliases"):
        read(f"arenas: {{0: {aliased}, 1: *a, 2: *a}}")


def test_paths_come_from_files_folders_and_lists(tmp_path):
    for name in "b.yml", "a.yaml", "._a.yaml", "notes.txt":
        (tmp_path / name).touch()
    (tmp_path / "empty").mkdir()
    a, b = tmp_path / "a.yaml", tmp_path / "b.yml"
    assert arena_paths(tmp_path) == [a, b]
    assert arena_paths([str(b), tmp_path]) == [b, a, b]
    for source, words in (tmp_path / "c.yaml", "no such"), (tmp_path / "empty", "holds no"), ([], "empty"), (3, "path"):
        with pytest.raises(ArenaError, match=words):
            arena_paths(source)


@pytest.mark.parametrize(
    ("items", "words"),
    [
        (["Ramp"], "Ramp needs height"),
        (["Pillar-Button, rewardNames: [GoodGoal], operations: [!noneOperation {}]"], "Pillar-Button is not simulated"),
        (["Agent, zone: {radius: 3}"], "Agent has the key zone"),
        (["Agent", "Agent"], "a second Agent"),
        ([f"Wall, {at(9, 0, 9, 'x: 4, y: 0.1, z: 4')}"], "Wall is 0.1 high"),
        ([f"WallTransparent, {at(9, 3, 9)}"], "WallTransparent is raised"),
        ([f"Wall, {at(9, 0, 9)}", f"Agent, {at(10, 1, 10)}"], "Agent at y=1 can land on the Wall"),
        ([f"Cardbox2, {at(9, 0, 9)}", f"GoodGoal, {at(9, 5, -1)}"], "GoodGoal at y=5 can land on the Cardbox2"),
        ([f"Wall, {at(9, 0, 18)}", f"GoodGoalBounce, {at(9, 5, 9)}"], "GoodGoalBounce at y=5 can land on the Wall"),
    ],
)
def test_what_a_plane_would_get_wrong_is_read_but_refused_by_name(read, items, words):
    arenas = read(with_items(*items))
    with pytest.raises(ArenaError, match=f"line {2 + len(items)}: {words}"):
        check_planar(arenas)


def test_things_dropped_onto_free_floor_are_not_refused(read):
    items = f"Wall, {at(9, 0, 9)}", "Wall", f"Agent, {at(20, 1, 9)}", f"GoodGoal, {at(30, 5, -1)}"
    check_planar(read(with_items(*items)))


def test_the_last_arena_cannot_merge(read):
    with pytest.raises(ArenaError, match="mergeNextArena"):
        check_planar(read("arenas: {0: {mergeNextArena: true}}"))
