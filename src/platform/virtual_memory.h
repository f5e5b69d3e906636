/* Requests to the virtual memory system. */
#pragma once

#include <stddef.h>

static constexpr size_t LC_HUGE_PAGE_BYTES = 2 << 20;

/* Asks for transparent huge pages in a range that is aligned to them. A refusal is ignored. */
void lc_advise_huge_pages(void *address, size_t bytes);

/* Whether the resource limits currently allow a writable mapping of `bytes`. */
bool lc_can_map_memory(size_t bytes);

/* Sleeps until the size of the address space has stopped changing, for at most 0.1 seconds. */
void lc_wait_for_stable_address_space(void);
