"""Tunes an RBF SVM on two noisy moons, and draws the search and its best model in pictures.png."""

import linclass
import matplotlib.pyplot as plt
from sklearn.datasets import make_moons

x, y = make_moons(200, noise=0.25, random_state=3)
search = linclass.SearchCV(linclass.SVC()).fit(x, y)
print(f"accuracy {search.best_score_:.3f} with {search.best_params_}")

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
linclass.plot.search_surface(search, ax=left)
linclass.plot.decision_regions(search, x, y, ax=right)
figure.savefig("pictures.png")
