/* The table of one instruction set. The build names it through LC_ISA. */
#include "simd/chain.h"
#include "simd/functions.h"
#include "simd/products.h"
#include "simd/rows.h"

#define FOR_PAIRING(pairing, function, ...)                                                        \
    ((pairing) == LC_PAIR_DOT  ? function(LC_PAIR_DOT, __VA_ARGS__)                                \
     : (pairing) == LC_PAIR_L1 ? function(LC_PAIR_L1, __VA_ARGS__)                                 \
                               : function(LC_PAIR_L2, __VA_ARGS__))

#define real float
#define real_bits int32_t
#define MAGNITUDE_BITS INT32_MAX
#define ABS fabsf
#define TYPED(name) name##_narrow
#include "simd/kernels.h"

#define real double
#define real_bits int64_t
#define MAGNITUDE_BITS INT64_MAX
#define ABS fabs
#define TYPED(name) name##_wide
#include "simd/kernels.h"

static void exp_in_place(double *x, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        store(x + i, count - i, vexp(load(x + i, count - i)));
}

#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)

const lc_simd_t PER_ISA(lc_simd) = {
    .name = QUOTE(LC_ISA),
    .narrow = &kernel_loops_narrow,
    .wide = &kernel_loops_wide,
    .exp = exp_in_place,
    .all_finite = all_finite,
    .convert = convert,
    .add_moments = add_moments,
    .approach = approach,
    .distance = distance,
    .row_product = row_product,
    .row_update = row_update,
    .add_row = add_row,
    .row_dots = row_dots,

    .sparse_product = sparse_product,
    .sparse_update = sparse_update,
    .add_sparse_moments = add_sparse_moments,
    .count_descents = count_descents,
    .extend_prefixes = extend_prefixes,
};
