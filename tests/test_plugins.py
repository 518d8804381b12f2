"""Plugins, as throw-away distributions that are found by entry point."""

import functools
import sys

import gymnasium as gym
import minigrid  # noqa: F401
import pytest
from helpers import TOOL_MAKER

import aigenc_wrappers as aigenc
from aigenc_envs import ToolMaking
from aigenc_wrappers import matchers, registry

PARTS = """
import numpy as np
import aigenc_wrappers as aigenc
from aigenc_wrappers.options import GridOptions
from aigenc_wrappers.perception import GridPerceiver

calls, fault = set(), None


def result(role, sound, **spoilt):
    calls.add(role)
    return spoilt[fault]() if fault else sound


class Perceiver(GridPerceiver):
    def step(self, *arguments):
        graph = super().step(*arguments)
        width = graph.features.shape[1]
        shape, nan = np.ones((1, width + 1)), np.full((1, width), np.nan)
        return result(
            "perceiver", graph, shape=lambda: graph.replace(features=shape), nan=lambda: aigenc.ConceptGraph(nan)
        )


class Matcher(aigenc.Matcher):
    def match(self, a, b):
        similarity, coupling = aigenc.match(a, b)
        return result(
            "matcher", (similarity, coupling), shape=lambda: (1, coupling.ravel()), nan=lambda: (np.nan, coupling)
        )


class Provider(GridOptions):
    def offer(self, graph):
        option = aigenc.Option(self.kinds[0])
        shape, nan = [option._replace(target=len(graph))], [option._replace(priority=np.nan)]
        return result("provider", super().offer(graph), shape=lambda: shape, nan=lambda: nan)


class Blender(aigenc.Blender):
    def blend(self, first, second):
        return result("blender", first, shape=lambda: first[:, 1:], nan=lambda: first * np.nan)


class Completer(aigenc.Completer):
    def complete(self, graph, recall):
        shape, nan = np.ones((1, 1)), np.full((1, graph.features.shape[1]), np.nan)
        return result(
            "completer", graph, shape=lambda: graph.replace(features=shape), nan=lambda: graph.with_recalled(nan, [])
        )
"""
HOOK = """

@aigenc.hookimpl
def aigenc_{role}s():
    return {{{name!r}: {factory}}}
"""
KEYWORDS = {role: role for role in registry.ROLES} | {"provider": "providers", "completer": "completion"}
NODE = aigenc.ConceptGraph([[1.0]])
every_role = pytest.mark.parametrize("role", registry.ROLES)


def offering(name, roles=registry.ROLES):
    return PARTS + "".join(HOOK.format(role=role, name=name, factory=role.title()) for role in roles)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a module as a distribution of the same name, at version 1.2."""
    modules = []

    def forget():
        registry.catalogue.cache_clear()
        matchers._named.cache_clear()

    def install(module, source):
        info = tmp_path / f"{module}-1.2.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[aigenc]\n{module} = {module}\n")
        (tmp_path / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        modules.append(module)
        forget()

    yield install
    for module in modules:
        sys.modules.pop(module, None)
    forget()


def wrap(memory=None, **settings):
    if "blender" in settings:  # it is called only where a tool is wanted
        return aigenc.wrap(ToolMaking(split="held_out"), memory or aigenc.Memory.load(TOOL_MAKER), **settings)
    return aigenc.wrap(gym.make("MiniGrid-DoorKey-5x5-v0", max_steps=60), memory, **settings)


def play(env, seeds=range(3)):
    for seed in seeds:
        env.reset(seed=seed)
        while not any(env.step(0)[2:4]):
            pass
    return env.memory.digest()


@every_role
def test_a_part_is_selected_by_name_and_alone(install, role):
    install("acme", offering("mine"))
    play(wrap(**{KEYWORDS[role]: "mine"}))
    assert sys.modules["acme"].calls == {role}


def test_the_catalogue_gives_each_parts_origin(install):
    install("acme", offering("mine"))
    origins = {(part.role, part.name): part.origin for part in registry.catalogue().parts}
    assert {origins[role, "mine"] for role in registry.ROLES} == {"acme 1.2 (acme)"}
    assert origins["matcher", "compiled"] == registry.BUILT_IN


def test_installing_a_plugin_changes_no_default(install):
    before = play(wrap())
    install("acme", offering("aaa"))
    install("usurper", offering("grid", ["perceiver", "provider"]))
    assert play(wrap()) == before
    assert not {"acme", "usurper"} & sys.modules.keys()
    registry.catalogue()
    assert play(wrap()) == before
    assert sys.modules["acme"].calls == sys.modules["usurper"].calls == set()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import a_missing_dependency", "a_missing_dependency"),
        ("def (", "SyntaxError"),
        ("raise SystemExit('no licence')", "no licence"),
        ("def aigenc_matchers(): return {}", "hookimpl"),
        (PARTS + HOOK.format(role="macher", name="theirs", factory="Matcher"), "aigenc_machers"),
        (PARTS + HOOK.format(role="matcher", name="theirs", factory="1 / 0"), "ZeroDivisionError"),
        (PARTS + HOOK.format(role="matcher", name="theirs", factory="Matcher()"), "a class or a function"),
        (PARTS + HOOK.format(role="matcher", name=7, factory="Matcher"), "a string"),
    ],
    ids=["import", "syntax", "exit", "unmarked hook", "misspelt hook", "failing hook", "instance", "number"],
)
def test_a_broken_plugin_is_named_and_breaks_nobody_else(install, source, reason):
    install("a_wreck", source)
    install("acme", offering("mine"))
    assert reason in registry.catalogue().broken["a_wreck from a_wreck 1.2 (a_wreck)"]
    for matcher in (None, "compiled", "mine"):
        assert aigenc.match(NODE, NODE, matcher).similarity == 1
    with pytest.raises(aigenc.AigencError, match=f"no matcher named 'theirs'.*mine.*a_wreck.*{reason}"):
        wrap(matcher="theirs")


@pytest.mark.parametrize(("factory", "fault"), [("lambda: 1 / 0", "could not be built"), ("dict", "not a Matcher")])
def test_a_bad_factory_is_named(install, factory, fault):
    install("acme", PARTS + HOOK.format(role="matcher", name="mine", factory=factory))
    with pytest.raises(aigenc.AigencError, match=rf"matcher 'mine' \(acme 1.2.*{fault}"):
        wrap(matcher="mine")


@every_role
@pytest.mark.parametrize("fault", ["shape", "nan"])
def test_a_bad_result_is_named_and_leaves_memory_as_it_was(install, role, fault):
    install("acme", offering("mine"))
    memory = aigenc.Memory.load(TOOL_MAKER) if role == "blender" else aigenc.Memory()
    before = play(wrap(memory))
    env = wrap(memory, **{KEYWORDS[role]: "mine"})
    sys.modules["acme"].fault = fault
    with pytest.raises(aigenc.AigencError, match=rf"{role} 'mine' \(acme 1.2"):
        play(env, [3])
    assert memory.digest() == before
    sys.modules["acme"].fault = None
    assert play(env, [3]) != before


@every_role
def test_a_clash_between_plugins_names_both(install, role):
    install("acme", offering("mine", [role]))
    install("rival", offering("mine", [role]))
    with pytest.raises(aigenc.AigencError, match=r"claimed by acme 1\.2.* and rival 1\.2"):
        wrap(**{KEYWORDS[role]: "mine"})


@every_role
def test_a_clash_with_a_built_in_name_names_both(install, role):
    name = registry.defaults(role)[0].name
    install("acme", offering(name, [role]))
    with pytest.raises(aigenc.AigencError, match=r"claimed by built in and acme 1\.2"):
        wrap(**{KEYWORDS[role]: name})


def test_a_class_that_cannot_be_built_is_named():
    class Unfinished(aigenc.Matcher):
        pass

    with pytest.raises(aigenc.AigencError, match="matcher Unfinished could not be built"):
        wrap(matcher=Unfinished)


def test_a_matcher_may_reuse_its_array():
    class Thrifty(aigenc.Matcher):
        coupling = NODE.features.astype(float)

        def match(self, a, b):
            self.coupling[:] = a == b
            return aigenc.Match(a == b, self.coupling)

    match = functools.partial(aigenc.match, NODE, matcher=Thrifty)
    assert [result.coupling.item() for result in (match(NODE), match(aigenc.ConceptGraph([[2.0]])))] == [1, 0]
