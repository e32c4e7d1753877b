"""The state that an estimator pickles, with its format version."""

from typing import Any

import sklearn

from skteach._persistence.sklearn_objects import upgrade_sklearn_objects

FORMAT_VERSION = 3


class PersistenceMixin:
    """Writes the format version into a pickle, and migrates older states when it is loaded."""

    def __getstate__(self) -> dict[str, Any]:
        versions = {"_format_version": FORMAT_VERSION, "_sklearn_version": sklearn.__version__}
        return vars(self) | versions

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (version := state.pop("_format_version", 2)) > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was pickled in format {version}, but this release of "
                f"skteach reads formats up to {FORMAT_VERSION}. Upgrade skteach."
            )
        if state.pop("_sklearn_version", None) != sklearn.__version__:
            upgrade_sklearn_objects(state)
        if version < 3:
            self._migrate_state(state)
        vars(self).update(state)

    @staticmethod
    def _migrate_state(state: dict[str, Any]) -> None:
        """Convert a format-2 ``__dict__`` to format 3, in place."""
