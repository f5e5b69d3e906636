/* The readers of CoNLL columns and CRFsuite attributes, and the guess between them. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = file_of(bytes, size);
    use_file(path, "format=sequences", "tagger");
    use_file(path, "format=conll", "perceptron");
    use_file(path, "format=conll fields=2", "tagger");
    use_file(path, "format=crfsuite", "tagger");
    return 0;
}
