"""The vectors of passages: as records keep them, and as segments cluster them."""
