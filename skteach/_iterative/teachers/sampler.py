"""The ``n_candidates`` parameter: which samples are scored at each step."""

import numpy as np

from skteach._iterative.linear.arrays import ALL_SAMPLES, Indexer
from skteach._iterative.linear.problem import Problem

# n_candidates="auto" scores the whole pool if it has at most these numbers of outputs and of
# entries in X. The second limit applies because each miss in the Gram cache costs a pass over X.
MAX_FULL_SCAN_OUTPUTS = 20_000
MAX_FULL_SCAN_ENTRIES = 500_000
# From a larger pool it draws N_DRAWN samples, shortlists SHORTLIST_SIZE of them, and selects
# EXAMPLES_PER_SHORTLIST examples from the shortlist before it draws again.
N_DRAWN = 500
SHORTLIST_SIZE = 128
EXAMPLES_PER_SHORTLIST = 32


class CandidateSampler:
    """Draws ``n_drawn`` samples, of which ``n_kept`` are the candidates for ``n_steps`` steps."""

    def __init__(
        self,
        problem: Problem,
        n_candidates: int | str | None,
        teaching: str,
        batch_size: int,
        max_iter: int,
        rng: np.random.Generator,
    ) -> None:
        self.rng = rng
        self._n_samples = n_samples = problem.n_samples
        if isinstance(n_candidates, str):
            n_kept = max(SHORTLIST_SIZE, 4 * batch_size)
            n_drawn = max(N_DRAWN, n_kept)
            if teaching == "pool" and n_kept < n_samples and not _is_full_scan_cheap(problem):
                self.n_drawn, self.n_kept = min(n_samples, n_drawn), n_kept
                self.n_steps = max(1, EXAMPLES_PER_SHORTLIST // batch_size)
                return
            # teaching="rescaled" tries many norms for each sample and has no cache, so it samples.
            n_candidates = None if teaching == "pool" else n_drawn
        if n_candidates is None or n_candidates >= n_samples:
            self.n_drawn, self.n_kept, self.n_steps = n_samples, n_samples, max_iter
        else:
            self.n_drawn, self.n_kept, self.n_steps = n_candidates, n_candidates, 1

    def draw_indices(self) -> Indexer:
        if self.n_drawn == self._n_samples:
            return ALL_SAMPLES
        return self.rng.choice(self._n_samples, self.n_drawn, replace=False, shuffle=False)


def _is_full_scan_cheap(problem: Problem) -> bool:
    n_entries = problem.n_samples * problem.features.X.shape[1]
    return problem.labels.size <= MAX_FULL_SCAN_OUTPUTS and n_entries <= MAX_FULL_SCAN_ENTRIES
