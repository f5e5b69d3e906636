#include "platform/file_mapping.h"

#include "platform/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

int lc_file_map(lc_mapping_t *mapping, int descriptor, size_t size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    void *bytes = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (bytes == MAP_FAILED)
        return errno;
    *mapping = (lc_mapping_t){bytes, size, fcntl(descriptor, F_DUPFD_CLOEXEC, 0), status.st_mtim};
    return mapping->descriptor < 0 ? errno : 0;
}

void lc_file_unmap(lc_mapping_t *mapping)
{
    if (mapping->bytes) {
        munmap(mapping->bytes, mapping->size);
        lc_file_close(mapping->descriptor);
    }
    *mapping = (lc_mapping_t){};
}

int lc_file_detect_modification(const lc_mapping_t *mapping, bool *is_modified)
{
    struct stat status;
    if (fstat(mapping->descriptor, &status) != 0)
        return errno;
    *is_modified = (size_t)status.st_size != mapping->size ||
                   status.st_mtim.tv_sec != mapping->modification_time.tv_sec ||
                   status.st_mtim.tv_nsec != mapping->modification_time.tv_nsec;
    return 0;
}
