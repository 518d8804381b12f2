"""Every agent that the benchmarks run: a function of (a factory of metered envs, a seed) that returns a model."""

from functools import partial

from ablations import Blindfold, MlpExtractor, RecallNothing, ShuffledRecall
from baselines import BASELINES
from conditions import Slippery
from measure import N_ENVS, Relay
from minigrid.wrappers import FullyObsWrapper, ImgObsWrapper, RGBImgPartialObsWrapper
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
from unlearned import Unlearned, at_random, top_choice
from zoo_baselines import ZOO_BASELINES

import aigenc_wrappers as aigenc
from aigenc_envs import SealedMiniGrid
from aigenc_wrappers import sb3
from aigenc_wrappers.options import GridOptions

FORK = {"start_method": "fork"}
EXACT = 0.999  # a similarity of 1, but for rounding


def stack(make_env, seed, algo="ppo", n_envs=N_ENVS, extractor=aigenc.GraphExtractor, **env_kwargs):
    envs = sb3.make_vec_env(make_env, n_envs, **env_kwargs)
    return sb3.make_model(algo, envs, seed=seed, device="cpu", policy_kwargs={"features_extractor_class": extractor})


def under(wrapper, make_env, seed, **env_kwargs):
    return stack(lambda: wrapper(make_env()), seed, **env_kwargs)


def sealed(make_env, seed, **settings):
    return under(partial(SealedMiniGrid, code_seed=seed, **settings), make_env, seed)


def bare_ppo(make_env, seed):
    """Nothing of ours on the learner's side but the extractor."""
    envs = sb3.make_vec_env(make_env, N_ENVS)
    policy_kwargs = {"features_extractor_class": aigenc.GraphExtractor}
    return PPO("MultiInputPolicy", envs, policy_kwargs=policy_kwargs, seed=seed, device="cpu")


def blindfolded(make_env, seed, completer=None, extractor=aigenc.GraphExtractor):
    memory = aigenc.Memory()

    def make(rank):
        env = aigenc.OfferOptions(aigenc.PerceiveConcepts(make_env(), memory))
        return aigenc.PackGraph(Blindfold(aigenc.CompleteFromMemory(env, completer=completer), seed + rank))

    envs = DummyVecEnv([partial(make, rank) for rank in range(N_ENVS)])
    return sb3.make_model("ppo", envs, seed=seed, device="cpu", policy_kwargs={"features_extractor_class": extractor})


pruned_options = partial(Unlearned, choose=at_random, completion=False, blending=False)

AGENTS = {
    **BASELINES,
    **ZOO_BASELINES,
    **{algo: partial(stack, algo=algo) for algo in sb3.ALGORITHMS},
    "ars": partial(stack, algo="ars", n_envs=1),  # it abandons the episodes of all envs but one
    "ppo, one env": partial(stack, n_envs=1),
    "sac, one env": partial(stack, algo="sac", n_envs=1),
    "pixels": partial(under, RGBImgPartialObsWrapper),
    "pixels, no tiles": partial(under, RGBImgPartialObsWrapper, perceiver="spaces"),
    "subprocesses": partial(under, Relay, vec_env_cls=SubprocVecEnv, vec_env_kwargs=FORK),
    "bare ppo": bare_ppo,
    "sealed": sealed,
    "nonsense": partial(sealed, nonsense=True),
    "fully observed": partial(under, FullyObsWrapper),
    "image only": partial(under, ImgObsWrapper),
    "slippery": partial(under, Slippery),
    "no blending": partial(stack, blending=False),
    "no completion": partial(stack, completion=False),
    "working memory only": partial(stack, completion=RecallNothing()),
    "blindfolded": blindfolded,
    "blindfolded mlp": partial(blindfolded, extractor=MlpExtractor),
    "blindfolded returns alone": partial(blindfolded, completer="returns"),
    "graph only": partial(stack, options=False, completion=False),
    "random options": partial(pruned_options, provider=partial(GridOptions, prune=False)),
    "pruned options": pruned_options,
    "exact recall": partial(stack, threshold=EXACT, blending=False),  # blending would lower the threshold
    "returns alone": partial(stack, completion="returns"),
    "shuffled memory": lambda make_env, seed: stack(make_env, seed, completion=ShuffledRecall(seed)),
    "top choice": partial(Unlearned, choose=top_choice),
    "mlp": partial(stack, extractor=MlpExtractor),
}
