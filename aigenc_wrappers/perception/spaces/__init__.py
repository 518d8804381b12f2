"""Reading any Gymnasium space: what has a fixed size is the scene, and what varies in number is nodes."""
