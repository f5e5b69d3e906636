/* /proc/self/cgroup gives the group's path in each hierarchy, and /proc/self/mountinfo gives the
 * directory at which a subtree of that hierarchy is mounted. See cgroups(7) and proc(5). */
#include "platform/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Version 1 reports "no memory limit" as a value near INT64_MAX. */
static constexpr double UNLIMITED_BYTES = 0x1p62;

typedef struct group {
    int version;
    char path[PATH_MAX];       /* in the hierarchy; empty for its root */
    char directory[PATH_MAX];  /* in the file system */
    size_t mount_point_length; /* the prefix of `directory` above which no ancestor is visible */
} group_t;

typedef struct limit {
    double value;
    int depth; /* of the outermost group that sets `value`; the hierarchy's root has depth 0 */
} limit_t;

typedef double (*read_limit_fn)(const group_t *group);

static FILE *open_file(const char *directory, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", directory, name);
    return length < PATH_MAX ? fopen(path, "re") : nullptr;
}

static bool read_line(FILE *file, char line[static PATH_MAX])
{
    if (!fgets(line, PATH_MAX, file))
        return false;
    line[strcspn(line, "\n")] = '\0';
    return true;
}

/* Searches a comma-separated list, and overwrites its separators. */
static bool contains_item(char *list, const char *item)
{
    while (list)
        if (strcmp(strsep(&list, ","), item) == 0)
            return true;
    return false;
}

/* Splits the first `count` fields from `text`. Returns false if it has fewer. */
static bool split_fields(char **text, const char *separator, char **fields, int count)
{
    for (int i = 0; i < count; i++)
        fields[i] = strsep(text, separator);
    return fields[count - 1] != nullptr;
}

/* Decodes octal escapes such as "\040" in place. */
static char *unescape_path(char *path)
{
    char *output = path;
    for (const char *input = path; *input; output++) {
        const bool is_escape = *input == '\\' && strspn(input + 1, "01234567") >= 3;
        *output = is_escape ? (char)((input[1] - '0') * 64 + (input[2] - '0') * 8 + input[3] - '0')
                            : *input;
        input += is_escape ? 4 : 1;
    }
    *output = '\0';
    return path;
}

/* Sets `version` and `path`. A controller is in version 2 unless a version 1 hierarchy lists it. */
static bool find_group_path(const char *root, const char *controller, group_t *group)
{
    enum { HIERARCHY_ID, CONTROLLERS, FIELD_COUNT };
    FILE *file = open_file(root, "proc/self/cgroup");
    if (!file)
        return false;
    for (char line[PATH_MAX]; group->version != 1 && read_line(file, line);) {
        char *path = line;
        char *fields[FIELD_COUNT];
        if (!split_fields(&path, ":", fields, FIELD_COUNT) || !path)
            continue;
        const bool is_unified = *fields[CONTROLLERS] == '\0';
        if (is_unified || contains_item(fields[CONTROLLERS], controller)) {
            group->version = is_unified ? 2 : 1;
            (void)snprintf(group->path, PATH_MAX, "%s", strcmp(path, "/") == 0 ? "" : path);
        }
    }
    (void)fclose(file);
    return group->version != 0;
}

/* `description` is the part of a mountinfo line after " - ". */
static bool is_hierarchy_mount(char *description, const char *controller, int version)
{
    enum { TYPE, SOURCE, OPTIONS, FIELD_COUNT };
    char *fields[FIELD_COUNT];
    if (!split_fields(&description, " ", fields, FIELD_COUNT))
        return false;
    return version == 2
               ? strcmp(fields[TYPE], "cgroup2") == 0
               : strcmp(fields[TYPE], "cgroup") == 0 && contains_item(fields[OPTIONS], controller);
}

/* Sets `directory` if the mount that `line` describes contains the group. */
static bool match_mount(const char *root, const char *controller, char *line, group_t *group)
{
    enum { SUBTREE = 3, MOUNT_POINT, FIELD_COUNT };
    char *fields[FIELD_COUNT];
    char *separator = strstr(line, " - ");
    if (!separator || !is_hierarchy_mount(separator + strlen(" - "), controller, group->version) ||
        !split_fields(&line, " ", fields, FIELD_COUNT))
        return false;
    const char *subtree = unescape_path(fields[SUBTREE]);
    const size_t length = strcmp(subtree, "/") == 0 ? 0 : strlen(subtree);
    if (strncmp(group->path, subtree, length) != 0 || !strchr("/", group->path[length]))
        return false;
    const char *mount_point = unescape_path(fields[MOUNT_POINT]);
    group->mount_point_length = strlen(root) + strlen(mount_point);
    return snprintf(group->directory, PATH_MAX, "%s%s%s", root, mount_point, group->path + length) <
           PATH_MAX;
}

static bool find_group_directory(const char *root, const char *controller, group_t *group)
{
    FILE *file = open_file(root, "proc/self/mountinfo");
    if (!file)
        return false;
    bool is_found = false;
    for (char line[PATH_MAX]; !is_found && read_line(file, line);)
        is_found = match_mount(root, controller, line, group);
    (void)fclose(file);
    return is_found;
}

/* The first line of one of the group's files, or "" if it cannot be read. */
static char *read_setting(const group_t *group, const char *name, char line[static PATH_MAX])
{
    FILE *file = open_file(group->directory, name);
    if (!file || !read_line(file, line))
        line[0] = '\0';
    if (file)
        (void)fclose(file);
    return line;
}

/* INFINITY for "max", "-1" and "". */
static double parse_limit(const char *text)
{
    const double value = (double)strtoll(text, nullptr, 10);
    return value > 0 && value < UNLIMITED_BYTES ? value : (double)INFINITY;
}

/* Above memory.high the kernel throttles the group, so that is a limit too. */
static double read_memory_limit(const group_t *group)
{
    char line[PATH_MAX];
    if (group->version == 1)
        return parse_limit(read_setting(group, "memory.limit_in_bytes", line));
    const double hard_limit = parse_limit(read_setting(group, "memory.max", line));
    return fmin(hard_limit, parse_limit(read_setting(group, "memory.high", line)));
}

static double read_cpu_quota(const group_t *group)
{
    char line[PATH_MAX];
    const double quota = parse_limit(
        read_setting(group, group->version == 1 ? "cpu.cfs_quota_us" : "cpu.max", line));
    if (isinf(quota))
        return INFINITY;
    const double period =
        parse_limit(group->version == 1 ? read_setting(group, "cpu.cfs_period_us", line)
                                        : line + strcspn(line, " "));
    return isinf(period) ? (double)INFINITY : ceil(quota / period);
}

/* Counts the CPUs in a list such as "0-3,8". */
static double read_cpuset_size(const group_t *group)
{
    char line[PATH_MAX];
    char *list =
        read_setting(group, group->version == 1 ? "cpuset.cpus" : "cpuset.cpus.effective", line);
    if (*list == '\0')
        return INFINITY;
    long cpu_count = 0;
    while (list) {
        char *end = nullptr;
        const long first = strtol(strsep(&list, ","), &end, 10);
        cpu_count += *end == '-' ? strtol(end + 1, nullptr, 10) - first + 1 : 1;
    }
    return (double)cpu_count;
}

static int get_depth(const char *path)
{
    int depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* The minimum over the group and its visible ancestors, ignoring those below `max_depth`. */
static limit_t find_min_limit(const char *root, const char *controller, read_limit_fn read_limit,
                              int max_depth)
{
    limit_t minimum = {INFINITY, 0};
    group_t group = {0};
    if (!find_group_path(root, controller, &group) ||
        !find_group_directory(root, controller, &group))
        return minimum;
    for (int depth = get_depth(group.path);; depth--) {
        const double value = depth <= max_depth ? read_limit(&group) : (double)INFINITY;
        if (value <= minimum.value)
            minimum = (limit_t){value, depth};
        char *last_separator = strrchr(group.directory + group.mount_point_length, '/');
        if (!last_separator)
            return minimum;
        *last_separator = '\0';
    }
}

static double find_cpu_limit(const char *root, int max_depth)
{
    return fmin(find_min_limit(root, "cpu", read_cpu_quota, max_depth).value,
                find_min_limit(root, "cpuset", read_cpuset_size, max_depth).value);
}

lc_cgroup_limits_t lc_read_cgroup_limits(const char *root)
{
    const limit_t memory = find_min_limit(root, "memory", read_memory_limit, INT_MAX);
    return (lc_cgroup_limits_t){.memory_bytes = memory.value,
                                .cpu_count = find_cpu_limit(root, INT_MAX),
                                .memory_group_cpu_count = isinf(memory.value)
                                                              ? (double)INFINITY
                                                              : find_cpu_limit(root, memory.depth)};
}
