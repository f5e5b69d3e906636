/* Control group limits, read from a fake file tree, and the default memory budget. */
#include "support.h"

#include "platform/cgroup.h"
#include "runtime/memory_budget.h"

#include <ftw.h>
#include <sys/stat.h>

static constexpr double GIB = 1 << 30;

static const char *get_root(void)
{
    return scratch_path("root");
}

static void write_file(const char *relative_path, const char *contents)
{
    char *path = (char *)text("%s/%s", get_root(), relative_path);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = create_file(path);
    fputs(contents, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

/* Also removes the tree. */
static void assert_limits(double memory_bytes, double cpu_count, double memory_group_cpu_count)
{
    const lc_cgroup_limits_t limits = lc_read_cgroup_limits(get_root());
    nftw(get_root(), remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    assert_true(limits.memory_bytes == memory_bytes);
    assert_true(limits.cpu_count == cpu_count);
    assert_true(limits.memory_group_cpu_count == memory_group_cpu_count);
}

TEST(missing_or_malformed_files_mean_no_limits)
{
    assert_limits(INFINITY, INFINITY, INFINITY);
    write_file("proc/self/cgroup", "garbage\n1:\n0::/a\n");
    write_file("proc/self/mountinfo",
               " - \n1 2 - cgroup2 none rw\n1 2 0:1 / /c rw - cgroup2 x rw\n");
    write_file("c/a/memory.max", "\n");
    write_file("c/a/cpu.max", "100000\n");
    assert_limits(INFINITY, INFINITY, INFINITY);
}

TEST(nested_v2_limits_are_the_minimum_over_ancestors)
{
    write_file("proc/self/cgroup", "0::/slurm/job/task\n");
    write_file("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                      "30 22 0:26 / /my\\040cg rw shared:4 - cgroup2 cgroup2 rw\n");
    write_file("my cg/slurm/memory.max", "8589934592\n");
    write_file("my cg/slurm/cpu.max", "750000 100000\n");
    write_file("my cg/slurm/job/memory.max", "max\n");
    write_file("my cg/slurm/job/memory.high", "4294967296\n");
    write_file("my cg/slurm/job/cpuset.cpus.effective", "0-3,8,10\n");
    write_file("my cg/slurm/job/task/memory.max", "17179869184\n");
    write_file("my cg/slurm/job/task/cpu.max", "150000 100000\n");
    assert_limits(4 * GIB, 2, 6);
}

TEST(v1_controllers_take_precedence_in_a_hybrid_hierarchy)
{
    write_file("proc/self/cgroup", "0::/\n5:cpuacct,cpu:/a/b\n4:memory:/a/b\n3:cpuset:/\n");
    write_file("proc/self/mountinfo", "1 0 0:1 / /unified rw - cgroup2 cgroup2 rw\n"
                                      "2 0 0:2 / /cpuset rw - cgroup cgroup rw,cpuset\n"
                                      "3 0 0:3 / /cpu rw - cgroup cgroup rw,cpuacct,cpu\n"
                                      "4 0 0:4 / /memory rw - cgroup cgroup rw,memory\n");
    write_file("cpuset/cpuset.cpus", "0-63\n");
    write_file("cpu/a/cpu.cfs_quota_us", "150000\n");
    write_file("cpu/a/cpu.cfs_period_us", "50000\n");
    write_file("cpu/a/b/cpu.cfs_quota_us", "-1\n");
    write_file("memory/a/memory.limit_in_bytes", "1073741824\n");
    write_file("memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
    assert_limits(GIB, 3, 3);
}

TEST(a_container_mounts_only_its_own_subtree)
{
    write_file("proc/self/cgroup", "4:memory:/docker/abc\n");
    write_file("proc/self/mountinfo", "3 0 0:4 /docker/ab /other rw - cgroup cgroup rw,memory\n"
                                      "4 0 0:4 /docker/abc /memory rw - cgroup cgroup rw,memory\n");
    write_file("other/memory.limit_in_bytes", "4096\n");
    write_file("memory.limit_in_bytes", "4096\n");
    write_file("memory/memory.limit_in_bytes", "2147483648\n");
    assert_limits(2 * GIB, INFINITY, INFINITY);
}

TEST(a_cgroup_namespace_has_its_limits_at_the_root)
{
    write_file("proc/self/cgroup", "0::/\n");
    write_file("proc/self/mountinfo", "1 0 0:1 / /cg rw - cgroup2 cgroup rw\n");
    write_file("cg/memory.max", "1073741824\n");
    write_file("cg/cpu.max", "50000 100000\n");
    assert_limits(GIB, 1, 1);
}

TEST(the_memory_budget_follows_the_cpu_fraction)
{
    static const struct {
        lc_resources_t resources;
        int thread_count;
        double expected_bytes;
    } cases[] = {
        {{8, INFINITY, 96 * GIB, 8}, 8, 32 * GIB},           /* the whole machine */
        {{8, INFINITY, 96 * GIB, 8}, 64, 32 * GIB},          /* more threads than CPUs */
        {{8, INFINITY, 96 * GIB, 8}, 1, 4 * GIB},            /* threads=1 */
        {{2, INFINITY, 96 * GIB, 8}, 2, 8 * GIB},            /* bound to two cores */
        {{2, INFINITY, 24 * GIB, 2}, 2, 8 * GIB},            /* a container with both limits */
        {{2, 9 * GIB, 96 * GIB, 8}, 2, 3 * GIB},             /* ulimit -v is not shared */
        {{64, INFINITY, 96 * GIB, 64}, 1, 2000 * 1048576.0}, /* the lower bounds */
        {{8, INFINITY, 4 * GIB, 8}, 1, GIB},
    };
    for (int i = 0; i < COUNT(cases); i++)
        NEAR(lc_compute_memory_budget(&cases[i].resources, cases[i].thread_count),
             cases[i].expected_bytes, 1);
}

RUN(CASE(missing_or_malformed_files_mean_no_limits),
    CASE(nested_v2_limits_are_the_minimum_over_ancestors),
    CASE(v1_controllers_take_precedence_in_a_hybrid_hierarchy),
    CASE(a_container_mounts_only_its_own_subtree),
    CASE(a_cgroup_namespace_has_its_limits_at_the_root),
    CASE(the_memory_budget_follows_the_cpu_fraction))
