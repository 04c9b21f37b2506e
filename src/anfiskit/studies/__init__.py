"""Three published systems, each run as published and under a sound protocol.

`rsa`, `risk` and `bbo` are laid out alike. `study` is the experiment, a script over the public
API. `paper` holds what was printed, and `page` sets the two side by side. What the three
share is in `experiments`, `sources` and `sections`.
"""
