/* For the tests of readers. */
#pragma once

#include "data/dataset.h"
#include "support.h"

static inline void check_rows(const lc_dataset_t *dataset, int64_t rows, int64_t columns,
                              const double *wanted)
{
    assert_int_equal(lc_dataset_rows(dataset), rows);
    assert_int_equal(lc_dataset_columns(dataset), columns);
    const lc_view_t view = lc_view_of(&dataset->matrix);
    double *row = zeros(columns, sizeof *row);
    for (int64_t i = 0; i < rows; i++) {
        lc_view_read_row(&view, i, 1, row, LC_F64);
        for (int64_t j = 0; j < columns; j++)
            NEAR(row[j], wanted[i * columns + j], 0);
    }
}

static inline const char *npy(const char *type, bool by_column, const char *shape,
                              const void *elements, size_t size)
{
    const char *header = text("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", type,
                              by_column ? "True" : "False", shape);
    char *bytes = zeros((int64_t)(11 + strlen(header) + size), 1);
    const int length = sprintf(bytes, "\x93NUMPY\1%c%c%c%s", 0, (char)strlen(header), 0, header);
    memcpy(bytes + length, elements, size);
    return file_of_bytes(bytes, (size_t)length + size);
}
