"""`aigenc sweep`: every seed of every setting, spread by Ray Tune."""
