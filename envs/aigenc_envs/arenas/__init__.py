"""Animal-AI's arena files, and a planar world that plays them."""
