/* A kernel function, and the route by which it is evaluated. */
#pragma once

#include "linalg/view.h"
#include "runtime/params.h"

/* In the order of the option's words. These values are stored in model files. */
typedef enum lc_kernel_type {
    LC_KERNEL_RBF,
    LC_KERNEL_LINEAR,
    LC_KERNEL_POLY,
    LC_KERNEL_LAPLACIAN,
    LC_KERNEL_SIGMOID,
    LC_KERNEL_PRECOMPUTED,
    LC_KERNEL_CALLBACK,
    LC_KERNEL_COUNT
} lc_kernel_type_t;

enum { LC_MAX_DEGREE = 100 };

typedef struct lc_kernel {
    lc_kernel_type_t type;
    double gamma, coef0;
    int degree;
    lc_kernel_fn callback;
    void *user;

    bool ignores_shift; /* shifting all rows does not change the answer */
    lc_type_t precision;
    bool sparse;
    bool by_differences; /* RBF without |x|^2 + |z|^2 - 2 x.z, where that would cancel */
    bool unshaped;       /* it stops at the distance or the product */

    /* What is done to rows first. With `ignores_shift` the shift is a free choice. */
    const double *shift, *scale;
} lc_kernel_t;

/* See kernel/pairings.h. */
typedef struct lc_pairings {
    const float *values; /* rows x rows */
    int64_t rows;
    double gamma, error; /* the error of the kernel's values at that gamma */
} lc_pairings_t;

/* The time for one kernel value from its pairing. */
#define LC_LOOKUP_FLOPS 210.0

/* A kernel on the rows of a view, which has the kernel's form and transform. */
typedef struct lc_gram {
    lc_kernel_t kernel;
    lc_view_t view;
    const double *norms; /* what each row of the view adds to its distances, or nullptr */
    double largest;      /* a bound on its values, or 0 if none is known */
    double narrow_error; /* the absolute error of a value in single precision; may be infinite */

    const lc_pairings_t *pairings; /* or nullptr */
    const int64_t *paired_rows;    /* their row for each of the view's, or nullptr for the same */
} lc_gram_t;

static inline bool lc_gram_looks_up(const lc_gram_t *gram)
{
    return gram->pairings && gram->kernel.precision == LC_F32;
}

static inline bool lc_kernel_is_of_distances(const lc_kernel_t *kernel)
{
    return kernel->type == LC_KERNEL_RBF || kernel->type == LC_KERNEL_LAPLACIAN;
}

static inline bool lc_kernel_has_gamma(const lc_kernel_t *kernel)
{
    return lc_kernel_is_of_distances(kernel) || kernel->type == LC_KERNEL_POLY ||
           kernel->type == LC_KERNEL_SIGMOID;
}

/* Gives a view the kernel's form and transform. Dense rows stay dense under a sparse kernel. */
void lc_kernel_adapt(const lc_kernel_t *kernel, lc_view_t *view);

/* The time for one value, in operations of a large single-precision matrix product. */
double lc_kernel_cost(const lc_kernel_t *kernel, const lc_view_t *view);

/* False for gamma, degree and coef0 where the options name no kernel that has them. */
bool lc_kernel_takes(const lc_params_t *params, lc_option_id_t id);

/* Reads a kernel's options and checks that they go together. */
lc_status_t lc_kernel_from_params(lc_kernel_t *kernel, const lc_params_t *params,
                                  lc_error_t **error);

/* Works out a gamma that was left to the data, and a double-precision route that is accurate on
 * these rows. `view` has the model's transform. */
lc_status_t lc_gram_init(lc_gram_t *gram, const lc_kernel_t *kernel, const lc_view_t *view,
                         const double *weights, lc_context_t *context, lc_arena_t *arena,
                         lc_error_t **error);

/* The same kernel by the route that the option `precision` asks for, with its rows converted once
 * if the run can spare the memory. `auto` takes single precision if that is faster and an error of
 * `tolerable` in each value is. Failure is left in the arena. */
lc_gram_t lc_gram_quicken(const lc_gram_t *gram, const lc_params_t *params, double tolerable,
                          lc_context_t *context, lc_arena_t *arena);
