/* The error domain of everything outside the recorder. */
#include "analyzer/base/error.h"

GQuark heapprof_error_quark(void)
{
    return g_quark_from_static_string("heapprof-error");
}
