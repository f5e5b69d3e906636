#include "linalg/tableau.h"

#include "linalg/gated_blas.h"
#include "simd/simd.h"

/* More updates at once make the product quicker, and reading a column slower. */
enum { MOST_WAITING = 24, BAND_ROWS = 48 };

double lc_tableau_bytes(int64_t order)
{
    return (double)order * (double)(order + 2L * MOST_WAITING + 2) * sizeof(double);
}

void lc_tableau_init(lc_tableau_t *tableau, double *matrix, int64_t order, lc_arena_t *arena)
{
    *tableau = (lc_tableau_t){.order = order,
                              .diagonal = LC_NEW(arena, double, order),
                              .swept = LC_NEW(arena, bool, order),
                              .columns = LC_NEW(arena, double, order *MOST_WAITING),
                              .multiples = LC_NEW(arena, double, order *MOST_WAITING)};
    tableau->matrix = matrix;
    for (int64_t i = 0; tableau->diagonal && i < order; i++)
        tableau->diagonal[i] = matrix[i * order + i];
}

void lc_tableau_read(const lc_tableau_t *tableau, int64_t index, double *column)
{
    const int64_t order = tableau->order;
    double shares[MOST_WAITING];
    for (int64_t k = 0; k < tableau->waiting; k++)
        shares[k] = tableau->multiples[k * order + index];
    lc_simd()->row_product(shares, nullptr, tableau->waiting, tableau->columns, order, column);
    for (int64_t i = 0; i < index; i++)
        column[i] += tableau->matrix[index * order + i];
    for (int64_t i = index + 1; i < order; i++)
        column[i] += tableau->matrix[i * order + index];
    column[index] = tableau->diagonal[index];
}

static void apply_updates(lc_tableau_t *tableau)
{
    const int order = (int)tableau->order;
    for (int first = 0; first < order; first += BAND_ROWS) {
        const int rows = (int)lc_min(BAND_ROWS, order - first);
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, first + rows,
                    (int)tableau->waiting, 1, tableau->columns + first, order, tableau->multiples,
                    order, 1, tableau->matrix + first * tableau->order, order);
    }
    tableau->waiting = 0;
}

/* The index's own row and column are written outright, and taken out of all the updates. */
void lc_tableau_pivot(lc_tableau_t *tableau, int64_t index, const double *column)
{
    const int64_t order = tableau->order;
    const double inverse = 1 / column[index], factor = tableau->swept[index] ? -inverse : inverse;
    double *multiple = tableau->multiples + tableau->waiting * order;
    LC_COPY(tableau->columns + tableau->waiting * order, column, order);
    tableau->waiting++;
    for (int64_t i = 0; i < order; i++) {
        multiple[i] = -inverse * column[i];
        tableau->diagonal[i] += multiple[i] * column[i];
    }
    for (int64_t k = 0; k < tableau->waiting; k++)
        tableau->columns[k * order + index] = tableau->multiples[k * order + index] = 0;
    for (int64_t i = 0; i < index; i++)
        tableau->matrix[index * order + i] = factor * column[i];
    for (int64_t i = index + 1; i < order; i++)
        tableau->matrix[i * order + index] = factor * column[i];
    tableau->diagonal[index] = -inverse;
    tableau->swept[index] = !tableau->swept[index];
    if (tableau->waiting == MOST_WAITING)
        apply_updates(tableau);
}
