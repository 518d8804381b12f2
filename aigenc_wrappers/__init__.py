"""Objects, affordances and a memory of situations for any Stable-Baselines3 agent."""
