/* The error domain of everything outside the recorder. */
#include "analyzer/error.h"

GQuark heapprof_error_quark(void)
{
    return g_quark_from_static_string("heapprof-error");
}
