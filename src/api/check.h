/* Checks of the arguments to exported functions. */
#pragma once

#include "runtime/error.h"

#define LC_REQUIRE(pointer)                                                                        \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return LC_FAIL(error, LC_ERROR_ARGUMENT, "%s: `%s` is NULL", __func__, #pointer);      \
    } while (0)

/* For the argument that receives a new handle, which stays nullptr after any failure. */
#define LC_REQUIRE_RESULT(pointer)                                                                 \
    do {                                                                                           \
        LC_REQUIRE(pointer);                                                                       \
        *(pointer) = nullptr;                                                                      \
    } while (0)
