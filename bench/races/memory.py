"""Large fits within a small `memory_mb`. They have no peer."""

from ..data import Data, fashion
from ..native import Model
from ..race import OURS, Quality, Race, Trial, score

MEMORY_MB = 1000


def race(kind: str, rows: int, **options: float) -> Race:
    def ours(data: Data) -> Trial:
        return Trial(
            lambda: Model(kind, data.x, data.y, False, None, memory_mb=MEMORY_MB, **options),
            lambda model: Quality(score(model.predict(data.test_x), data.test_y)),
        )

    settings = ", ".join(f"{name} {value}" for name, value in options.items())
    work = f"{rows:,} x 784, 10 classes, {settings}, memory_mb {MEMORY_MB}"
    return Race(f"memory-{kind}", work, lambda _: fashion().head(rows), {OURS: ours})


RACES = [race("svm", 60_000, C=10), race("kernel-ridge", 40_000, alpha=0.1, gamma=0.0102)]
