"""Access to the pickles in tests/persistence, which earlier releases wrote."""

import gzip
import pickle
from pathlib import Path

DIRECTORY = Path(__file__).parents[1] / "persistence"


def load_cases(pattern):
    """Return the cases of all matching files. Each file name states the releases that wrote it."""
    paths = sorted(DIRECTORY.glob(f"{pattern}_sklearn_*.pickle.gz"))
    assert paths, f"No file in {DIRECTORY} matches {pattern!r}."
    return {
        f"{path.name.removesuffix('.pickle.gz')} {name}": case
        for path in paths
        for name, case in pickle.loads(gzip.decompress(path.read_bytes())).items()
    }
