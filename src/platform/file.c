#include "platform/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int lc_file_open(const char *path, int flags, mode_t mode, int *descriptor)
{
    *descriptor = (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, mode));
    return *descriptor < 0 ? errno : 0;
}

int lc_file_open_for_reading(const char *path, int *descriptor)
{
    return lc_file_open(path, O_RDONLY, 0, descriptor);
}

int lc_file_open_standard_input(int *descriptor)
{
    *descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return *descriptor < 0 ? errno : 0;
}

/* Linux releases the descriptor even if close is interrupted, so it must not be retried. */
int lc_file_close(int descriptor)
{
    return descriptor < 0 || close(descriptor) == 0 || errno == EINTR ? 0 : errno;
}

bool lc_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

int lc_file_get_size(int descriptor, int64_t *size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    *size = S_ISREG(status.st_mode) ? status.st_size : 0;
    return 0;
}

int lc_file_read(int descriptor, void *bytes, size_t capacity, size_t *size)
{
    for (*size = 0; *size < capacity;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(read(descriptor, (char *)bytes + *size, capacity - *size));
        if (count <= 0)
            return count < 0 ? errno : 0;
        *size += (size_t)count;
    }
    return 0;
}

int lc_file_write(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, size - done));
        if (count < 0)
            return errno;
        done += (size_t)count;
    }
    return 0;
}

int lc_file_read_at(int descriptor, int64_t offset, void *bytes, int64_t size)
{
    for (int64_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            pread(descriptor, (char *)bytes + done, (size_t)(size - done), offset + done));
        if (count <= 0)
            return count < 0 ? errno : EIO;
        done += count;
    }
    return 0;
}

int lc_file_write_at(int descriptor, int64_t offset, const void *bytes, int64_t size)
{
    for (int64_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            pwrite(descriptor, (const char *)bytes + done, (size_t)(size - done), offset + done));
        if (count < 0)
            return errno;
        done += count;
    }
    return 0;
}

const char *lc_get_temp_directory(void)
{
    const char *directory = secure_getenv("TMPDIR");
    return directory && *directory ? directory : "/var/tmp";
}

int lc_file_create_scratch(int *descriptor)
{
    *descriptor = -1;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/linclass.XXXXXX", lc_get_temp_directory()) >= PATH_MAX)
        return ENAMETOOLONG;
    const int created = mkostemp(path, O_CLOEXEC);
    if (created < 0 || unlink(path) != 0) {
        const int code = errno;
        lc_file_close(created);
        return code;
    }
    *descriptor = created;
    return 0;
}
