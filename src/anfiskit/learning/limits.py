"""The sizes past which a fit is refused before anything is allocated."""

from anfiskit.errors import InputError
from anfiskit.notices import Option

MAX_LEARNED_RULES = 20_000
# Equations in one least-squares solve. Its matrices then take about 2 GB in all.
MAX_EQUATIONS = 8_000


def require_room(
    what: str | Option, n_rules: int, n_columns: int, n_rows: int, way_out: str
) -> None:
    """Refuse a rule base that is too large. There is an equation per coefficient or per row."""
    n_coefficients = n_rules * n_columns
    if n_rules > MAX_LEARNED_RULES:
        count = f"{n_rules:,}" if n_rules < 10**15 else f"about 10^{len(str(n_rules)) - 1}"
        need = f"{count} rules, and at most {MAX_LEARNED_RULES:,} can be learned"
    elif min(n_coefficients, n_rows) > MAX_EQUATIONS:
        need = (
            f"{n_rules:,} rules with {n_coefficients:,} coefficients, and at most "
            f"{MAX_EQUATIONS:,} can be solved for here"
        )
    else:
        return
    raise InputError(
        "{what} needs {need}. {way_out}", kind="too_large", what=what, need=need, way_out=way_out
    )
