/* The importer of LIBSVM's and LIBLINEAR's models. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    lc_model_t *model = nullptr;
    lc_error_t *error = nullptr;
    const lc_status_t status = lc_model_import(file_of(bytes, size), 0, &model, &error);
    REQUIRE((status == LC_OK) == (model != nullptr));
    use_model(model);
    lc_model_free(model);
    lc_error_free(error);
    return 0;
}
