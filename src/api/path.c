/* Regularisation paths. */
#include "meta/path.h"
#include "api/handle.h"
#include "linalg/blas.h"
#include "select/search.h"

static lc_status_t check_count(int32_t count, lc_error_t **error)
{
    return count > 0 ? LC_OK
                     : LC_FAIL(error, LC_ERROR_ARGUMENT, "count must be >= 1; got %d", count);
}

static lc_status_t create_and_fit(lc_model_t **models, const lc_dataset_t *dataset,
                                  const lc_params_t *params, const double *values, int32_t count,
                                  lc_error_t **error)
{
    LC_TRY(lc_blas_reserve(error));
    for (int32_t i = 0; i < count; i++)
        LC_TRY(lc_start_model(&models[i], error));
    return lc_fit_path(models, dataset, params, values, count, error);
}

lc_status_t lc_path_fit(const lc_dataset_t *dataset, const lc_params_t *params,
                        const double *values, int32_t count, lc_model_t **models,
                        lc_error_t **error)
{
    LC_TRY(check_count(count, error));
    LC_REQUIRE(models);
    for (int32_t i = 0; i < count; i++)
        models[i] = nullptr;
    LC_REQUIRE(dataset);
    LC_REQUIRE(params);
    LC_REQUIRE(values);
    const lc_status_t status = create_and_fit(models, dataset, params, values, count, error);
    for (int32_t i = 0; i < count; i++)
        lc_deliver_model(status, &models[i]);
    return status;
}

lc_status_t lc_path_get_default_values(const lc_dataset_t *dataset, const lc_params_t *params,
                                       double *values, int32_t count, lc_error_t **error)
{
    LC_TRY(check_count(count, error));
    LC_REQUIRE(dataset);
    LC_REQUIRE(params);
    LC_REQUIRE(values);
    LC_TRY(lc_check_path_options(params, error));
    LC_TRY(lc_blas_reserve(error));
    lc_call_state_t call;
    lc_context_t context = lc_fit_context_begin(&call, params);
    const lc_status_t status =
        lc_build_default_path(values, count, params, dataset, context, error);
    lc_blas_context_end(&context);
    return status;
}
