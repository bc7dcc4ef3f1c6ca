"""The processes of `sontra serve`: a main one, which does all background work, and workers that only answer."""
