"""Access to matplotlib, which is an optional dependency."""

from types import ModuleType
from typing import Any


def import_pyplot() -> ModuleType:
    """Return ``matplotlib.pyplot``, or raise an ImportError with the installation command."""
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("skteach's displays need matplotlib: pip install matplotlib") from error
    return plt


def get_or_create_axes(ax: Any) -> Any:
    """Return `ax`, or the axes of a new figure if it is None."""
    return import_pyplot().subplots(layout="constrained")[1] if ax is None else ax


def escape_text(text: Any) -> str:
    """Escape `text` so that matplotlib renders it verbatim, including in a later legend."""
    text = str(text)
    if import_pyplot().rcParams["text.parse_math"]:
        text = text.replace("$", r"\$")
    # A legend omits labels that start with an underscore.
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text
