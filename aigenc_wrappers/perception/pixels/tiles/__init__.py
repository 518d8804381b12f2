"""Reading a picture that is made of tiles as a grid of cells."""
