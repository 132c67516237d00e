/* Takes the place of this folder on processors other than x86-64. */
#include "analyzer/base/error.h"
#include "companion/attach/attachment.h"

char *attachment_record(const AttachmentPlan *plan, GError **error)
{
    g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM,
                "cannot attach to process %d: attaching works only on x86-64; start the program with "
                "'heapprof record'",
                plan->pid);
    return NULL;
}
