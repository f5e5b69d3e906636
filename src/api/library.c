/* The version, errors and kinds. */
#include "linalg/blas.h"
#include "simd/simd.h"
#include "train/kind.h"

const char *lc_version(void)
{
    return LC_VERSION;
}

const char *lc_instruction_set(void)
{
    return lc_simd()->name;
}

const char *lc_blas_core(void)
{
    return lc_blas_core_name();
}

lc_status_t lc_error_status(const lc_error_t *error)
{
    return error ? error->status : LC_OK;
}

const char *lc_error_message(const lc_error_t *error)
{
    return error ? error->message : "";
}

void lc_error_free(lc_error_t *error)
{
    lc_error_destroy(error);
}

const char *lc_kind_name(int32_t index)
{
    return lc_kind_at(index) ? lc_kind_at(index)->name : nullptr;
}

const char *lc_kind_help(int32_t index)
{
    return lc_kind_at(index) ? lc_kind_at(index)->help : nullptr;
}
