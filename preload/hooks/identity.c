/*
 * The calls that give up root. The process keeps its log, but the programs that it runs next need a folder
 * that they can write to.
 */
#include "preload/logfile/log_path.h"
#include "preload/record/process.h"
#include "preload/sys/deep.h"
#include "preload/sys/real.h"

#include <unistd.h>

static void prepare_for(void *uid)
{
    log_path_prepare_for_user(*(uid_t *)uid);
}

static void before_becoming(uid_t uid)
{
    if (uid != 0 && uid != (uid_t)-1 && KERNEL(SYS_geteuid) == 0 && process_prepare())
        deep_run(prepare_for, &uid);
}

EXPORTED int setuid(uid_t uid)
{
    before_becoming(uid);
    return REAL(setuid)(uid);
}

/*
 * Only the real user matters. If just the effective one changes, the next program counts as set-user-id, and
 * the loader does not preload the recorder.
 */
EXPORTED int setreuid(uid_t real_uid, uid_t effective_uid)
{
    before_becoming(real_uid);
    return REAL(setreuid)(real_uid, effective_uid);
}

EXPORTED int setresuid(uid_t real_uid, uid_t effective_uid, uid_t saved_uid)
{
    before_becoming(real_uid);
    return REAL(setresuid)(real_uid, effective_uid, saved_uid);
}
