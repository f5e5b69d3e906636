#include "platform/file_save.h"

#include "platform/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static constexpr int MAX_SYMLINK_DEPTH = 40;
static constexpr int MAX_NAME_ATTEMPTS = 1000;

typedef struct destination {
    char path[PATH_MAX];      /* with the symbolic links of its last component resolved */
    char directory[PATH_MAX]; /* the prefix of `path` up to its last slash */
    bool is_descriptor;       /* `path` is /proc/PID/fd/N, which denotes an open file */
} destination_t;

typedef struct contents {
    const void *bytes;
    size_t size;
} contents_t;

/* A relative `path` starts from the current `directory` of the destination. */
static int set_path(destination_t *destination, const char *path)
{
    const char *prefix = *path == '/' ? "" : destination->directory;
    if (snprintf(destination->path, PATH_MAX, "%s%s", prefix, path) >= PATH_MAX)
        return ENAMETOOLONG;
    const size_t length = (size_t)(strrchr(destination->path, '/') + 1 - destination->path);
    *(char *)mempcpy(destination->directory, destination->path, length) = '\0';
    return 0;
}

static bool is_on_procfs(const char *directory)
{
    struct statfs status;
    return statfs(directory, &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
}

/* realpath would fail on a dangling link, and would resolve a descriptor to its file's name. */
static int resolve_destination(const char *path, destination_t *destination)
{
    *destination = (destination_t){.directory = "./"};
    int code = set_path(destination, path);
    for (int depth = 0; code == 0 && depth < MAX_SYMLINK_DEPTH; depth++) {
        char target[PATH_MAX] = "";
        if (readlink(destination->path, target, sizeof target - 1) < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        destination->is_descriptor = is_on_procfs(destination->directory);
        if (destination->is_descriptor)
            return 0;
        code = set_path(destination, target);
    }
    return code ? code : ELOOP;
}

/* Returns the first error: `code`, or else that of closing. */
static int close_after(int code, int descriptor)
{
    const int close_code = lc_file_close(descriptor);
    return code ? code : close_code;
}

static int write_and_sync(int descriptor, contents_t contents)
{
    const int code = lc_file_write(descriptor, contents.bytes, contents.size);
    return code == 0 && TEMP_FAILURE_RETRY(fsync(descriptor)) != 0 ? errno : code;
}

static int append_to_path(const char *path, contents_t contents)
{
    int descriptor = -1;
    const int code = lc_file_open(path, O_WRONLY | O_APPEND, 0, &descriptor);
    return code ? code
                : close_after(lc_file_write(descriptor, contents.bytes, contents.size), descriptor);
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Reopening a descriptor of this process would give it a separate offset, and fails for a socket.
 * One of another process can only be reopened. */
static int write_to_descriptor(const destination_t *destination, const struct stat *status,
                               contents_t contents)
{
    const int descriptor =
        (int)strtol(destination->path + strlen(destination->directory), nullptr, 10);
    struct stat own_status;
    return fstat(descriptor, &own_status) == 0 && is_same_inode(status, &own_status)
               ? lc_file_write(descriptor, contents.bytes, contents.size)
               : append_to_path(destination->path, contents);
}

/* Allocates the blocks first, so that a full disk leaves the old contents intact. */
static int overwrite_descriptor(int descriptor, off_t old_size, contents_t contents)
{
    const off_t size = (off_t)contents.size;
    int code = 0;
    do
        code = size > 0 ? posix_fallocate(descriptor, 0, size) : 0;
    while (code == EINTR);
    if (TEMP_FAILURE_RETRY(ftruncate(descriptor, code ? old_size : size)) != 0)
        return errno;
    return code ? code : write_and_sync(descriptor, contents);
}

static int overwrite_in_place(const char *path, off_t old_size, contents_t contents)
{
    int descriptor = -1;
    const int code = lc_file_open(path, O_RDWR, 0, &descriptor);
    return code ? code
                : close_after(overwrite_descriptor(descriptor, old_size, contents), descriptor);
}

/* mkstemp would ignore the umask. */
static int create_temporary(const char *directory, mode_t mode, char path[PATH_MAX],
                            int *descriptor)
{
    int code = EEXIST;
    for (int attempt = 0; code == EEXIST && attempt < MAX_NAME_ATTEMPTS; attempt++) {
        if (snprintf(path, PATH_MAX, "%s.linclass-%d-%d.tmp", directory, getpid(), attempt) >=
            PATH_MAX)
            return ENAMETOOLONG;
        code = lc_file_open(path, O_WRONLY | O_CREAT | O_EXCL, mode, descriptor);
    }
    return code;
}

/* Any failure is reported as EPERM: the cause also depends on the file system and user namespace.
 */
static int copy_ownership_and_mode(int descriptor, const struct stat *old)
{
    return fchown(descriptor, old->st_uid, old->st_gid) == 0 &&
                   fchmod(descriptor, old->st_mode & ALLPERMS) == 0
               ? 0
               : EPERM;
}

/* Makes a rename durable. Not every file system supports it, and the file is complete either way.
 */
static void sync_directory(const char *directory)
{
    int descriptor = -1;
    if (lc_file_open(directory, O_RDONLY | O_DIRECTORY, 0, &descriptor) == 0)
        fsync(descriptor);
    lc_file_close(descriptor);
}

/* `old` is nullptr if the destination does not exist. */
static int replace_atomically(const destination_t *destination, const struct stat *old,
                              contents_t contents)
{
    char temporary[PATH_MAX];
    int descriptor = -1;
    int code = create_temporary(destination->directory, old ? S_IRUSR | S_IWUSR : DEFFILEMODE,
                                temporary, &descriptor);
    if (code != 0)
        return code;
    code = old ? copy_ownership_and_mode(descriptor, old) : 0;
    code = close_after(code ? code : write_and_sync(descriptor, contents), descriptor);
    if (code == 0 && rename(temporary, destination->path) != 0)
        code = errno;
    if (code == 0)
        sync_directory(destination->directory);
    else
        unlink(temporary);
    return code;
}

static int save_regular_file(const destination_t *destination, const struct stat *old,
                             contents_t contents)
{
    const bool has_acl = getxattr(destination->path, "system.posix_acl_access", nullptr, 0) > 0;
    if (old->st_nlink == 1 && !has_acl) {
        const int code = replace_atomically(destination, old, contents);
        if (code != EPERM && code != EACCES && code != EBUSY && code != EROFS)
            return code;
    }
    return overwrite_in_place(destination->path, old->st_size, contents);
}

int lc_file_save(const char *path, const void *bytes, size_t size)
{
    const contents_t contents = {bytes, size};
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return errno;
    destination_t destination;
    const int code = resolve_destination(path, &destination);
    if (code != 0)
        return code;
    if (!exists)
        return replace_atomically(&destination, nullptr, contents);
    if (destination.is_descriptor)
        return write_to_descriptor(&destination, &status, contents);
    return S_ISREG(status.st_mode) ? save_regular_file(&destination, &status, contents)
                                   : append_to_path(path, contents);
}
