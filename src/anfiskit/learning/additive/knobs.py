"""Constants of the search."""

P = {
    "base": 0.5,
    "perd": 0.35,
    "end": 0.8,
    "clause": 3.0,
    "claused": 2.2,
    "K": 24,
    "floor": 0.25,
    "power": 1.0,
    "tau": 0.3,
    "nu": 2.0,
    "short": 80,
    "top": 80,
    "rounds": 12,
    "early": 0.3,
    "taumul": 1.0,
    "occam": 0.0,
}
