/* Saving and loading, also as the models of LIBSVM and LIBLINEAR. */
#include "api/handle.h"
#include "io/exchange/exchange.h"
#include "io/model_file.h"
#include "model/predict.h"

lc_status_t lc_model_save(const lc_model_t *model, const char *path, lc_error_t **error)
{
    LC_REQUIRE(model);
    LC_REQUIRE(path);
    return lc_model_write_file(model, path, error);
}

int64_t lc_model_byte_count(const lc_model_t *model)
{
    return model ? (int64_t)lc_model_encoded_size(model) : 0;
}

lc_status_t lc_model_to_bytes(const lc_model_t *model, void *bytes, int64_t capacity,
                              lc_error_t **error)
{
    LC_REQUIRE(model);
    LC_TRY(lc_check_capacity(bytes, capacity, lc_model_byte_count(model), 1, error));
    lc_model_encode(model, bytes);
    return LC_OK;
}

lc_status_t lc_model_load(const char *path, lc_model_t **model, lc_error_t **error)
{
    LC_REQUIRE_RESULT(model);
    LC_REQUIRE(path);
    LC_TRY(lc_start_model(model, error));
    return lc_deliver_model(lc_model_read_file(*model, path, error), model);
}

lc_status_t lc_model_from_bytes(const void *bytes, int64_t count, lc_model_t **model,
                                lc_error_t **error)
{
    LC_REQUIRE_RESULT(model);
    LC_REQUIRE(bytes);
    LC_TRY(lc_start_model(model, error));
    return lc_deliver_model(lc_model_decode(*model, bytes, (size_t)lc_max(count, 0), error), model);
}

lc_status_t lc_model_import(const char *path, int64_t columns, lc_model_t **model,
                            lc_error_t **error)
{
    LC_REQUIRE_RESULT(model);
    LC_REQUIRE(path);
    if (columns < 0 || columns > LC_MAX_COLUMNS)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "columns must be from 0 to %d, not %" PRId64,
                       LC_MAX_COLUMNS, columns);
    LC_TRY(lc_start_model(model, error));
    return lc_deliver_model(lc_import_file(*model, path, columns, error), model);
}

lc_status_t lc_model_export(const lc_model_t *model, const char *path, const char *format,
                            const char **caveat, lc_error_t **error)
{
    LC_REQUIRE(model);
    LC_REQUIRE(format);
    LC_REQUIRE(path);
    return lc_export_file(model, format, path, caveat, error);
}
