#include "nearest/codebook.h"

/* Prototypes are transposed this many at a time, so that each cache line is written once. */
enum { BAND_ROWS = LC_DOUBLES_PER_LINE };

static lc_weight_layout_t bank_by_row(int64_t columns, int64_t count)
{
    return (lc_weight_layout_t){columns, count, 1, columns, lc_simd()};
}

static bool embeds(const lc_metric_t *metric)
{
    return metric->roots || metric->omega;
}

int64_t lc_metric_of(const lc_metric_t *metric, int64_t prototype)
{
    int64_t first = 0;
    for (int64_t span = metric->count; span > 1; span -= span / 2)
        first += metric->starts[first + span / 2] <= prototype ? span / 2 : 0;
    return first;
}

double lc_codebook_bytes(const lc_codebook_t *codebook)
{
    const lc_metric_t *metric = &codebook->metric;
    const size_t each =
        (embeds(metric) ? sizeof(double) : 0) + (codebook->type == LC_F32 ? sizeof(float) : 0);
    return (double)codebook->count *
           ((double)(metric->omega ? metric->rank : codebook->columns) * (double)each +
            sizeof(double));
}

void lc_codebook_init(lc_codebook_t *codebook, lc_arena_t *arena)
{
    const lc_metric_t *metric = &codebook->metric;
    const int64_t count = codebook->count;
    codebook->layout = lc_codebook_is_by_column(codebook)
                           ? lc_make_layout_by_column(codebook->columns, count)
                           : bank_by_row(codebook->columns, count);
    codebook->bank = metric->omega ? bank_by_row(metric->rank, count) : codebook->layout;
    if (embeds(metric))
        codebook->points = LC_NEW(arena, double, count * codebook->bank.columns);
    if (codebook->type == LC_F32)
        codebook->quick = LC_NEW(arena, float, count * codebook->bank.columns);
    codebook->halves = LC_NEW(arena, double, count);
}

static void project(const lc_codebook_t *codebook, const double *prototypes)
{
    const lc_metric_t *metric = &codebook->metric;
    LC_ZERO(codebook->points, codebook->count * metric->rank);
    for (int64_t p = 0; p < codebook->count; p++) {
        const double *omega = metric->omega + lc_metric_of(metric, p) * metric->rank;
        for (int64_t j = 0; j < codebook->columns; j++)
            codebook->bank.simd->add_row(omega + j * lc_metric_width(metric), nullptr, metric->rank,
                                         prototypes[p * codebook->columns + j],
                                         codebook->points + p * metric->rank, 1);
    }
}

void lc_codebook_refresh(lc_codebook_t *codebook, int64_t prototype)
{
    const lc_weight_layout_t *bank = &codebook->bank;
    const double *point = codebook->points + prototype * bank->columns;
    double square = 0;
    bank->simd->row_product(point, nullptr, bank->columns, point, 1, &square);
    lc_set_real(codebook->halves, codebook->type, prototype, square / 2);
    codebook->reach = square > codebook->reach ? square : codebook->reach;
    if (codebook->type == LC_F32)
        bank->simd->convert((float *)codebook->quick + prototype * bank->columns, LC_F32, point,
                            LC_F64, bank->columns, nullptr, nullptr, 1);
}

void lc_codebook_fill(lc_codebook_t *codebook, double *prototypes)
{
    const lc_metric_t *metric = &codebook->metric;
    const lc_weight_layout_t *bank = &codebook->bank;
    if (!embeds(metric))
        codebook->points = prototypes;
    if (metric->omega)
        project(codebook, prototypes);
    for (int64_t j = 0; metric->roots && j < bank->columns; j++)
        for (int64_t p = 0; p < bank->functions; p++)
            codebook->points[lc_get_weight_index(bank, j, p)] =
                metric->roots[j] * prototypes[lc_get_weight_index(bank, j, p)];
    if (codebook->type == LC_F64)
        codebook->quick = codebook->points;
    codebook->reach = 0;
    if (lc_metric_is_local(metric))
        return;
    if (!lc_codebook_is_by_column(codebook)) {
        for (int64_t p = 0; p < codebook->count; p++)
            lc_codebook_refresh(codebook, p);
        return;
    }
    double *halves = codebook->halves;
    lc_layout_compute_dots(bank, codebook->points, codebook->points, halves);
    for (int64_t p = 0; p < codebook->count; p++)
        halves[p] /= 2;
}

double *lc_codebook_lay_out(const lc_codebook_t *codebook, const lc_view_t *rows, lc_arena_t *arena)
{
    const lc_weight_layout_t *layout = &codebook->layout;
    double *prototypes = LC_NEW(arena, double, codebook->count * codebook->columns);
    double *scratch = LC_NEW(arena, double, lc_max(codebook->columns * BAND_ROWS, codebook->count));
    for (int64_t first = 0; !arena->failed && first < codebook->count; first += BAND_ROWS) {
        const int64_t count = lc_min(BAND_ROWS, codebook->count - first);
        for (int64_t i = 0; i < count; i++)
            lc_view_read_row(rows, first + i, 1, scratch + i * codebook->columns, LC_F64);
        for (int64_t j = 0; j < codebook->columns; j++)
            for (int64_t i = 0; i < count; i++)
                prototypes[lc_get_weight_index(layout, j, first + i)] =
                    scratch[i * codebook->columns + j];
    }
    if (!arena->failed && codebook->metric.cosine)
        lc_layout_normalise(layout, prototypes, scratch, prototypes);
    return prototypes;
}
