"""`GraphExtractor`'s graph layers as one step of autograd, for the CPU."""
