/* The sections that add to the decision rule. */
#include "io/sections.h"

static void transfer_places(lc_archive_t *archive, lc_decision_t *decision)
{
    const int32_t count = decision->trained_count;
    const size_t section = lc_archive_open_section(archive, "ORDR");
    const int32_t *places = decision->places =
        lc_archive_array(archive, decision->places, count, sizeof *places);
    lc_archive_require(archive, count > 0 && decision->scheme != LC_SCHEME_CHAIN);
    bool *taken = archive->source ? LC_NEW(archive->arena, bool, count) : nullptr;
    for (int32_t k = 0; taken && places && k < count; k++)
        if (lc_archive_require(archive, places[k] >= 0 && places[k] < count && !taken[places[k]]))
            taken[places[k]] = true;
    lc_archive_close_section(archive, section);
}

static bool suits(lc_map_t map, const lc_decision_t *decision)
{
    const lc_scheme_t scheme = decision->scheme;
    if (map == LC_MAP_LAPLACE)
        return scheme == LC_SCHEME_VALUES;
    if (map == LC_MAP_FITTED)
        return scheme != LC_SCHEME_VALUES && scheme != LC_SCHEME_CHAIN;
    return decision->places &&
           (scheme == LC_SCHEME_BINARY || (scheme == LC_SCHEME_OVO && map == LC_MAP_LIBSVM));
}

static void transfer_map(lc_archive_t *archive, lc_decision_t *decision)
{
    lc_calibration_t *calibration = &decision->calibration;
    const size_t section = lc_archive_open_section(archive, "PROB");
    calibration->map = (lc_map_t)lc_archive_integer(archive, calibration->map, 1, LC_MAP_COUNT - 1);
    lc_archive_require(archive, suits(calibration->map, decision));
    calibration->values =
        lc_transfer_finite(archive, calibration->values,
                           lc_map_size(calibration->map, lc_decision_functions(decision)));
    lc_archive_close_section(archive, section);
}

void lc_transfer_calibration(lc_archive_t *archive, lc_decision_t *decision)
{
    if (lc_has_section(archive, "ORDR", decision->places != nullptr))
        transfer_places(archive, decision);
    if (lc_has_section(archive, "PROB", decision->calibration.map != LC_MAP_NONE))
        transfer_map(archive, decision);
}
