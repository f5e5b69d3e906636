#include "platform/virtual_memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static constexpr int SAMPLE_INTERVAL_MICROSECONDS = 5000;
static constexpr int MAX_SAMPLE_COUNT = 20;

void lc_advise_huge_pages(void *address, size_t bytes)
{
    (void)madvise(address, bytes, MADV_HUGEPAGE);
}

bool lc_can_map_memory(size_t bytes)
{
    void *mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return mapping != MAP_FAILED && munmap(mapping, bytes) == 0;
}

/* Returns 0 if unknown. Avoids stdio, whose allocations would change the result. */
static long get_mapped_page_count(void)
{
    char text[32] = "";
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    return length > 0 ? strtol(text, nullptr, 10) : 0;
}

void lc_wait_for_stable_address_space(void)
{
    for (int i = 0; i < MAX_SAMPLE_COUNT; i++) {
        const long page_count = get_mapped_page_count();
        usleep(SAMPLE_INTERVAL_MICROSECONDS);
        if (get_mapped_page_count() == page_count)
            return;
    }
}
