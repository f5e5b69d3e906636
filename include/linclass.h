/* linclass: linear classifiers and kernel machines.
 * SPDX-License-Identifier: BSD-3-Clause
 *
 * A program wraps its rows in a dataset, names a model kind and its options, calls lc_fit, and
 * predicts from the model or saves it. These rules hold for every call:
 *
 * Errors     A call that can fail returns a status and takes a last `lc_error_t **`, which may be
 *            NULL. On failure it stores an error there for the caller to free, sets any handle
 *            that it would have returned to NULL, and leaves its other arguments as they were.
 *            On success it does not touch the error.
 * Ownership  Each handle is released by its own `_free`, which accepts NULL. A returned string
 *            belongs to the handle that it came from. Arguments are copied unless the call has
 *            `borrow` in its name.
 * Threads    Any number of threads may pass one handle as `const` at once. A call that takes a
 *            handle without `const` needs it to itself, except for lc_cancel_request and
 *            lc_cancel_bind.
 * Process    The library never prints, exits or aborts, leaves signals and the locale alone, and
 *            keeps no thread between calls. While it computes, OpenBLAS is set to one thread.
 *            Threads beyond those that OpenBLAS has buffers for wait for their turn in it.
 * Counting   Rows, columns and classes count from 0; lines of a file count from 1.
 */
#ifndef LINCLASS_H
#define LINCLASS_H

#include <stdint.h>

#if defined(__GNUC__)
#define LC_API __attribute__((visibility("default")))
#else
#define LC_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lc_error lc_error_t;
typedef struct lc_params lc_params_t;
typedef struct lc_cancel lc_cancel_t;
typedef struct lc_dataset lc_dataset_t;
typedef struct lc_reader lc_reader_t;
typedef struct lc_model lc_model_t;
typedef struct lc_metrics lc_metrics_t;
typedef struct lc_search lc_search_t;
typedef struct lc_features lc_features_t;

/* ---- Library -------------------------------------------------------------------------------- */

/* The release, as "major.minor.patch". */
LC_API const char *lc_version(void);

/* The vector loops in use: "baseline", "avx2" or "avx512". The environment variable LINCLASS_ISA
 * picks another of these if the CPU has it. */
LC_API const char *lc_instruction_set(void);

/* The CPU that OpenBLAS chose its code for. "Prescott" on a recent CPU means a slow fallback. */
LC_API const char *lc_blas_core(void);

/* ---- Errors --------------------------------------------------------------------------------- */

typedef int32_t lc_status_t;
enum {
    LC_OK = 0,
    LC_ERROR_ARGUMENT = 1,  /* a NULL pointer, a wrong size, a request that the model cannot meet */
    LC_ERROR_OPTION = 2,    /* an unknown kind or option, or a value that it does not take */
    LC_ERROR_DATA = 3,      /* data that cannot be used: NaN, one class, no rows */
    LC_ERROR_RANGE = 4,     /* a result that floating point cannot hold */
    LC_ERROR_IO = 5,        /* a file that cannot be opened, read or written */
    LC_ERROR_FORMAT = 6,    /* a malformed data file or a damaged model */
    LC_ERROR_MEMORY = 7,    /* an allocation failed, or the job needs more than `memory_mb` */
    LC_ERROR_CANCELLED = 8, /* stopped by the progress callback or the cancel flag */
    LC_ERROR_CALLBACK = 9   /* another callback returned non-zero */
};

LC_API lc_status_t lc_error_status(const lc_error_t *error);

/* What went wrong and where. It may quote the caller's data, control characters included. */
LC_API const char *lc_error_message(const lc_error_t *error);

LC_API void lc_error_free(lc_error_t *error);

/* ---- Kinds and options ---------------------------------------------------------------------- */

/* The model kinds and a line on each. An index past the last gives NULL. */
LC_API const char *lc_kind_name(int32_t index);
LC_API const char *lc_kind_help(int32_t index);

/* The options of a model kind, or those of lc_dataset_read, all at their defaults. */
LC_API lc_status_t lc_params_new(const char *kind, lc_params_t **params, lc_error_t **error);
LC_API lc_status_t lc_params_new_reader(lc_params_t **params, lc_error_t **error);

/* The options that read a file in the way that a model's training file was read. With them, a table
 * gets the model's columns, categories and fills. They may outlive the model. */
LC_API lc_status_t lc_params_new_reader_for(const lc_model_t *model, lc_params_t **params,
                                            lc_error_t **error);

/* A copy of any options, such as a model's, without the callbacks and what they borrow. */
LC_API lc_status_t lc_params_new_copy(const lc_params_t *original, lc_params_t **params,
                                      lc_error_t **error);

LC_API void lc_params_free(lc_params_t *params);

/* Sets an option from text ("0.5", "true", "newton") or from a number. */
LC_API lc_status_t lc_params_set(lc_params_t *params, const char *name, const char *value,
                                 lc_error_t **error);
LC_API lc_status_t lc_params_set_number(lc_params_t *params, const char *name, double value,
                                        lc_error_t **error);

/* The name of the index-th option, or NULL past the last. */
LC_API const char *lc_params_name(const lc_params_t *params, int32_t index);

typedef int32_t lc_field_t;
enum {
    LC_FIELD_VALUE = 0,   /* the present value, in a form that lc_params_set takes */
    LC_FIELD_DEFAULT = 1, /* the default, in the same form */
    LC_FIELD_TYPE = 2,    /* "boolean", "integer", "real", "choice" or "text" */
    LC_FIELD_WORDS = 3,   /* the words that it takes, joined by '|'; may be empty */
    LC_FIELD_RANGE = 4,   /* the numbers that it takes, such as "(0, inf]"; may be empty */
    LC_FIELD_HELP = 5
};

/* One fact about an option, or NULL if there is no such option or field. A value lasts until the
 * option is set again. */
LC_API const char *lc_params_describe(const lc_params_t *params, const char *name,
                                      lc_field_t field);

/* Called on the thread that called lc_fit, after each iteration and about ten times a second in
 * between. `fraction` is an estimate from 0 to 1 that never falls. The others describe the class
 * problem at hand; `objective` and `gap` are NaN until known. Return non-zero to cancel. */
typedef int32_t (*lc_progress_fn)(void *user, double fraction, int64_t iteration, double objective,
                                  double gap);
LC_API void lc_params_set_progress(lc_params_t *params, lc_progress_fn progress, void *user);

/* For a callback that is dear to call, as into an interpreter. If `seconds` is positive, it is
 * called once in each such interval instead, and so never in a fit that ends sooner. */
LC_API void lc_params_set_progress_interval(lc_params_t *params, double seconds);

/* The kernel for `kernel=callback`. It writes k(a_i, b_j) to out[i * b_rows + j], for dense
 * row-major rows that have the model's scaling, and returns 0 or else fails the call. It must be
 * symmetric. Several threads call it at once, unless `threads` is 1. A fitted model keeps the
 * function and `user`; a saved one does not, and needs lc_model_set_kernel after loading. */
typedef int32_t (*lc_kernel_fn)(void *user, const double *a, int64_t a_rows, const double *b,
                                int64_t b_rows, int64_t columns, double *out);
LC_API void lc_params_set_kernel(lc_params_t *params, lc_kernel_fn kernel, void *user);

/* A flag that cancels every fit which watches it, and stays set. lc_cancel_request is safe from
 * any thread and from a signal handler. */
LC_API lc_status_t lc_cancel_new(lc_cancel_t **cancel, lc_error_t **error);
LC_API void lc_cancel_request(lc_cancel_t *cancel);
LC_API void lc_cancel_free(lc_cancel_t *cancel);

/* Binds a flag to the calling thread, or none for NULL, and returns the one that was bound before,
 * for the caller to restore. Once the flag is set, this thread's predictions, taggings and
 * evaluations return LC_ERROR_CANCELLED within about a second; that of a single row still succeeds.
 * Several threads may bind one flag, which must outlive its bindings. Fits are not affected: see
 * lc_params_borrow_cancel. Since 1.1. */
LC_API lc_cancel_t *lc_cancel_bind(lc_cancel_t *cancel);

/* For a host that must run code to detect an interrupt, as an interpreter does. While a thread is
 * in a call that its bound flag can cancel, it calls `poll` five to ten times a second, starting
 * 0.1 seconds after the binding. A non-zero result sets the flag. NULL removes `poll`. Since 1.1.
 */
typedef int32_t (*lc_poll_fn)(void *user);
LC_API void lc_cancel_set_poll(lc_cancel_t *cancel, lc_poll_fn poll, void *user);

/* These three must outlive the fits that use `params`; NULL removes them. The prototypes, from
 * which LVQ starts, are labelled rows. A warm start is a model with the same kind, classes,
 * multiclass scheme and columns. It shortens the way to the optimum and does not move it. */
LC_API void lc_params_borrow_cancel(lc_params_t *params, const lc_cancel_t *cancel);
LC_API void lc_params_borrow_prototypes(lc_params_t *params, const lc_dataset_t *prototypes);
LC_API void lc_params_borrow_warm_start(lc_params_t *params, const lc_model_t *model);

/* Makes a fit save its state at `path` now and then, and start from that file if it is there. It
 * loads as a model, and is the caller's to remove. Saves come sooner at first, and then every
 * `seconds` (0 for a minute) or every tenth of the time so far. The fit fails if `path` holds an
 * ordinary model, or the checkpoint of an unfinished fit with other data or options. `path` must
 * outlive the fits; NULL removes it. */
LC_API void lc_params_borrow_checkpoint(lc_params_t *params, const char *path, double seconds);

/* Makes lc_fit number `rank` of `size` calls, each in its own process or thread and with its own
 * rows, that fit one model to them all. A worker may have no rows. Each gets the model, or else the
 * same error: see docs/distributed.md for the kinds and options that can be shared. A worker that
 * fails beforehand calls lc_workers_abort instead of lc_fit.
 *
 * `sum` runs on the calling thread, and all workers call it alike. It replaces `count` values, at
 * most 2^24, by their sums over the workers, with the same bits for each; and returns 0, or else
 * fails the fit. MPI_Allreduce does that. NULL makes the fit a lone one again. */
typedef int32_t (*lc_sum_fn)(void *user, double *values, int64_t count);
LC_API lc_status_t lc_params_set_workers(lc_params_t *params, int32_t rank, int32_t size,
                                         lc_sum_fn sum, void *user, lc_error_t **error);

/* Replaces the lc_fit of a worker that failed before it, as on an invalid option or unreadable
 * data. The other workers' fits fail with `status`, which must not be LC_OK, and with `message`
 * after "worker RANK: ". It blocks until they have started, and returns the error that they return:
 * if several fail, that of the lowest rank. Since 1.1. */
LC_API lc_status_t lc_workers_abort(int32_t rank, int32_t size, lc_sum_fn sum, void *user,
                                    lc_status_t status, const char *message, lc_error_t **error);

/* ---- Datasets ------------------------------------------------------------------------------- */

typedef int32_t lc_type_t;
enum { LC_F32 = 1, LC_F64 = 2, LC_I32 = 3, LC_I64 = 4 };

typedef int32_t lc_order_t;
enum { LC_ROW_MAJOR = 1, LC_COLUMN_MAJOR = 2 };

/* Dense rows of LC_F32 or LC_F64. `stride` is the leading dimension: the number of elements from
 * one row to the next, or in column-major order from one column to the next; 0 means no padding.
 * Borrowed memory must stay alive and unchanged until the dataset is freed. */
LC_API lc_status_t lc_dataset_borrow_dense(const void *values, lc_type_t type, lc_order_t order,
                                           int64_t rows, int64_t columns, int64_t stride,
                                           lc_dataset_t **dataset, lc_error_t **error);
LC_API lc_status_t lc_dataset_copy_dense(const void *values, lc_type_t type, lc_order_t order,
                                         int64_t rows, int64_t columns, int64_t stride,
                                         lc_dataset_t **dataset, lc_error_t **error);

/* Compressed sparse rows: row i has the entries from starts[i] up to starts[i + 1]. `indices` and
 * `starts` are both LC_I32 or both LC_I64. A row's indices may come in any order, but only once.
 * The starts are checked first, so no entry from starts[rows] on is ever read. */
LC_API lc_status_t lc_dataset_borrow_csr(const void *values, lc_type_t type, const void *indices,
                                         const void *starts, lc_type_t index_type, int64_t rows,
                                         int64_t columns, lc_dataset_t **dataset,
                                         lc_error_t **error);
LC_API lc_status_t lc_dataset_copy_csr(const void *values, lc_type_t type, const void *indices,
                                       const void *starts, lc_type_t index_type, int64_t rows,
                                       int64_t columns, lc_dataset_t **dataset, lc_error_t **error);

/* Reads a table (CSV or TSV), svmlight text or a NumPy array; or, by the option `format`, CoNLL
 * columns or CRFsuite attributes. Any may be gzipped, and the path "-" is standard input. `params`
 * comes from lc_params_new_reader or lc_params_new_reader_for, or is NULL for the defaults.
 *
 * An array that is too large to copy is mapped: see the option `mmap`. Its file is then like
 * borrowed memory. A change to it fails later fits and predictions, but if it is cut short during
 * a call, the system raises SIGBUS. Removing it, or renaming another over it, is safe. */
LC_API lc_status_t lc_dataset_read(const char *path, const lc_params_t *params,
                                   lc_dataset_t **dataset, lc_error_t **error);

/* What the reader decided, skipped or filled in, a line at a time; NULL past the last. A note on a
 * likely mistake starts with "warning: ". It may quote the file, control characters included. */
LC_API const char *lc_dataset_note(const lc_dataset_t *dataset, int32_t index);

/* As lc_model_column_name. */
LC_API const char *lc_dataset_column_name(const lc_dataset_t *dataset, int64_t index);

/* A copy of the rows of `count` datasets, which may be 0, with their labels and weights but no
 * groups or sequences. Files of svmlight text are aligned by their indices. Tables are refused. */
LC_API lc_status_t lc_dataset_concatenate(const lc_dataset_t *const *parts, int32_t count,
                                          lc_dataset_t **dataset, lc_error_t **error);

LC_API void lc_dataset_free(lc_dataset_t *dataset);

/* Each takes one value per row, and `count` must equal the number of rows. Classes are sorted:
 * integers by value, strings by their bytes. Weights are finite and not negative; a row of weight
 * 0 takes no part in a fit. */
LC_API lc_status_t lc_dataset_set_integer_labels(lc_dataset_t *dataset, const int64_t *labels,
                                                 int64_t count, lc_error_t **error);
LC_API lc_status_t lc_dataset_set_string_labels(lc_dataset_t *dataset, const char *const *labels,
                                                int64_t count, lc_error_t **error);
LC_API lc_status_t lc_dataset_set_weights(lc_dataset_t *dataset, const double *weights,
                                          int64_t count, lc_error_t **error);

/* One number for each row. Cross-validation keeps the rows that share one in the same fold. */
LC_API lc_status_t lc_dataset_set_groups(lc_dataset_t *dataset, const int64_t *groups,
                                         int64_t count, lc_error_t **error);

/* For regression, in place of labels: `width` finite numbers for each row, in row-major order. */
LC_API lc_status_t lc_dataset_set_targets(lc_dataset_t *dataset, const double *targets,
                                          int64_t count, int32_t width, lc_error_t **error);

/* For a tagger: cuts the rows into `count` sequences, whose lengths must add up to them. */
LC_API lc_status_t lc_dataset_set_sequences(lc_dataset_t *dataset, const int64_t *lengths,
                                            int64_t count, lc_error_t **error);

LC_API int64_t lc_dataset_rows(const lc_dataset_t *dataset);
LC_API int64_t lc_dataset_columns(const lc_dataset_t *dataset);

/* The number of values that are stored; and a copy of them as compressed sparse rows. `values` and
 * `indices` have room for `capacity` entries, and `starts` for one more than the rows. */
LC_API int64_t lc_dataset_entries(const lc_dataset_t *dataset);
LC_API lc_status_t lc_dataset_export_csr(const lc_dataset_t *dataset, double *values,
                                         int32_t *indices, int64_t *starts, int64_t capacity,
                                         lc_error_t **error);

/* The number of targets in a row: 1 for labels that are numbers, and 0 if there is neither. And a
 * copy of them, row by row, with NaN where a table has none. */
LC_API int32_t lc_dataset_target_width(const lc_dataset_t *dataset);

LC_API lc_status_t lc_dataset_export_targets(const lc_dataset_t *dataset, double *targets,
                                             int64_t capacity, lc_error_t **error);

/* The number of sequences; and the rows in one, or -1 if there is no such sequence. */
LC_API int64_t lc_dataset_sequences(const lc_dataset_t *dataset);
LC_API int64_t lc_dataset_sequence_length(const lc_dataset_t *dataset, int64_t index);

/* A row's class as text, or NULL if it has none. It lasts until the labels are set again. */
LC_API const char *lc_dataset_label(const lc_dataset_t *dataset, int64_t row);

/* ---- Reading in batches --------------------------------------------------------------------- */

/* Opens a file as lc_dataset_read does, to read it in constant memory. */
LC_API lc_status_t lc_reader_open(const char *path, const lc_params_t *params, lc_reader_t **reader,
                                  lc_error_t **error);

/* The next rows as a dataset for the caller to free, or NULL after the last. A batch ends once it
 * has `rows` rows or takes about `bytes`; 0 is no limit. The first and the last may have no rows.
 * After a failure the reader can only be freed.
 *
 * A sequence is never cut, and CoNLL columns and CRFsuite attributes are one batch. A table of
 * several batches needs the options from lc_params_new_reader_for. Each batch has its own classes
 * and, in svmlight text, its own width, as if it were a file. */
LC_API lc_status_t lc_reader_next(lc_reader_t *reader, int64_t rows, int64_t bytes,
                                  lc_dataset_t **batch, lc_error_t **error);

/* The rows that have been read; and the notes so far, as for lc_dataset_note. Those that count
 * cells come once, with the last batch. A note lasts until the reader is next used. */
LC_API int64_t lc_reader_rows(const lc_reader_t *reader);
LC_API const char *lc_reader_note(const lc_reader_t *reader, int32_t index);

LC_API void lc_reader_free(lc_reader_t *reader);

/* ---- Fitting -------------------------------------------------------------------------------- */

/* Trains a model, which keeps no pointer into the dataset or the options. A fit that reaches a
 * limit still succeeds: see lc_model_stop_reason. A cancelled fit gives LC_ERROR_CANCELLED and no
 * model. The same data and options give the same bits on one machine, unless `time_limit` ends
 * the fit. */
LC_API lc_status_t lc_fit(const lc_dataset_t *dataset, const lc_params_t *params,
                          lc_model_t **model, lc_error_t **error);

/* A regularisation path: fits one model for each of `count` values of the kind's option `C`, or
 * else `alpha`, and stores it at the same index of `models`. The values may be in any order. They
 * are solved from the strongest penalty to the weakest, each from the solution before it, so a
 * model equals that of lc_fit to within `tol`. With `max_iter`, `probability` or solver=gd or sgd,
 * where the starting point matters, each fit is that of lc_fit.
 *
 * Progress, cancellation and `time_limit` apply to the whole path. The caller frees each model;
 * after a failure all are NULL. A kind with neither option gives LC_ERROR_OPTION, and workers or a
 * checkpoint LC_ERROR_ARGUMENT. Since 1.1. */
LC_API lc_status_t lc_path_fit(const lc_dataset_t *dataset, const lc_params_t *params,
                               const double *values, int32_t count, lc_model_t **models,
                               lc_error_t **error);

/* Writes `count` values for lc_path_fit: a geometric sequence from the strongest penalty. With an
 * L1 penalty, the first is the weakest penalty at which every weight is zero. Otherwise they span
 * the default grid of a search. Since 1.1. */
LC_API lc_status_t lc_path_get_default_values(const lc_dataset_t *dataset,
                                              const lc_params_t *params, double *values,
                                              int32_t count, lc_error_t **error);

/* Goes on training a perceptron, an LVQ model, or a model from solver=sgd, on another batch. The
 * result is a new model, and `earlier` stays as it was. `params` is NULL for the options of
 * `earlier`; those that define the model, such as `variant`, `kernel` and `scale`, cannot change.
 * The classes and the scaling stay those of the first batch. */
LC_API lc_status_t lc_fit_continue(const lc_model_t *earlier, const lc_dataset_t *batch,
                                   const lc_params_t *params, lc_model_t **model,
                                   lc_error_t **error);

/* Trains a linear perceptron, a model with solver=sgd, or LVQ by one of Kohonen's rules, on all the
 * rows that a reader has left, within `memory_mb`. They are read once, into a scratch file in
 * $TMPDIR or /var/tmp, and each epoch draws random batches from that: see docs/large-data.md.
 * `earlier` is a model to continue, as by lc_fit_continue, or NULL. With one, `params` may be NULL
 * too. */
LC_API lc_status_t lc_fit_stream(const lc_model_t *earlier, lc_reader_t *reader,
                                 const lc_params_t *params, lc_model_t **model, lc_error_t **error);

/* The generalised perceptron, over outputs of the caller's own. An output y of example x has a
 * vector phi(x, y) of `features` numbers, and scores weights . phi(x, y).
 *
 * `decode` finds an example's best output under `weights`, remembers it, and sets *wrong to 1
 * unless it is the true one. After a wrong one, `describe` is called twice: it lists phi, through
 * lc_features_add, for the true output if `truth` is 1 and for the decoded one if it is 0. An index
 * may be listed again, and its values add up. Both run on the calling thread, and return 0 or else
 * fail the fit.
 *
 * `params` is of the kind `perceptron`, with no kernel and not voted. `earlier` is a model to
 * continue, or NULL. The model holds the array "weights", and predicts the score of a row phi.
 */
typedef int32_t (*lc_decode_fn)(void *user, int64_t example, const double *weights, int32_t *wrong);
typedef int32_t (*lc_describe_fn)(void *user, int64_t example, int32_t truth, lc_features_t *phi);
LC_API lc_status_t lc_fit_structured(const lc_model_t *earlier, int64_t examples, int64_t features,
                                     lc_decode_fn decode, lc_describe_fn describe, void *user,
                                     const lc_params_t *params, lc_model_t **model,
                                     lc_error_t **error);

/* An index out of range, or a value that is not finite, fails the fit once `describe` returns. */
LC_API void lc_features_add(lc_features_t *features, int64_t index, double value);

LC_API void lc_model_free(lc_model_t *model);

/* Binds the kernel of a model that was trained with `kernel=callback`. */
LC_API lc_status_t lc_model_set_kernel(lc_model_t *model, lc_kernel_fn kernel, void *user,
                                       lc_error_t **error);

/* ---- What a model holds --------------------------------------------------------------------- */

LC_API const char *lc_model_kind(const lc_model_t *model);

/* The options that it was trained with, without the callbacks and what they borrowed. */
LC_API const lc_params_t *lc_model_params(const lc_model_t *model);

LC_API int64_t lc_model_columns(const lc_model_t *model);

/* The number that the training file gave its first column: 1 or 0 for svmlight text, and otherwise
 * 0. */
LC_API int32_t lc_model_index_base(const lc_model_t *model);

/* A column's attribute; or for a table its name, which for a category is NAME=VALUE. NULL if the
 * columns have no names or there is no such column. */
LC_API const char *lc_model_column_name(const lc_model_t *model, int64_t index);

/* The columns of the training table, before they were encoded: a name, and a role, which is
 * "number", "category", "label", "weights", "groups" or "ignored". NULL past the last, or with no
 * table. */
LC_API const char *lc_model_table_column(const lc_model_t *model, int32_t index);
LC_API const char *lc_model_table_role(const lc_model_t *model, int32_t index);

/* 0 for regression. A one-class model has the classes -1, for outliers, and 1. */
LC_API int32_t lc_model_class_count(const lc_model_t *model);

/* A class's label as text, and a label's class; NULL and -1 if there is no such class. */
LC_API const char *lc_model_class_name(const lc_model_t *model, int32_t index);
LC_API int32_t lc_model_class_index(const lc_model_t *model, const char *label);

/* The labels of all classes if they were integers, else NULL. */
LC_API const int64_t *lc_model_class_integers(const lc_model_t *model);

/* "converged", "separated" (the classes are separable and there is no penalty, so no optimum
 * exists), "stalled" (rounding error stopped the progress before `tol` was met),
 * "iteration_limit" or "time_limit". Of several class problems, the last in this list. A
 * perceptron has converged if it separated the data: its last epoch had no mistake. A model from
 * lc_model_import says "imported". */
LC_API const char *lc_model_stop_reason(const lc_model_t *model);

/* The objective and the iterations are summed over the class problems. The gap is the estimated
 * distance of the objective from its optimum, relative to the objective. For kernel SVMs these are
 * the dual objective, with LIBSVM's sign, and the duality gap. A perceptron's objective is the
 * number of mistakes in its last epoch, and its gap is NaN. */
LC_API double lc_model_objective(const lc_model_t *model);
LC_API double lc_model_gap(const lc_model_t *model);
LC_API int64_t lc_model_iterations(const lc_model_t *model);

/* A proof of convergence for a linear model with a penalty: its objective exceeds the optimum by at
 * most this fraction of the objective. It is a duality gap, in double precision. NaN if the fit has
 * none. */
LC_API double lc_model_gap_bound(const lc_model_t *model);

/* The algorithms that fitted a linear model, joined by '+', such as "subsample+lbfgs"; or NULL if
 * the model does not record them. The names may change between releases. */
LC_API const char *lc_model_plan(const lc_model_t *model);

/* The fitted arrays, by name, in row-major order. There is one function f for two classes, one
 * per class for `joint` and `ovr`, and one per pair (0,1), (0,2), ..., (1,2), ... for `ovo`. The
 * later of two classes is the positive one. A class whose rows all had weight 0 takes no part.
 *
 * Regression has one function per target.
 *
 *   "weights"          functions x columns  f(x) = weights . x + intercept, for x as given
 *   "intercepts"       1 x functions
 *   "margin"           1 x functions        1 / |w|: the distance from f = 0 to f = 1
 *   "support"          1 x vectors          the support vectors' rows in the training data, rising
 *   "support_vectors"  vectors x columns    those rows, as they were given
 *   "dual_coef"        functions x vectors  f(x) = sum of dual_coef * k(vector, x) + intercept
 *   "gamma", "alpha"   1 x 1                the kernel's gamma; the alpha that `auto` chose
 *   "shift", "scale"   1 x columns          with `scale` set, x became (x - shift) * scale
 *   "calibration"      functions x 2        with `probability`: the slope and offset on each f(x)
 *   "prototypes"       prototypes x columns  in the data's own units, class by class
 *   "prototype_classes"  1 x prototypes     the class of each
 *   "relevances"       metrics x columns    each metric's diagonal, which sums to 1
 *   "omega"            (metrics x rank) x columns  the distance is |omega (x - w)|^2, on scaled x
 *   "mistakes"         1 x epochs           of a perceptron or tagger, over all class problems
 *   "updates"          updates x 4          if voted: each one's vector, function, amount and step
 *   "transitions"      functions + 1, square  a tagger's score from one label to the next; the
 *                                           last row and column are a sequence's start and end
 *
 * lc_model_array_name lists those that this model has, and gives NULL past the last. `capacity`
 * is the number of doubles that `values` has room for. */
LC_API const char *lc_model_array_name(const lc_model_t *model, int32_t index);
LC_API lc_status_t lc_model_array_shape(const lc_model_t *model, const char *name, int64_t *rows,
                                        int64_t *columns, lc_error_t **error);
LC_API lc_status_t lc_model_array(const lc_model_t *model, const char *name, double *values,
                                  int64_t capacity, lc_error_t **error);

/* The same array as a dataset, which must be freed before the model. lc_dataset_export_csr then
 * reads a large and sparse one without making it dense. */
LC_API lc_status_t lc_model_borrow_array(const lc_model_t *model, const char *name,
                                         lc_dataset_t **dataset, lc_error_t **error);

/* ---- Prediction ----------------------------------------------------------------------------- */

typedef int32_t lc_output_t;
enum {
    /* The index of the class with the highest score; of equal scores, the earliest. For
     * regression, the value of each target. */
    LC_OUTPUT_PREDICTION = 0,
    /* One per class; for two classes one in all, positive for the later class. A class whose rows
     * all had weight 0 scores minus infinity. If `probability` calibrated the model, they are
     * log-probabilities, or for two classes the log-odds. */
    LC_OUTPUT_SCORES = 1,
    /* One per class, summing to 1. */
    LC_OUTPUT_PROBABILITIES = 2,
    /* f(x) for each function, before any voting or calibration. */
    LC_OUTPUT_MARGINS = 3,
    /* f(x) / |w| for each function: the signed distance to its hyperplane. */
    LC_OUTPUT_DISTANCES = 4,
    /* For LVQ: (d' - d) / (d' + d), from 0 to 1, for the distances d to the nearest prototype and
       d' to the nearest of another class. */
    LC_OUTPUT_CONFIDENCE = 5,
    /* For LVQ: the index of the nearest prototype. */
    LC_OUTPUT_WINNER = 6,
    /* For gmlvq: the row's coordinates along the metric's directions, the leading one first. */
    LC_OUTPUT_PROJECTION = 7
};

/* The number of values per row, or 0 if the model does not give this output. */
LC_API int64_t lc_model_output_width(const lc_model_t *model, lc_output_t output);

/* Writes rows x width values in row-major order; `capacity` is the number that `out` has room
 * for. `threads` is the most to use, and 0 means every CPU. After a failure `out` is undefined.
 *
 * The rows must have the model's number of columns, unless they were read from svmlight text,
 * which has no width: there, columns are matched by their index. Attributes are matched by their
 * name. A table is refused unless it is encoded as the model's was: see lc_params_new_reader_for.
 * A tagger gives predictions, a sequence at a time, and margins. lc_cancel_bind makes it
 * cancellable. */
LC_API lc_status_t lc_predict(const lc_model_t *model, const lc_dataset_t *dataset,
                              lc_output_t output, int32_t threads, double *out, int64_t capacity,
                              lc_error_t **error);

/* The same on the caller's memory, with arguments as for lc_dataset_borrow_dense and _csr. One
 * row, with rising indices if it is sparse, needs no heap allocation while the model has under
 * 2,000 columns and functions together; it uses about 70 kB of stack. Voted perceptrons and taggers
 * do allocate, as may LVQ models past 1,000 columns and prototypes or with local metrics, and
 * calibrated one-vs-one models past 40 classes. A tagger takes the rows as one sequence. */
LC_API lc_status_t lc_predict_dense(const lc_model_t *model, const void *values, lc_type_t type,
                                    lc_order_t order, int64_t rows, int64_t columns, int64_t stride,
                                    lc_output_t output, int32_t threads, double *out,
                                    int64_t capacity, lc_error_t **error);
LC_API lc_status_t lc_predict_csr(const lc_model_t *model, const void *values, lc_type_t type,
                                  const void *indices, const void *starts, lc_type_t index_type,
                                  int64_t rows, int64_t columns, lc_output_t output,
                                  int32_t threads, double *out, int64_t capacity,
                                  lc_error_t **error);

/* A tagger's `paths` best labellings of each sequence, best first; at most 1,000. `pins` is NULL,
 * or has for each row the class that it must get, or -1 to leave it free.
 *
 * `classes` receives rows x paths indices, and has room for `capacity`. `scores` is NULL, or
 * receives sequences x paths. Where a sequence has fewer labellings, the rest are -1 and score
 * minus infinity. */
LC_API lc_status_t lc_tag(const lc_model_t *model, const lc_dataset_t *dataset, const int32_t *pins,
                          int32_t paths, int32_t threads, int32_t *classes, double *scores,
                          int64_t capacity, lc_error_t **error);

/* ---- Evaluation ----------------------------------------------------------------------------- */

/* Scores a model on labelled rows, by their weights if they have any: accuracy, balanced_accuracy,
 * f1, mcc, auc and log_loss; or rmse, mae and r2. For a tagger, sequence_accuracy and
 * chunk_precision, chunk_recall and chunk_f1 replace auc and log_loss. A metric that is not defined
 * for this model or these rows is left out. */
LC_API lc_status_t lc_evaluate(const lc_model_t *model, const lc_dataset_t *dataset,
                               int32_t threads, lc_metrics_t **metrics, lc_error_t **error);

/* The mean of each loss at a two-class model's scores: logistic_loss, probit_loss, hinge_loss,
 * squared_hinge_loss, squared_loss, perceptron_loss and zero_one_loss. */
LC_API lc_status_t lc_evaluate_losses(const lc_model_t *model, const lc_dataset_t *dataset,
                                      int32_t threads, lc_metrics_t **metrics, lc_error_t **error);

/* The name of the index-th metric, or NULL past the last; and a metric's value, or NaN. */
LC_API const char *lc_metrics_name(const lc_metrics_t *metrics, int32_t index);
LC_API double lc_metrics_value(const lc_metrics_t *metrics, const char *name);

/* After lc_evaluate, the model's classes and then any other labels of the rows; NULL past the last.
 * Each has a "precision", a "recall", an "f1" and a "support", which is the weight of its rows. One
 * that is not defined is NaN. */
LC_API const char *lc_metrics_class_name(const lc_metrics_t *metrics, int32_t index);
LC_API double lc_metrics_class_value(const lc_metrics_t *metrics, int32_t index, const char *name);

/* A square matrix over those classes, in row-major order: the weight of the rows of each that were
 * given each. It belongs to the handle, and is NULL for regression or past 2,000 classes. */
LC_API const double *lc_metrics_confusion(const lc_metrics_t *metrics);

LC_API void lc_metrics_free(lc_metrics_t *metrics);

/* ---- Search and cross-validation ------------------------------------------------------------ */

/* The options of a search: `folds`, `metric` and `cell_time_limit`. */
LC_API lc_status_t lc_params_new_search(lc_params_t **params, lc_error_t **error);

/* A search round the model options `params`, whose threads, memory, callbacks and borrowed handles
 * serve all of it, and whose seed draws the folds. `options` is NULL for the defaults. */
LC_API lc_status_t lc_search_new(const lc_params_t *params, const lc_params_t *options,
                                 lc_search_t **search, lc_error_t **error);
LC_API void lc_search_free(lc_search_t *search);

/* A cell is one setting of the options, and there are at most 10,000. An axis replaces each cell so
 * far, or else `params`, by one for each value. With no cells, the search tries the default grid of
 * the kind's main options, other than those that `params` has set. Of a cell, only the options are
 * copied: its callbacks and what it borrows are not used. */
LC_API lc_status_t lc_search_add_axis(lc_search_t *search, const char *name,
                                      const char *const *values, int32_t count, lc_error_t **error);
LC_API lc_status_t lc_search_add_cell(lc_search_t *search, const lc_params_t *params,
                                      lc_error_t **error);

/* A fold of the caller's own, in place of those that would be drawn: the rows to score, and those
 * to train on, or NULL for all the others. */
LC_API lc_status_t lc_search_add_fold(lc_search_t *search, const int64_t *held_out,
                                      int64_t held_out_count, const int64_t *training,
                                      int64_t training_count, lc_error_t **error);

/* Scores every cell on every fold, once. Unless `model` is NULL, it receives the best cell's fit to
 * all rows, the same as from lc_fit. A cell may fail, as with a nu that is infeasible, and the
 * search goes on; it fails only if they all do. */
LC_API lc_status_t lc_search_run(lc_search_t *search, const lc_dataset_t *dataset,
                                 lc_model_t **model, lc_error_t **error);

/* After a run: the metric's name, the numbers of folds and cells, and the best cell. Of cells with
 * equal means, that is the first. */
LC_API const char *lc_search_metric(const lc_search_t *search);
LC_API int32_t lc_search_folds(const lc_search_t *search);
LC_API int32_t lc_search_cells(const lc_search_t *search);
LC_API int32_t lc_search_best(const lc_search_t *search);

/* A cell's options; its score on a fold, or NaN if that is not defined; the mean of those that are;
 * and the seconds that its fits took. */
LC_API const lc_params_t *lc_search_cell_params(const lc_search_t *search, int32_t cell);
LC_API double lc_search_score(const lc_search_t *search, int32_t cell, int32_t fold);
LC_API double lc_search_mean(const lc_search_t *search, int32_t cell);
LC_API double lc_search_seconds(const lc_search_t *search, int32_t cell);

/* One of these is NULL: the worst stop reason of a cell's fits, or the message of one that failed,
 * which makes its mean NaN. */
LC_API const char *lc_search_stop_reason(const lc_search_t *search, int32_t cell);
LC_API const char *lc_search_failure(const lc_search_t *search, int32_t cell);

/* ---- Saving and loading --------------------------------------------------------------------- */

/* Follows symbolic links, keeps the owner, group and mode, and replaces a regular file atomically.
 * A file that a rename cannot reproduce, such as one with hard links, is overwritten in place.
 * /dev/stdout and /dev/fd/N are written at their offset. */
LC_API lc_status_t lc_model_save(const lc_model_t *model, const char *path, lc_error_t **error);
LC_API lc_status_t lc_model_load(const char *path, lc_model_t **model, lc_error_t **error);

/* The same bytes, to and from memory. */
LC_API int64_t lc_model_byte_count(const lc_model_t *model);
LC_API lc_status_t lc_model_to_bytes(const lc_model_t *model, void *bytes, int64_t capacity,
                                     lc_error_t **error);
LC_API lc_status_t lc_model_from_bytes(const void *bytes, int64_t count, lc_model_t **model,
                                       lc_error_t **error);

/* Reads a model of LIBSVM or LIBLINEAR, which may be gzipped. Its predictions are those of that
 * program, ties included, and its probabilities are those of the program's -b 1. Options that the
 * file does not hold, such as C, are at their defaults. LIBSVM's file has no width, so `columns`
 * gives that of the arrays to be predicted; 0 takes the highest index in the file. */
LC_API lc_status_t lc_model_import(const char *path, int64_t columns, lc_model_t **model,
                                   lc_error_t **error);

/* Writes a model in the format "libsvm" or "liblinear", as lc_model_save writes; or gives
 * LC_ERROR_ARGUMENT and the reason that the format cannot hold it. `caveat` may be NULL. It
 * receives a static sentence on where that program's answers will differ, or NULL if nowhere. */
LC_API lc_status_t lc_model_export(const lc_model_t *model, const char *path, const char *format,
                                   const char **caveat, lc_error_t **error);

#ifdef __cplusplus
}
#endif

#endif
