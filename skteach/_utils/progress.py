"""The output of ``verbose``: one line for each phase of a fit, with its latest values."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm.auto import tqdm

# Minimum time between two redraws by `report_step`.
REFRESH_INTERVAL_SECONDS = 0.2

# Both are set only in the thread that called ``fit``, so other threads and workers print nothing.
_is_enabled = ContextVar("is_enabled", default=False)
# The progress bar of the current phase, and the values that it displays.
_phase: ContextVar[tuple[tqdm, dict[str, Any]] | None] = ContextVar("phase", default=None)


@contextmanager
def enable_progress(verbose: int) -> Iterator[None]:
    """Display the phases inside this block if `verbose` is nonzero, and otherwise hide them."""
    with _is_enabled.set(bool(verbose)), _phase.set(None):
        yield


@contextmanager
def report_phase(name: str, **values: Any) -> Iterator[None]:
    """Start a progress line for this block, with `name`, the elapsed time and `values`."""
    if not _is_enabled.get():
        yield
        return
    layout = "{desc} [{elapsed}{postfix}]"
    with (
        tqdm(desc=name, bar_format=layout, mininterval=REFRESH_INTERVAL_SECONDS, miniters=0) as bar,
        _phase.set((bar, values)),
    ):
        try:
            report_values()
            yield
        finally:
            report_values()  # Removes the values of the last `report_step`.


def report_values(**values: Any) -> None:
    """Update values on the current progress line, and redraw it. A value of None is hidden."""
    if phase := _phase.get():
        bar, phase_values = phase
        phase_values.update(values)
        bar.set_postfix_str(_format_values(phase_values))


def report_step(refresh: bool = False, **values: Any) -> None:
    """Display `values` until the next report. Redraws are rate-limited unless `refresh` is set."""
    if phase := _phase.get():
        bar, phase_values = phase
        bar.set_postfix_str(_format_values(phase_values | values), refresh=refresh)
        bar.update(0)


def format_loss(loss: float, std: float) -> str:
    """Return a loss and its standard error as text."""
    return f"{loss:.4f}+-{std:.4f}"


def _format_values(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:.4f}" if isinstance(value, float) else f"{name}={value}"
        for name, value in values.items()
        if value is not None
    )
