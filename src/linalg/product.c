#include "linalg/product.h"

#include "linalg/gated_blas.h"
#include "simd/simd.h"

/* A skinny product transposes its small matrix, which takes as long as multiplying some rows; and
 * it adds up the lanes of each score, which takes as long as some columns. */
enum { FEWEST_SKINNY_ROWS = 16, FEWEST_SKINNY_COLUMNS = 32, COLUMNS_PER_OUTPUT = 4 };

/* out = op(tile) operand + keep * out, for a dense tile. */
static void dense_product(const lc_matrix_t *tile, CBLAS_TRANSPOSE op, const void *operand,
                          int outputs, float keep, void *out)
{
    const int rows = (int)tile->rows, columns = (int)tile->columns, stride = (int)tile->stride;
    const int m = op == CblasTrans ? columns : rows, k = op == CblasTrans ? rows : columns;
    if (outputs == 1 && tile->type == LC_F32)
        cblas_sgemv(CblasRowMajor, op, rows, columns, 1, tile->values, stride, operand, 1, keep,
                    out, 1);
    else if (outputs == 1)
        cblas_dgemv(CblasRowMajor, op, rows, columns, 1, tile->values, stride, operand, 1, keep,
                    out, 1);
    else if (tile->type == LC_F32)
        cblas_sgemm(CblasRowMajor, op, CblasNoTrans, m, outputs, k, 1, tile->values, stride,
                    operand, outputs, keep, out, outputs);
    else
        cblas_dgemm(CblasRowMajor, op, CblasNoTrans, m, outputs, k, 1, tile->values, stride,
                    operand, outputs, keep, out, outputs);
}

bool lc_product_is_skinny(int64_t rows, int64_t columns, int64_t outputs)
{
    return outputs <= LC_SKINNY_OUTPUTS && rows >= FEWEST_SKINNY_ROWS &&
           columns >= lc_max(FEWEST_SKINNY_COLUMNS, COLUMNS_PER_OUTPUT * outputs);
}

static const lc_kernel_loops_t *loops_for(const lc_matrix_t *tile)
{
    return tile->type == LC_F32 ? lc_simd()->narrow : lc_simd()->wide;
}

void lc_tile_multiply_wide(const lc_matrix_t *tile, const double *w, int64_t outputs,
                           double *scores)
{
    if (tile->type == LC_F32)
        lc_simd()->wide->skinny_product((lc_skinny_t){lc_dense_of(tile), outputs}, w, scores);
    else
        lc_tile_multiply(tile, w, outputs, scores);
}

void lc_tile_multiply(const lc_matrix_t *tile, const void *w, int64_t outputs, void *scores)
{
    const lc_simd_t *simd = lc_simd();
    if (tile->layout == LC_SPARSE) {
        const lc_csr_t rows = lc_csr_of(tile);
        simd->sparse_product(&rows, w, outputs, scores);
    } else if (tile->rows == 1 && tile->type == LC_F64) {
        simd->row_product(tile->values, nullptr, tile->columns, w, outputs, scores);
    } else if (lc_product_is_skinny(tile->rows, tile->columns, outputs)) {
        loops_for(tile)->skinny_product((lc_skinny_t){lc_dense_of(tile), outputs}, w, scores);
    } else {
        /* OpenBLAS's gemv scales what it finds there by 0, which would keep a NaN. */
        if (outputs == 1)
            memset(scores, 0, (size_t)tile->rows * lc_type_size(tile->type));
        dense_product(tile, CblasNoTrans, w, (int)outputs, 0, scores);
    }
}

void lc_tile_accumulate(const lc_matrix_t *tile, const void *slopes, int64_t outputs, void *w)
{
    if (tile->layout == LC_SPARSE) {
        const lc_csr_t rows = lc_csr_of(tile);
        lc_simd()->sparse_update(&rows, slopes, outputs, w);
    } else if (lc_product_is_skinny(tile->rows, tile->columns, outputs)) {
        loops_for(tile)->skinny_update((lc_skinny_t){lc_dense_of(tile), outputs}, slopes, w);
    } else {
        dense_product(tile, CblasTrans, slopes, (int)outputs, 1, w);
    }
}

void lc_tile_products(const lc_matrix_t *a, const lc_matrix_t *b, void *out, int64_t stride)
{
    const int m = (int)a->rows, n = (int)b->rows, k = (int)a->columns;
    /* OpenBLAS would clear it several times more slowly. */
    memset(out, 0, (size_t)(m * stride) * lc_type_size(a->type));
    if (a->type == LC_F32)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, 1, a->values, (int)a->stride,
                    b->values, (int)b->stride, 1, out, (int)stride);
    else
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, 1, a->values, (int)a->stride,
                    b->values, (int)b->stride, 1, out, (int)stride);
}
