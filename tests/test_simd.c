/* Each vector loop against scalar arithmetic, at lengths below, at and above every vector width. */
#include "linalg/matrix.h"
#include "simd/simd.h"
#include "support.h"

enum { LONGEST = 70 };

static double *random_values(int64_t count, double size)
{
    double *values = zeros(count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = size * normal();
    return values;
}

TEST(the_requested_instruction_set_is_in_use)
{
    const char *wanted = getenv("LINCLASS_ISA");
    if (!wanted)
        skip();
    assert_string_equal(lc_instruction_set(), wanted);
}

TEST(exp_is_within_two_units_in_the_last_place)
{
    for (int64_t count = 1; count < 500; count++) {
        double *x = zeros(count, sizeof *x), *e = zeros(count, sizeof *e);
        for (int64_t i = 0; i < count; i++)
            e[i] = x[i] = (2 * uniform() - 1) * (i % 2 ? 708 : 2);
        lc_simd()->exp(e, count);
        for (int64_t i = 0; i < count; i++)
            NEAR((double)(e[i] / expl(x[i])), 1, 2 * DBL_EPSILON);
    }
    double ends[] = {0, -709, -INFINITY, NAN};
    lc_simd()->exp(ends, COUNT(ends));
    assert_true(ends[0] == 1 && ends[1] == 0 && ends[2] == 0 && isnan(ends[3]));
}

TEST(a_value_that_is_not_finite_is_found_anywhere)
{
    for (int64_t count = 1; count <= LONGEST; count++) {
        double *wide = random_values(count, 1e300);
        float *small = zeros(count, sizeof *small);
        for (int64_t i = 0; i < count; i++) {
            assert_true(lc_simd()->all_finite(wide, LC_F64, count) &&
                        lc_simd()->all_finite(small, LC_F32, count));
            wide[i] = small[i] = i % 2 ? NAN : -INFINITY;
            assert_false(lc_simd()->all_finite(wide, LC_F64, count) ||
                         lc_simd()->all_finite(small, LC_F32, count));
            wide[i] = small[i] = FLT_MAX;
        }
    }
}

TEST(row_loops_match_scalar_arithmetic)
{
    for (int64_t count = 1; count <= LONGEST; count++) {
        const double *x = random_values(count, 1), *shift = random_values(count, 1),
                     *scale = random_values(count, 1);
        float *out = zeros(count, sizeof *out);
        double *sums = zeros(count, sizeof *sums), *squares = zeros(count, sizeof *squares),
               distance = 0;
        lc_simd()->convert(out, LC_F32, x, LC_F64, count, shift, scale, 3);
        const double weights[] = {0, 1, 0.125, 0.125, 0, 0.125, 0.125, 0.125, 0.125, 0.125, 0.125};
        lc_simd()->add_moments(&(lc_dense_t){out, LC_F32, COUNT(weights), count, 0}, weights, shift,
                               sums, squares);
        for (int64_t i = 0; i < count; i++) {
            NEAR(out[i], (float)((x[i] - shift[i]) * scale[i] * 3), 0);
            NEAR(sums[i], 2 * (out[i] - shift[i]), 1e-13);
            NEAR(squares[i], 2 * pow(out[i] - shift[i], 2), 1e-12);
            distance += scale[i] * pow(x[i] - shift[i], 2);
        }
        NEAR(lc_simd()->distance(x, LC_F64, count, shift, scale), distance, 1e-12);
    }
}

static void check_products(int64_t count, int64_t outputs, const int32_t *indices, int64_t columns)
{
    const double *x = random_values(count, 1), *w = random_values(columns * outputs, 1),
                 *slopes = random_values(outputs, 1);
    double *out = random_values(outputs, 1), *updated = zeros(columns * outputs, sizeof *w);
    lc_simd()->row_product(x, indices, count, w, outputs, out);
    lc_simd()->row_update(x, indices, count, slopes, outputs, updated);
    for (int64_t i = 0; i < count; i++)
        for (int64_t k = 0; k < outputs; k++) {
            const int64_t at = (indices ? indices[i] : i) * outputs + k;
            out[k] -= x[i] * w[at];
            updated[at] -= x[i] * slopes[k];
        }
    for (int64_t k = 0; k < outputs; k++)
        NEAR(out[k], 0, 1e-13);
    for (int64_t i = 0; i < columns * outputs; i++)
        NEAR(updated[i], 0, 1e-15);
}

static void *as_type(const double *values, int64_t count, lc_type_t type)
{
    void *copy = zeros(count, sizeof(double));
    lc_simd()->convert(copy, type, values, LC_F64, count, nullptr, nullptr, 1);
    return copy;
}

/* Small integers, whose products and sums are exact in either precision. */
static double *random_integers(int64_t count)
{
    double *values = random_values(count, 3);
    for (int64_t i = 0; i < count; i++)
        values[i] = round(values[i]);
    return values;
}

static void check_skinny(lc_type_t row_type, lc_type_t type, int64_t rows, int64_t columns,
                         int64_t outputs)
{
    const lc_kernel_loops_t *loops = type == LC_F32 ? lc_simd()->narrow : lc_simd()->wide;
    const int64_t stride = columns + rows % 3, size = columns * outputs;
    const double *x = random_integers(rows * stride), *slopes = random_integers(rows * outputs);
    double *w = random_integers(size);
    const lc_skinny_t tile = {
        {as_type(x, rows * stride, row_type), row_type, rows, columns, stride}, outputs};
    void *scores = as_type(slopes, rows * outputs, type), *updated = as_type(w, size, type);
    loops->skinny_product(tile, updated, scores);
    for (int64_t i = 0; i < rows * outputs; i++) {
        double sum = 0;
        for (int64_t j = 0; j < columns; j++)
            sum += x[i / outputs * stride + j] * w[j * outputs + i % outputs];
        assert_true(lc_real_at(scores, type, i) == sum);
    }
    if (row_type != type)
        return;
    loops->skinny_update(tile, as_type(slopes, rows * outputs, type), updated);
    for (int64_t j = 0; j < size; j++) {
        for (int64_t i = 0; i < rows; i++)
            w[j] += x[i * stride + j / outputs] * slopes[i * outputs + j % outputs];
        assert_true(lc_real_at(updated, type, j) == w[j]);
    }
}

/* The widest rows take several bands. */
TEST(skinny_products_match_scalar_arithmetic)
{
    for (int64_t columns = LC_TILE_PADDING; columns < 700; columns += 1 + columns / LONGEST * 9) {
        const int64_t rows = 1 + columns % 7, outputs = 1 + columns * 5 % LC_SKINNY_OUTPUTS;
        check_skinny(LC_F32, LC_F32, rows, columns, outputs);
        check_skinny(LC_F32, LC_F64, rows, columns, outputs);
        check_skinny(LC_F64, LC_F64, rows, columns, outputs);
    }
}

TEST(row_products_match_scalar_arithmetic)
{
    const int32_t indices[] = {12, 0, 3, 4, 9, 1, 7, 8, 11, 2, 5};
    for (int64_t outputs = 1; outputs <= 2L * LONGEST; outputs++)
        for (int64_t count = 0; count <= COUNT(indices); count += 1 + outputs / 20) {
            check_products(count, outputs, indices, 13);
            check_products(count, outputs, nullptr, count);
        }
    for (int64_t count = 0; count <= LONGEST; count++)
        check_products(count, 1, nullptr, count);
}

RUN(CASE(the_requested_instruction_set_is_in_use), CASE(exp_is_within_two_units_in_the_last_place),
    CASE(a_value_that_is_not_finite_is_found_anywhere), CASE(row_loops_match_scalar_arithmetic),
    CASE(skinny_products_match_scalar_arithmetic), CASE(row_products_match_scalar_arithmetic))
