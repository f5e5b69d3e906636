/* The reader of svmlight text, and the guess at a file's format. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = file_of(bytes, size);
    use_file(path, "", "ridge");
    use_file(path, "format=svmlight index_base=1", "perceptron");
    return 0;
}
