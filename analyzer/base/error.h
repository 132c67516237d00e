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

GQuark heapprof_error_quark(void);
