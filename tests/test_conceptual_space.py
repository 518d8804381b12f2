import itertools

import numpy as np
import pytest
import torch

import aigenc_wrappers as aigenc
from aigenc_wrappers.blending import ConceptualSpace, MeanBlender, NetworkBlender, combiner
from aigenc_wrappers.blending import space as space_module
from aigenc_wrappers.testing import check_blender

LOOKS = list(itertools.product(range(3), range(4), range(2)))  # shape, colour, and a size that matters to nothing
DOMAINS = [3, 4, 2]
UNSEEN = (0, 0)


def features(look):
    return np.concatenate([np.eye(width)[value] for width, value in zip(DOMAINS, look, strict=True)])


def affordances(look):
    return np.concatenate([np.eye(3)[(look[0] + 1) % 3], np.eye(4)[3 - look[1]]])


KNOWN = [look for look in LOOKS if look[:2] != UNSEEN]
DATA = [features(look) for look in KNOWN], [affordances(look) for look in KNOWN], DOMAINS


def blended(blender, space, first, second):
    blender.space = space
    return space.decode(blender.blend(*(space.encode(list(map(features, looks))) for looks in (first, second))))[0]


@pytest.fixture(scope="module")
def space():
    """A join takes its shape from the second part, and the rest from the first."""
    joins = [(a, b, (b[0], *a[1:])) for a, b in itertools.permutations(KNOWN, 2)]
    return ConceptualSpace.fit(*DATA, [[KNOWN.index(look) for look in j] for j in joins if j[2] in KNOWN][::5])


def test_concepts_decode_to_themselves_and_their_affordances_even_if_never_seen(space):
    decoded, predicted = space.decode(space.encode([features(look) for look in LOOKS]))
    assert decoded == pytest.approx(np.array([features(look) for look in LOOKS]), abs=0.15)
    assert predicted == pytest.approx(np.array([affordances(look) for look in LOOKS]), abs=0.15)


def test_neighbours_interpolation_and_samples(space):
    assert space.nearest(space.latents)[:, 0].tolist() == list(range(len(KNOWN)))
    assert {KNOWN[row][2] for row in space.nearest(space.encode(features((*UNSEEN, 1))), k=2)} == {1}
    path = space.interpolate(space.latents[0], space.latents[-1], 5)
    assert space.nearest(path)[[0, -1], 0].tolist() == [0, len(KNOWN) - 1]
    samples = space.sample(200, seed=0)
    assert np.array_equal(samples, space.sample(200, seed=0))
    assert len(set(space.nearest(samples)[:, 0])) > len(KNOWN) / 2


def test_shap_gives_no_weight_to_a_property_that_affords_nothing(space):
    assert space.relevance[2] < 0.05 < 0.3 < space.relevance[:2].min()


def test_a_collapse_is_noticed_and_the_fit_repeated_under_less_pressure(monkeypatch):
    monkeypatch.setattr(space_module, "_PRESSURES", (1e4,))
    assert ConceptualSpace.fit(*DATA).collapsed
    monkeypatch.setattr(space_module, "_PRESSURES", (1e4, 1.0))
    assert not ConceptualSpace.fit(*DATA).collapsed


def test_fitting_repeats_itself_and_leaves_the_callers_torch_alone(space):
    torch.manual_seed(5)
    state = torch.get_rng_state()
    with torch.inference_mode():
        again = ConceptualSpace.fit(*DATA)
    assert np.array_equal(again.latents, space.latents)
    assert torch.equal(torch.get_rng_state(), state)


def test_the_network_makes_a_concept_that_it_has_never_seen_and_the_mean_does_not(space):
    parents, expected = ([(1, 0, 1)], [(0, 2, 0)]), features((*UNSEEN, 1))
    assert blended(NetworkBlender(), space, *parents)[0] == pytest.approx(expected, abs=0.2)
    assert blended(MeanBlender(), space, *parents)[0] != pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize(("weight", "least", "most"), [(combiner._CLUSTERING, 0.9, 1), (0, 0, 0.5)])
def test_with_no_join_to_learn_from_the_clustering_loss_keeps_blends_plausible(monkeypatch, weight, least, most):
    monkeypatch.setattr(combiner, "_CLUSTERING", weight)
    pairs = zip(*itertools.permutations(KNOWN, 2), strict=True)
    decoded = blended(NetworkBlender(shap=False), ConceptualSpace.fit(*DATA), *pairs)
    assert least <= (np.abs(decoded - decoded.round()).max(axis=1) < 0.25).mean() <= most


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([[1, np.nan]], [[1]]), "NaN"),
        (([[1, 0]], [[1], [0]]), "a row per concept"),
        (([[1, 0]], [[1]], [3]), "add up to 2"),
        (([[1, 0]], [[1]], None, [(0, 0, 1)]), "each join"),
        ((np.zeros((5000, 1)), np.zeros((5000, 1))), "at most"),
    ],
)
def test_bad_data_is_named(arguments, cause):
    with pytest.raises(aigenc.AigencError, match=cause):
        ConceptualSpace.fit(*arguments)


def test_a_vector_of_the_wrong_length_is_named(space):
    with pytest.raises(aigenc.AigencError, match="length 9"):
        space.encode([1, 0])


@pytest.mark.parametrize("name", ["network", "mean"])
def test_the_built_in_blenders_conform(name):
    check_blender(name)


@pytest.mark.parametrize(
    ("blend", "fault"),
    [
        (lambda first, second: first[:, 1:], "shape"),
        (lambda first, second: first * np.nan, "NaN"),
        (lambda first, second: np.add(first, second, out=first), "changed the parents"),
        (lambda first, second: np.random.default_rng().random(first.shape), "two answers"),
    ],
)
def test_a_faulty_blender_is_named(blend, fault):
    with pytest.raises(aigenc.AigencError, match=f"Faulty.*{fault}"):
        check_blender(type("Faulty", (aigenc.Blender,), {"blend": staticmethod(blend)}))
