"""One model from the rows of several processes: mpirun -n 2 python -m mpi4py workers.py"""

from pathlib import Path

import linclass
from mpi4py import MPI

world = MPI.COMM_WORLD
x, y = linclass.load_svmlight(Path(__file__).parent.parent / "data" / "letter-train.svm.gz")
shard = slice(world.rank, None, world.size)

with linclass.workers(world.rank, world.size, lambda sums: world.Allreduce(MPI.IN_PLACE, sums)):
    model = linclass.LogisticRegression(scale="standard", n_jobs=1).fit(x[shard], y[shard])
print(f"rank {world.rank}: objective {model.objective_:.2f}, accuracy {model.score(x, y):.4f}")
