/* What the fuzz targets share. Any input may be refused, but what is accepted must be safe to use.
 * Each function here takes nullptr for a handle, and then does nothing. */
#pragma once

#include <linclass.h>

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))

[[noreturn]] void give_up(const char *condition, const char *file, int line);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size,
                                 uint8_t *out, size_t room, unsigned seed);

/* The path of a file in memory. The next call but one replaces its contents. */
const char *file_of(const void *bytes, size_t size);

/* A reader's options, for a model or for nullptr, with NAME=VALUE settings parted by spaces. */
lc_params_t *reader_of(const lc_model_t *model, const char *settings);

/* Predicts every output, lists every array, exports, saves and loads again, and trains on. */
void use_model(const lc_model_t *model);

/* Reads a file, in batches and whole, and looks at all that it gave. If that is small, it fits a
 * `kind` to it, and reads the file again for that model. */
void use_file(const char *path, const char *settings, const char *kind);
