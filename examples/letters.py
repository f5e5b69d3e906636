"""Trains an RBF SVM on the Letter Recognition data. Run it from the root of the checkout."""

import linclass

x, y = linclass.load_svmlight("data/letter-train.svm.gz")
test_x, test_y = linclass.load_svmlight("data/letter-test.svm.gz", n_features=x.shape[1])

model = linclass.SVC(C=10, scale="standard").fit(x, y)
print(f"accuracy {model.score(test_x, test_y):.3f}, {len(model.support_)} support vectors")
