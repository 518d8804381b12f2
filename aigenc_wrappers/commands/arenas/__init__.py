"""`aigenc score`: a saved run on a folder of Animal-AI arenas."""
