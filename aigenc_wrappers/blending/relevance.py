"""Which properties matter to what a thing affords, by SHAP values."""

import numpy as np
import torch
from captum.attr import ShapleyValueSampling
from numpy.typing import NDArray

from aigenc_wrappers.blending.vae import Vae
from aigenc_wrappers.isolation import apart


def shap_weights(vae: Vae, features: NDArray[np.float32], affordances: NDArray[np.float32]) -> NDArray[np.float32]:
    """Explains the predictions for the concepts whose affordances are best known, against the mean of those."""
    n_known = np.isfinite(affordances).sum(axis=1)
    with apart():
        looks = torch.tensor(features[n_known == n_known.max()])
        domain_of = torch.arange(len(vae.domains)).repeat_interleave(torch.tensor(vae.domains))
        explainer = ShapleyValueSampling(lambda rows: vae.decode(vae.mean(rows))[1])
        # The domains' contributions add up, so one order of them gives the exact values.
        values = explainer.attribute(looks, looks.mean(dim=0, keepdim=True), feature_mask=domain_of[None], n_samples=1)
    first_columns = np.cumsum(vae.domains) - vae.domains
    weights = values.abs().mean(dim=(0, 1)).numpy()[first_columns] + np.finfo(np.float32).eps
    return weights / weights.sum()
