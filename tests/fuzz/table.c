/* The reader of tables: as it guesses, and with each choice made for it. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = file_of(bytes, size);
    use_file(path, "format=table", "perceptron");
    use_file(path, "separator=comma header=true label=1 weights=2 groups=3 missing=-", "ridge");
    use_file(path, "separator=semicolon decimal=comma categories=1 encoding=windows-1252",
             "perceptron");
    return 0;
}
