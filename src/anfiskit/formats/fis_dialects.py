"""What the reader and the writer of ``.fis`` files agree on."""

from anfiskit.fuzzy import Term

# Our choice for each word. The first word for a choice is MATLAB's, and the others are Octave's.
_ANDS = {"prod": "product", "min": "min", "algebraic_product": "product"}
_ORS = {"probor": "probor", "max": "max", "algebraic_sum": "probor"}
_DEFUZZIFIERS = {word: word for word in ("centroid", "bisector", "mom", "som", "lom")}
_CONNECTIVES = {"AndMethod": ("and_method", _ANDS), "OrMethod": ("or_method", _ORS)}
# For each type of system, and each key of its [System]: our setting, and its words.
METHODS = {
    "sugeno": {
        **_CONNECTIVES,
        "DefuzzMethod": ("output_method", {"wtaver": "average", "wtsum": "sum"}),
    },
    "mamdani": {
        **_CONNECTIVES,
        "ImpMethod": ("implication", _ANDS),
        "AggMethod": ("aggregation", {"sum": "sum", **_ORS}),
        "DefuzzMethod": ("output_method", _DEFUZZIFIERS),
    },
}
UNTITLED = "untitled"

# Octave, and MATLAB before R2022a, have no ramps. A trapezoid that ends this far out is one.
FAR_LEFT, FAR_RIGHT = (-2e30, -1e30), (1e30, 2e30)
# Not every program takes a rule with no clause or an input with no term, so those get this term.
ANYTHING = Term("anything", "trapezoid", FAR_LEFT + FAR_RIGHT)
# Octave cuts a term's line at each space, but not at this one, which looks the same.
UNBREAKABLE_SPACE = "\u00a0"


def unique_names(names: list[str], stem: str) -> list[str]:
    """Add its position to any name that is empty or repeats.

    >>> unique_names(["low", "", "low", "low_2"], "mf")
    ['low', 'mf2', 'low_3', 'low_2']
    """
    given, unique = set(names), dict[str, None]()
    for position, name in enumerate(names, start=1):
        if not name or name in unique:
            base = f"{name}_" if name else stem
            name = f"{base}{position}"
            while name in given or name in unique:
                name += "_"
        unique[name] = None
    return list(unique)
