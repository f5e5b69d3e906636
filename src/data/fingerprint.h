/* A hash that tells whether two runs were given the same rows. */
#pragma once

#include "data/dataset.h"

/* Hashes the non-zero values, labels and weights. The hash is a sum over the rows modulo 2^32, so
 * the hashes of shards add up to that of the whole, however the rows are ordered or stored. */
lc_status_t lc_dataset_compute_fingerprint(const lc_dataset_t *dataset, uint32_t *fingerprint,
                                           lc_error_t **error);

/* The CRC-32 of `text` and its terminator, continued from `seed`. */
uint32_t lc_hash_text(uint32_t seed, const char *text);
