import gymnasium as gym
import numpy as np
import pytest
from helpers import play, taught_memory
from minigrid.wrappers import DictObservationSpaceWrapper

import aigenc_wrappers as aigenc
from aigenc_envs import SealedMiniGrid
from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.language import MAX_WORDS, Lexicon, words_of

FETCH = "MiniGrid-Fetch-8x8-N3-v0"
SHAPES, HUES, VERBS = ("cone", "ring", "cube"), ("ash", "teal", "rose", "lime"), ("poke", "lift")


class Teacher:
    """Rewards what its sentences ask for, in a language that no env speaks."""

    def __init__(self, seed):
        self.rng, self.memory = np.random.default_rng(seed), aigenc.Memory()

    def clause(self):
        shape, hue, verb = (int(self.rng.integers(len(names))) for names in (SHAPES, HUES, VERBS))
        return f"do {VERBS[verb]} one {SHAPES[shape]} {HUES[hue]}", frozenset({(0, shape), (1, hue)}), (verb,)

    def mentions(self, text):
        return Lexicon(Experience(self.memory.tally)).mentions(words_of(text))

    def teach(self, text, attributes, deed):
        experience, scenery = Experience(self.memory.tally), [self.clause()[1] for _ in range(4)]
        Lexicon(experience).learn(words_of(text), self.mentions(text), [(attributes, deed)], [attributes, *scenery])
        self.memory.commit(experience.deltas())


@pytest.mark.parametrize("seed", range(5))
def test_names_deeds_and_order_are_learned_in_another_language(seed):
    teacher = Teacher(seed)
    assert teacher.mentions(teacher.clause()[0]) == []
    for _ in range(80):
        teacher.teach(*teacher.clause())
    for _ in range(40):
        first, second = teacher.clause(), teacher.clause()
        link, last = [("before", second), ("following", first)][teacher.rng.integers(2)]
        teacher.teach(f"{first[0]} {link} {second[0]}", *last[1:])

    for link, later in [("before", [False, True]), ("following", [True, False]), ("unheard", [False, False])]:
        clauses = teacher.clause(), teacher.clause()
        mentions = teacher.mentions(f"{clauses[0][0]}, {link.upper()} {clauses[1][0]}!")
        assert [(mention.attributes, mention.deed) for mention in mentions] == [clause[1:] for clause in clauses]
        assert [mention.later for mention in mentions] == later


def test_words_that_say_nothing_of_the_reward_name_nothing():
    teacher = Teacher(0)
    for _ in range(300):
        teacher.teach(teacher.clause()[0], *teacher.clause()[1:])
    assert not any(teacher.mentions(teacher.clause()[0]) for _ in range(20))


def test_a_mission_past_the_limit_is_refused():
    assert len(words_of("ja " * MAX_WORDS)) == MAX_WORDS
    with pytest.raises(aigenc.AigencError, match="Shorten"):
        words_of("ja " * (MAX_WORDS + 1))


def successes(env, seeds):
    return sum(play(env, seed)[0]["is_success"] for seed in seeds)


@pytest.mark.parametrize("nonsense", [False, True])
def test_the_named_thing_is_fetched_whatever_the_words(nonsense):
    env = aigenc.wrap(SealedMiniGrid(FETCH, code_seed=1, nonsense=nonsense))
    assert successes(env, range(20)) < 14
    successes(env, range(20, 150))
    assert successes(env, range(1000, 1030)) >= 28


class Belated(gym.Wrapper):
    def reset(self, **kwargs):
        observation, info = self.env.reset(**kwargs)
        return observation | {"mission": b"wait"}, info


@pytest.mark.parametrize("wrapper", [DictObservationSpaceWrapper, Belated])
def test_a_coded_or_belated_mission_is_read(wrapper):
    env = aigenc.wrap(wrapper(gym.make(FETCH)))
    successes(env, range(150))
    assert successes(env, range(1000, 1030)) >= 24


def test_case_punctuation_and_encoding_do_not_change_a_word_but_a_vowel_sign_does():
    assert words_of(" Cafe\u0301,\u00a0NOIR.\r\n") == words_of("caf\u00e9 noir")
    assert len(set(words_of("\u0915\u093e\u0932\u093e \u0915\u0947\u0932\u093e"))) == 2


def test_words_are_nodes_with_edges_to_what_they_name():
    env = aigenc.PerceiveConcepts(gym.make(FETCH), taught_memory(FETCH, episodes=150))
    env.reset(seed=3)
    graph = [env.step(0)[0] for _ in range(4)][-1].to_networkx()
    words = env.unwrapped.mission.split()
    assert [name for name in graph if isinstance(name, tuple)] == [("word", i) for i in range(len(words))]
    links = [(word, thing) for word, thing, kind in graph.edges(data="kind") if kind == "names"]
    assert {words[position] for (_, position), _ in links} == {env.unwrapped.targetColor, env.unwrapped.targetType}
    assert len({thing for _, thing in links}) == 1


def test_words_carry_over_to_another_task():
    memory = taught_memory(FETCH, episodes=150).frozen()
    with_words, without = (aigenc.wrap(gym.make("BabyAI-PickupDistDebug-v0"), m) for m in (memory, aigenc.Memory()))
    assert successes(with_words, range(30)) >= successes(without, range(30)) + 6


def test_one_thing_is_put_next_to_another():
    env = aigenc.wrap(gym.make("BabyAI-PutNextLocalS5N3-v0"))
    successes(env, range(150))
    assert np.mean([play(env, seed)[1] for seed in range(1000, 1030)]) > 0.7
