"""Objects found in any image by slot attention. Torch loads only when a model is trained or used."""
