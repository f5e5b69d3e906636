"""Reference objectives, optionally stored in a JSON file."""

import hashlib
import json

from .reference import compute_optimum


class ReferenceCache:
    """Keyed by a digest of the problem, so a changed generator never finds a stale entry."""

    def __init__(self, path=None):
        self._path = path
        self._optima = json.loads(path.read_text()) if path and path.exists() else {}

    def get_optimum(self, problem):
        key = _compute_digest(problem)
        if key not in self._optima:
            self._optima[key] = compute_optimum(problem)
            if self._path:
                self._path.write_text(json.dumps(self._optima, indent=0))
        return self._optima[key]


def _compute_digest(problem):
    digest = hashlib.blake2b(problem.describe().encode(), digest_size=8)
    for array in (problem.densify_features(), problem.targets, problem.row_weights):
        if array is not None:
            digest.update(array.tobytes())
    return digest.hexdigest()
