/*
 * The calls that set a limit on memory, under which even a small allocation can fail, and the recorder must
 * be frugal.
 */
#include "preload/record/failures.h"
#include "preload/sys/pages.h"
#include "preload/sys/real.h"

#include <sys/resource.h>
#include <sys/types.h>

static void after_setting(int result, int resource, const void *limit)
{
    if (result == 0 && limit && failures_follow_from_limit(resource)) {
        failures_expect_small();
        pages_read_limits();
    }
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    int result = REAL(setrlimit)(resource, limit);
    after_setting(result, (int)resource, limit);
    return result;
}

EXPORTED int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
                     struct rlimit *old)
{
    int result = REAL(prlimit)(pid, resource, limit, old);
    after_setting(result, (int)resource, limit);
    return result;
}

EXPORTED int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    int result = REAL(setrlimit64)(resource, limit);
    after_setting(result, (int)resource, limit);
    return result;
}

EXPORTED int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
                       struct rlimit64 *old)
{
    int result = REAL(prlimit64)(pid, resource, limit, old);
    after_setting(result, (int)resource, limit);
    return result;
}
