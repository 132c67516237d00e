/* The error domain of everything outside the recorder. */
#pragma once

#include <glib.h>

#define HEAPPROF_ERROR (heapprof_error_quark())

typedef enum {
    HEAPPROF_ERROR_BAD_LOG,   /* exit status 1 */
    HEAPPROF_ERROR_BAD_INPUT, /* exit status 1 */
    HEAPPROF_ERROR_SYSTEM,    /* exit status 1 */
    HEAPPROF_ERROR_USAGE,     /* exit status 2 */
} HeapprofError;

static inline GQuark heapprof_error_quark(void)
{
    return g_quark_from_static_string("heapprof-error");
}

/* Sets the error and gives false. `kind` is the end of a HeapprofError's name. */
#define FAIL(error, kind, ...) (g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_##kind, __VA_ARGS__), false)

/* The same, but gives NULL. */
#define FAIL_NULL(error, kind, ...) ((void)FAIL(error, kind, __VA_ARGS__), NULL)
