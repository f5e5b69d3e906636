/* Reading data files. */
#include "api/check.h"
#include "io/read.h"

#include <stdlib.h>

static lc_status_t choose_params(const lc_params_t *given, lc_params_t *chosen, lc_error_t **error)
{
    *chosen = lc_reader_params();
    if (given && given->options != chosen->options)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "these are the options of %s, not of a reader",
                       given->kind_name);
    *chosen = given ? *given : *chosen;
    return LC_OK;
}

lc_status_t lc_dataset_read(const char *path, const lc_params_t *params, lc_dataset_t **dataset,
                            lc_error_t **error)
{
    LC_REQUIRE_RESULT(dataset);
    LC_REQUIRE(path);
    lc_params_t chosen;
    LC_TRY(choose_params(params, &chosen, error));
    return lc_read_dataset(path, &chosen, dataset, error);
}

lc_status_t lc_reader_open(const char *path, const lc_params_t *params, lc_reader_t **reader,
                           lc_error_t **error)
{
    LC_REQUIRE_RESULT(reader);
    LC_REQUIRE(path);
    lc_params_t chosen;
    LC_TRY(choose_params(params, &chosen, error));
    lc_reader_t *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return LC_FAIL_MEMORY(error);
    const lc_status_t status = lc_reader_begin(fresh, path, &chosen, error);
    if (status == LC_OK)
        *reader = fresh;
    else
        lc_reader_free(fresh);
    return status;
}

lc_status_t lc_reader_next(lc_reader_t *reader, int64_t rows, int64_t bytes, lc_dataset_t **batch,
                           lc_error_t **error)
{
    LC_REQUIRE_RESULT(batch);
    LC_REQUIRE(reader);
    if (rows < 0 || bytes < 0)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the size of a batch is negative");
    const lc_quota_t quota = {rows ? rows : INT64_MAX, bytes ? bytes : INT64_MAX};
    return lc_reader_batch(reader, quota, batch, error);
}

int64_t lc_reader_rows(const lc_reader_t *reader)
{
    return reader ? reader->data.rows : 0;
}

const char *lc_reader_note(const lc_reader_t *reader, int32_t index)
{
    return reader ? lc_string_table_get_or_null(&reader->data.notes, index) : nullptr;
}

void lc_reader_free(lc_reader_t *reader)
{
    if (reader)
        lc_reader_end(reader);
    free(reader);
}
