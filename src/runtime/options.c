#include "runtime/options.h"

#define KERNELS "rbf|linear|poly|laplacian|sigmoid|precomputed|callback"

static const lc_option_t table[LC_OPTION_COUNT] = {
    [LC_OPTION_C] = {"C", LC_REAL, "1", "", "[1e-100, inf]",
                     "Weight of the loss against the penalty. Larger fits the training rows more "
                     "closely; inf drops the penalty, or for svm gives the hard margin."},
    [LC_OPTION_PENALTY] = {"penalty", LC_CHOICE, "auto", "auto|l2|l1|elasticnet|none", "",
                           "Penalty on the weights. auto is l2, or the mix that l1_ratio gives. l1 "
                           "and elasticnet make some weights exactly zero. The intercept is never "
                           "penalised."},
    [LC_OPTION_L1_RATIO] =
        {"l1_ratio", LC_REAL, "auto", "auto", "[0, 1]",
         "The share of the penalty that is L1. auto is 1 for l1, 0.5 for elasticnet, and else 0."},
    [LC_OPTION_FIT_INTERCEPT] = {"fit_intercept", LC_BOOLEAN, "true", "true|false", "",
                                 "Whether to fit an intercept."},
    [LC_OPTION_CLASS_WEIGHT] = {"class_weight", LC_TEXT, "none", "none|balanced", "",
                                "Factors on the row weights, by class. balanced gives every class "
                                "the same total; LABEL:FACTOR,LABEL:FACTOR names them, with a "
                                "backslash before any comma or backslash in a label."},
    [LC_OPTION_MULTICLASS] = {"multiclass", LC_CHOICE, "joint", "joint|ovr|ovo", "",
                              "Scheme for more than two classes: all trained together, each "
                              "against the rest, or each pair."},
    [LC_OPTION_SCALE] = {"scale", LC_CHOICE, "auto", "auto|none|standard|minmax|maxabs", "",
                         "Rescale each column to mean 0 and variance 1, to [0, 1], or into [-1, "
                         "1]. auto standardises a table's numbers, and nothing else. The model "
                         "keeps the scaling and applies it to new rows."},
    [LC_OPTION_SOLVER] = {"solver", LC_CHOICE, "auto", "auto|newton|lbfgs|gd|sgd", "",
                          "auto picks the cheaper of Newton's method and preconditioned L-BFGS. gd "
                          "and sgd are plain gradient descent, on all rows or on minibatches."},
    [LC_OPTION_TOL] = {"tol", LC_REAL, "1e-6", "", "[0, 1]",
                       "Stop when the objective is estimated to be within this fraction of its "
                       "optimum."},
    [LC_OPTION_MAX_ITER] = {"max_iter", LC_INTEGER, "auto", "auto", "[1, 1e15]",
                            "Most iterations for one class problem. auto is 10,000; for sgd it is "
                            "100 epochs, or 1 when a model is continued."},
    [LC_OPTION_LEARNING_RATE] = {"learning_rate", LC_REAL, "auto", "auto", "(0, inf)",
                                 "Step along the mean gradient, for gd and sgd. auto works out a "
                                 "safe one from the data's scale."},
    [LC_OPTION_BATCH_SIZE] = {"batch_size", LC_INTEGER, "auto", "auto", "[1, 1e6]",
                              "Rows in a minibatch of sgd. auto is 32."},
    [LC_OPTION_CLASSES] = {"classes", LC_TEXT, "auto", "auto", "",
                           "LABEL,LABEL,...: every class, for a model that will be continued and "
                           "whose first batch may lack some. auto is those in the data."},
    [LC_OPTION_AGAINST_REST] =
        {"multiclass", LC_CHOICE, "ovr", "ovr|ovo", "",
         "Scheme for more than two classes: each against the rest, or each pair."},
    [LC_OPTION_HINGE_LOSS] = {"loss", LC_CHOICE, "auto", "auto|squared_hinge|hinge", "",
                              "The loss. auto is squared_hinge, or hinge with multiclass=joint."},
    [LC_OPTION_HINGE_SCHEME] =
        {"multiclass", LC_CHOICE, "ovr", "ovr|ovo|joint", "",
         "Scheme for more than two classes: each against the rest, each pair, or all trained "
         "together, which is Crammer and Singer's SVM."},
    [LC_OPTION_HINGE_TOL] = {"tol", LC_REAL, "auto", "auto", "[0, 1]",
                             "Stop when the objective is within this fraction of its optimum. auto "
                             "is 1e-6 for squared_hinge, and a duality gap of 1e-4 for hinge."},
    [LC_OPTION_VARIANT] = {"variant", LC_CHOICE, "averaged", "averaged|plain|voted", "",
                           "What predicts: the mean of the weights over all steps, the last "
                           "weights, or a vote among them all."},
    [LC_OPTION_TAGGER_VARIANT] =
        {"variant", LC_CHOICE, "averaged", "averaged|plain", "",
         "What predicts: the mean of the weights over all steps, or the last weights."},
    [LC_OPTION_PERCEPTRON_KERNEL] = {"kernel", LC_CHOICE, "linear", KERNELS, "",
                                     "The kernel. With precomputed, the data holds its values "
                                     "against the training rows. callback is for programs."},
    [LC_OPTION_EPOCHS] = {"max_iter", LC_INTEGER, "auto", "auto", "[1, 1e7]",
                          "Most epochs. auto is enough for 100,000 steps, but from 10 to 1,000; "
                          "and 1 when a model is continued."},
    [LC_OPTION_SHUFFLE] = {"shuffle", LC_BOOLEAN, "true", "true|false", "",
                           "Whether each epoch takes the examples in a new random order."},
    [LC_OPTION_RULE] = {"rule", LC_CHOICE, "glvq", "lvq1|olvq1|lvq2|lvq3|glvq|grlvq|gmlvq|lgmlvq",
                        "",
                        "Kohonen's rules, of which lvq2 is his 2.1; or generalised LVQ, with no "
                        "metric, with relevances, with a matrix, or with local matrices."},
    [LC_OPTION_PROTOTYPES] =
        {"prototypes_per_class", LC_TEXT, "auto", "auto", "",
         "One number, a list with one for each class in order, or LABEL:NUMBER,... auto is the "
         "root of the class's rows over 2, at most 20, and fewer for sparse data. A class gets no "
         "more than it has rows."},
    [LC_OPTION_INIT] = {"init", LC_CHOICE, "kmeans", "kmeans|random", "",
                        "Where prototypes start, unless they are given: at each class's k-means "
                        "centres, or at random rows."},
    [LC_OPTION_DISTANCE] = {"distance", LC_CHOICE, "euclidean", "euclidean|cosine", "",
                            "cosine makes rows and prototypes unit vectors first, as suits text."},
    [LC_OPTION_LVQ_EPOCHS] = {"max_iter", LC_INTEGER, "auto", "auto", "[1, 1e7]",
                              "Epochs. auto is 10 for Kohonen's rules, or 1 when a model is "
                              "continued; and at most 1,000 for the others."},
    [LC_OPTION_LVQ_RATE] =
        {"learning_rate", LC_REAL, "auto", "auto", "(0, 1)",
         "The first rate of Kohonen's rules. auto is 0.03, or 0.3 for olvq1; lvq2 and lvq3 take "
         "less if max_iter is auto too and there are few prototypes."},
    [LC_OPTION_SCHEDULE] = {"schedule", LC_CHOICE, "linear", "linear|exponential|inverse|constant",
                            "",
                            "How the rate of lvq1, lvq2 and lvq3 falls: in a line to zero, by a "
                            "factor or as 1 / steps to a hundredth, or not at all."},
    [LC_OPTION_WINDOW] = {"window", LC_REAL, "0.3", "", "(0, 1)",
                          "lvq2 and lvq3 act on a row if the ratio of its two nearest distances is "
                          "above (1 - window) / (1 + window)."},
    [LC_OPTION_LVQ_EPSILON] =
        {"epsilon", LC_REAL, "0.1", "", "[0, 1]",
         "The share of the rate at which lvq3 attracts two right prototypes."},
    [LC_OPTION_STEEPNESS] =
        {"steepness", LC_REAL, "25", "", "[0, 1000]",
         "Of the sigmoid in the cost of the glvq family. 0 gives the identity instead."},
    [LC_OPTION_RANK] = {"rank", LC_INTEGER, "auto", "auto", "[1, 1e4]",
                        "Rows of a learned matrix. auto is the number of columns, but at most 64."},
    [LC_OPTION_LOCALITY] = {"locality", LC_CHOICE, "class", "class|prototype", "",
                            "Whether lgmlvq learns a matrix for each class or for each prototype."},
    [LC_OPTION_LVQ_TOL] = {"tol", LC_REAL, "5e-4", "", "[0, 1]",
                           "The glvq family stops when its mean cost, which is from 0 to 1, is "
                           "estimated to be this near a local minimum."},
    [LC_OPTION_KERNEL] = {"kernel", LC_CHOICE, "rbf", KERNELS, "",
                          "The kernel. With precomputed, the data holds its values against the "
                          "training rows. callback is for programs."},
    [LC_OPTION_GAMMA] = {"gamma", LC_REAL, "scale", "scale|auto", "(0, inf)",
                         "The kernel's scale. scale is 1 / (columns x the variance of all values), "
                         "and auto is 1 / columns."},
    [LC_OPTION_DEGREE] = {"degree", LC_INTEGER, "3", "", "[0, 100]",
                          "Degree of the polynomial kernel."},
    [LC_OPTION_COEF0] = {"coef0", LC_REAL, "0", "", "(-inf, inf)",
                         "Constant in the polynomial and sigmoid kernels."},
    [LC_OPTION_LANDMARKS] = {"landmarks", LC_INTEGER, "none", "none", "[1, 1e9]",
                             "Approximates the model over this many random rows, in time linear in "
                             "the data. svm and svr then square their loss, and stop when the "
                             "objective is within the fraction tol x tol of its optimum."},
    [LC_OPTION_NU] = {"nu", LC_REAL, "none", "none", "(0, 1]",
                      "Selects the nu form: at most this share of the rows err, and at least this "
                      "share are support vectors. It replaces C for svm and epsilon for svr."},
    [LC_OPTION_OUTLIER_NU] = {"nu", LC_REAL, "0.5", "", "(0, 1]",
                              "At most this share of the rows are outliers, and at least this "
                              "share are support vectors."},
    [LC_OPTION_SVR_C] =
        {"C", LC_REAL, "auto", "auto", "[1e-100, inf]",
         "Weight of the loss against the penalty; must be finite. auto is the target's scale, "
         "which is about its standard deviation, or 1 with landmarks or a squared loss."},
    [LC_OPTION_EPSILON] =
        {"epsilon", LC_REAL, "auto", "auto", "[0, inf)",
         "An error up to this size has no loss. auto is an eighth of the target's scale."},
    [LC_OPTION_SVR_TOL] =
        {"tol", LC_REAL, "auto", "auto", "[0, inf)",
         "Stop when no pair of rows violates the optimality conditions by this much, in the "
         "target's units. auto is 1e-3 times the target's scale; if C is given, it is 1e-3 limited "
         "to between 1e-6 and 4e-3 times that scale. With landmarks, auto is 1e-3."},
    [LC_OPTION_PAIRWISE] =
        {"multiclass", LC_CHOICE, "ovo", "ovo|ovr", "",
         "Scheme for more than two classes: each pair, or each against the rest."},
    [LC_OPTION_DUAL_TOL] = {"tol", LC_REAL, "1e-3", "", "[0, 1]",
                            "Stop when no pair of rows violates the optimality conditions by this "
                            "much, as in LIBSVM."},
    [LC_OPTION_MAX_PAIRS] =
        {"max_iter", LC_INTEGER, "auto", "auto", "[1, 1e15]",
         "Most SMO steps for one class problem. auto is 20 million, or 1,000 "
         "per row if that is more. With landmarks it counts iterations, and auto is 10,000."},
    [LC_OPTION_SVR_LOSS] = {"loss", LC_CHOICE, "epsilon_insensitive",
                            "epsilon_insensitive|squared_epsilon_insensitive", "",
                            "The loss: the absolute error beyond epsilon, or its square."},
    [LC_OPTION_LINEAR_SVR_TOL] = {"tol", LC_REAL, "auto", "auto", "[0, 1]",
                                  "Stop when the objective is within this fraction of its optimum. "
                                  "auto is a duality gap of 1e-4, or 1e-6 for the squared loss."},
    [LC_OPTION_LINEAR_ITERATIONS] = {"max_iter", LC_INTEGER, "auto", "auto", "[1, 1e15]",
                                     "Maximum iterations for one target. auto is 10,000."},
    [LC_OPTION_ELASTIC_NET_ALPHA] =
        {"alpha", LC_REAL, "auto", "auto", "[0, 1e100]",
         "Weight of the penalty against half the mean squared error. auto is a hundredth of the "
         "smallest alpha at which every weight is zero, or less if the L2 term would dominate."},
    [LC_OPTION_ELASTIC_NET_L1_RATIO] = {"l1_ratio", LC_REAL, "0.5", "", "[0, 1]",
                                        "The fraction of the penalty that is L1. 1 is the lasso."},
    [LC_OPTION_POSITIVE] = {"positive", LC_BOOLEAN, "false", "true|false", "",
                            "Whether to constrain every weight to be at least 0."},
    [LC_OPTION_ALPHA] =
        {"alpha", LC_REAL_LIST, "1", "auto", "[0, 1e100]",
         "Weight of the penalty: one number, or one for each target, joined by commas. 0 gives the "
         "solution of least norm, and auto picks the value with the least leave-one-out error."},
    [LC_OPTION_TASK] = {"task", LC_CHOICE, "auto", "auto|classify|regress", "",
                        "auto classifies labels and regresses on targets. A file's numbers are "
                        "targets, unless they are integers with exactly two distinct values."},
    [LC_OPTION_RIDGE_SOLVER] =
        {"solver", LC_CHOICE, "auto", "auto|cholesky|cg", "",
         "auto picks the cheaper of a Cholesky factorisation and conjugate gradients."},
    [LC_OPTION_RIDGE_TOL] = {"tol", LC_REAL, "1e-6", "", "[0, 1]",
                             "Conjugate gradients stop when each target's objective is within this "
                             "fraction of its optimum."},
    [LC_OPTION_RIDGE_ITERATIONS] = {"max_iter", LC_INTEGER, "auto", "auto", "[1, 1e15]",
                                    "Most iterations of conjugate gradients. auto is 10,000."},
    [LC_OPTION_PROBABILITY] =
        {"probability", LC_BOOLEAN, "false", "true|false", "",
         "Whether a classifier that has no probabilities of its own learns them, from five more "
         "fits on folds. Its label is then the likeliest class."},
    [LC_OPTION_SEED] = {"seed", LC_INTEGER, "0", "", "[0, 9e15]",
                        "Seed for everything that is sampled or shuffled."},
    [LC_OPTION_THREADS] = {"threads", LC_INTEGER, "auto", "auto", "[1, 1e6]",
                           "Most threads to use. auto is the CPUs that the process may use. No "
                           "more than 64 are started."},
    [LC_OPTION_TIME_LIMIT] = {"time_limit", LC_REAL, "inf", "", "(0, inf]",
                              "Seconds after which the fit ends with the model that it has."},
    [LC_OPTION_MEMORY_MB] = {"memory_mb", LC_INTEGER, "auto", "auto", "[1, 1e9]",
                             "Maximum working memory, in MiB, beyond the data and the model. auto "
                             "is a third of the memory times the fit's fraction of the CPUs, and "
                             "at least 2,000 or a quarter of the memory, whichever is less."},
    [LC_OPTION_PRECISION] = {"precision", LC_CHOICE, "auto", "auto|f32|f64", "",
                             "Precision of dense matrix products. auto takes f32 only where that "
                             "is faster and its error is well within tol."},
    [LC_OPTION_FOLDS] = {"folds", LC_INTEGER, "5", "", "[2, 1000]",
                         "Folds of the cross-validation. Classes are shared out evenly, and a "
                         "group or a sequence stays in one fold."},
    [LC_OPTION_METRIC] =
        {"metric", LC_CHOICE, "auto",
         "auto|accuracy|balanced_accuracy|f1|mcc|auc|log_loss|rmse|mae|r2|sequence_accuracy|"
         "chunk_f1",
         "", "What the best cell is chosen by. auto is accuracy, or rmse for regression."},
    [LC_OPTION_CELL_TIME_LIMIT] =
        {"cell_time_limit", LC_REAL, "auto", "auto", "(0, inf]",
         "Seconds for the fits of one cell, shared among its folds. A cell that runs out is "
         "marked, and wins only if all do. auto is 30, and more for larger data."},
    [LC_OPTION_LABELS] = {"labels", LC_TEXT, "", "", "",
                          "File with one label per row, as a NumPy array or as lines of text. It "
                          "replaces any labels in the data."},
    [LC_OPTION_INDEX_BASE] = {"index_base", LC_INTEGER, "auto", "auto", "[0, 1]",
                              "Index of the first column in svmlight text. auto is that of the "
                              "model's training file, or else 0 if the file uses it and 1 if not."},
    [LC_OPTION_FORMAT] = {"format", LC_CHOICE, "auto",
                          "auto|table|svmlight|sequences|conll|crfsuite", "",
                          "auto tells a table, svmlight text, CoNLL-U and a NumPy array apart. "
                          "sequences tells CoNLL columns, CoNLL-U, CRFsuite attributes and "
                          "svmlight text with qid apart; the command uses it for a tagger."},
    [LC_OPTION_FIELDS] = {"fields", LC_INTEGER, "auto", "auto", "[1, 64]",
                          "CoNLL columns that come before the label, which may then be absent. "
                          "auto is all but the last, or as many as the model's training file had."},
    [LC_OPTION_ENCODING] = {"encoding", LC_TEXT, "utf-8", "", "",
                            "Character encoding of the data, by a name that iconv knows, such as "
                            "windows-1252 or utf-16."},
    [LC_OPTION_LABEL] = {"label", LC_TEXT, "", "", "",
                         "A table's column of labels, by its name or its number from 1; or none. "
                         "The default is the last column, or the model's. For CoNLL-U, a field "
                         "such as xpos; the default is upos."},
    [LC_OPTION_IGNORE] = {"ignore", LC_TEXT, "", "", "",
                          "A table's columns to leave out: names or numbers, joined by commas."},
    [LC_OPTION_NUMBERS] = {"numbers", LC_TEXT, "", "", "",
                           "A table's columns that hold amounts, even if they look like row "
                           "numbers or identifiers: names or numbers, joined by commas."},
    [LC_OPTION_CATEGORIES] = {"categories", LC_TEXT, "", "", "",
                              "A table's columns that hold categories, even if they look like "
                              "numbers or identifiers: names or numbers, joined by commas."},
    [LC_OPTION_WEIGHTS] = {"weights", LC_TEXT, "", "", "",
                           "A table's column of row weights; or none. The default is the model's, "
                           "if the table has it."},
    [LC_OPTION_GROUPS] = {"groups", LC_TEXT, "", "", "",
                          "A table's column whose equal values cross-validation keeps in one fold. "
                          "It is not a feature."},
    [LC_OPTION_MISSING] =
        {"missing", LC_TEXT, "", "", "",
         "Cells that mean a missing value, joined by commas, beside an empty one, ?, NA, N/A, "
         "#N/A, NaN and NULL. The default is the model's. In a column listed in categories, only "
         "an empty cell and #N/A are missing by default."},
    [LC_OPTION_HEADER] = {"header", LC_CHOICE, "auto", "auto|true|false", "",
                          "Whether a table's first row, below any title, names its columns."},
    [LC_OPTION_SEPARATOR] =
        {"separator", LC_CHOICE, "auto", "auto|tab|semicolon|bar|comma", "",
         "What parts a table's cells. auto is the one that most lines agree on."},
    [LC_OPTION_DECIMAL] =
        {"decimal", LC_CHOICE, "auto", "auto|point|comma", "",
         "A table's decimal mark. auto takes either, and refuses one that might part thousands."},
    [LC_OPTION_MMAP] = {"mmap", LC_CHOICE, "auto", "auto|true|false", "",
                        "Whether a NumPy array is mapped instead of copied. Its file must then "
                        "stay unchanged. auto maps it in the command, and elsewhere only if it is "
                        "larger than 2,000 MiB or a quarter of the memory."},
};

const lc_option_t *lc_option(lc_option_id_t id)
{
    return &table[id];
}

const char *lc_option_type_name(lc_option_type_t type)
{
    static const char *const names[] = {"boolean", "integer", "real", "real", "choice", "text"};
    return names[type];
}
