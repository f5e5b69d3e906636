"""Writes the files that the fuzzers start from: seed.py LINCLASS CORPUS."""

import gzip
import struct
import subprocess
import sys
from pathlib import Path

ROWS = "1 1:1 2:0.5\n2 1:-1 2:1\n3 1:0.5 2:-2\n1 1:2 2:1\n2 1:-2 2:2\n3 1:1 2:-1\n"
DATA = {
    "svmlight/dense": ROWS,
    "svmlight/two": ROWS.replace("3 1", "1 1"),
    "svmlight/sparse": "1 1:1\n2 40:1\n3 90:2 7:1\n1 2:1\n",
    "svmlight/gram": "1 1:2 2:1\n2 1:1 2:2\n",
    "svmlight/loose": "\ufeff# note\r\n+1 qid:7 3:.5 0:2e-1 # note\r\n\r\n-1.0 qid:8\r\n",
    "svmlight/words": "cat\t1:1e300\ndog 2:-0.12345678901234567890\n",
    "table/plain": "size,kind,y\n1,a,u\n2,b,v\n,a,u\n4,b,v\n",
    "table/quoted": 'Title\n\ny,w,g,x\n"a ""b""",1,1,"c\nd"\nb,2,2,NA\nb,0,1,-\n',
    "table/european": "sep=;\nk;x;y\n1;1,5;u\n2;1.000,5;v\n1;?;\n",
    "table/tabs": "1\t2e3\t0.5\r\n2\t-1\t1.5\r\n3\t7\t2\r\n",
    "sequences/conll": "-DOCSTART- x O\n\n# note\nThe x B\ncaf\xe9-9 y I\n\nb y B\n",
    "sequences/crfsuite": "B\tw=a\tp\\:q:0.5\nI\tw=b:2\tw=b\n\nB\tw=\\\\\n",
    "sequences/qid": "1 qid:1 1:1\n2 qid:1 2:1\n1 qid:2 1:1\n",
}

# Each section and predictor of the model file, by the data that it is trained on.
RECIPES = {
    "svmlight/dense": [
        "logistic --scale standard",
        "logistic --solver sgd",
        "ridge --task regress --alpha auto",
        "svm --probability true",
        "svm --kernel linear --multiclass ovr",
        "svm --landmarks 3",
        "svr --kernel poly",
        "linear-svr",
        "linear-svr --loss squared_epsilon_insensitive",
        "elastic-net --alpha 0.1 --positive true",
        "one-class --kernel sigmoid",
        "kernel-ridge --task classify --kernel laplacian --scale minmax",
        "perceptron --max-iter 2",
        "perceptron --max-iter 2 --variant voted",
        "perceptron --max-iter 2 --kernel rbf --multiclass ovo",
        "lvq --rule olvq1",
        "lvq --rule grlvq --distance cosine",
        "lvq --rule gmlvq --rank 1",
        "lvq --rule lgmlvq --probability true",
    ],
    "svmlight/two": ["probit", "linear-svm", "svm --nu 0.3 --probability true"],
    "svmlight/sparse": ["svm", "lvq"],
    "svmlight/gram": ["svm --kernel precomputed"],
    "table/plain": ["perceptron"],
    "sequences/crfsuite": ["tagger"],
    "sequences/qid": ["tagger"],
}

# What only LIBSVM and LIBLINEAR write.
FOREIGN = {
    "import/marks": "svm_type one_class\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 1\n"
    "rho 0.5\nprob_density_marks -4 -3 -2 -1 -0.5 0.5 1 2 3 4\nSV\n1 1:1\n",
    "import/scale": "svm_type nu_svr\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\n"
    "rho 0.5\nprobA 2\nSV\n1 0:2\n-1 0:1\n",
    "import/order": "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 0 1 2\n"
    "label 3 1 2\nprobA -1 -2 -3\nprobB 0 1 2\nnr_sv 1 1 1\nSV\n1 1 1:1\n-1 1 2:1\n-1 -1 1:2\n",
    "import/joint": "solver_type MCSVM_CS\nnr_class 2\nlabel 2 1\nnr_feature 1\nbias 2\nw\n"
    "1 -1\n0.5 2\n",
}


def array(descr, shape, contents, fortran=False, version=1):
    header = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + contents


ARRAYS = {
    "npy/reals": array("<f8", (3, 2), struct.pack("<6d", *range(6))),
    "npy/images": array(">f4", (3, 1, 2), struct.pack(">6f", *range(6)), fortran=True, version=2),
    "npy/integers": array("<i2", (3,), struct.pack("<3h", 1, -1, 1)),
    "npy/booleans": array("|b1", (3,), b"\1\0\1", version=3),
    "npy/bytes": array("|S2", (3,), b"a\0bba\0"),
    "npy/words": array("<U1", (3,), "a\u20aca".encode("utf-32-le")),
}


def main(command, corpus):
    def run(*arguments, check=True):
        subprocess.run([command, *arguments], check=check, capture_output=True)

    files = {name: text.encode() for name, text in (DATA | FOREIGN).items()} | ARRAYS
    files["svmlight/gzip"] = gzip.compress(ROWS.encode(), mtime=0)
    (corpus / "model").mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        (corpus / name).parent.mkdir(exist_ok=True)
        (corpus / name).write_bytes(contents)
    for name in FOREIGN:
        run("import", corpus / name, "-o", corpus / "model" / Path(name).name)
    for data, recipes in RECIPES.items():
        for number, recipe in enumerate(recipes):
            name = f"{Path(data).name}-{number}"
            model = corpus / "model" / name
            run("train", corpus / data, "-o", model, "-m", *recipe.split())
            for form in ("libsvm", "liblinear"):  # each holds only some of the models
                exported = corpus / "import" / f"{name}.{form}"
                run("export", model, "--format", form, "-o", exported, check=False)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
