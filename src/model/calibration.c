#include "model/calibration.h"

static constexpr int MARKS = 10;

/* The probability that LIBSVM gives beyond its first and last marks. */
#define OUTER_PROBABILITY 0.001

int64_t lc_map_size(lc_map_t map, int64_t functions)
{
    const int64_t sizes[LC_MAP_COUNT] = {[LC_MAP_FITTED] = 2 * functions + 1,
                                         [LC_MAP_LIBSVM] = 2 * functions,
                                         [LC_MAP_MARKS] = MARKS,
                                         [LC_MAP_LAPLACE] = 1};
    return sizes[map];
}

void lc_apply_lines(const lc_calibration_t *calibration, int64_t functions, const double *margins,
                    double *out)
{
    const lc_line_t *lines = lc_calibration_lines(calibration);
    const double most = DBL_MAX / 2;
    for (int64_t k = 0; k < functions; k++) {
        const double value = lines[k].slope * margins[k] + lines[k].offset;
        const double floored = value > -most ? value : -most;
        out[k] = floored < most ? floored : most;
    }
}

double lc_apply_marks(const lc_calibration_t *calibration, double margin)
{
    for (int i = 0; i < MARKS; i++)
        if (margin < calibration->values[i])
            return i == 0 ? OUTER_PROBABILITY : (double)i / MARKS;
    return 1 - OUTER_PROBABILITY;
}
