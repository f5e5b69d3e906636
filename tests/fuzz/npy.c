/* The reader of NumPy arrays, as rows and as their labels. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static char labelled[64];
    const char *path = file_of(bytes, size);
    snprintf(labelled, sizeof labelled, "labels=%s", path);
    use_file(path, labelled, "ridge");
    use_file(path, "mmap=true", "one-class");

    /* An array of strings cannot be rows, so it also labels three of another file. */
    const char rows[] = "1:1\n2:1\n1:2\n";
    use_file(file_of(rows, strlen(rows)), labelled, "ridge");
    return 0;
}
