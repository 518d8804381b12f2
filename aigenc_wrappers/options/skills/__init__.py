"""A hierarchy of skills, derived from a factored model, and the experiments by which that model is learned."""
