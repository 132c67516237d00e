/* Enters this process in the list of writers, and takes it off again. */
#include "preload/logfile/writer_list.h"

#include "preload/sys/kernel.h"

#define LOG_SYSTEM_CALL KERNEL
#include "preload/format/writers.h"

static uint32_t seconds_since_boot(void)
{
    struct timespec now = {0};
    return KERNEL(SYS_clock_gettime, CLOCK_BOOTTIME, &now) == 0 ? (uint32_t)now.tv_sec : UINT32_MAX;
}

WriterEntry writer_list_start(LogWriters *writers, int fd)
{
    struct stat status = {0};
    KERNEL(SYS_fstat, fd, &status);
    *writers = (LogWriters){
        .is_in_use = true, .pid_namespace = log_own_pid_namespace(), .inode = (uint32_t)status.st_ino};
    WriterEntry entry = {.pid = kernel_pid(), .is_same_namespace = true};
    writer_list_join(writers, &entry);
    return entry;
}

static void add_unlisted(LogWriters *writers)
{
    __atomic_fetch_add(&writers->join_count, 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&writers->unlisted_count, 1, __ATOMIC_SEQ_CST);
}

void writer_list_expect_child(LogWriters *writers)
{
    add_unlisted(writers);
}

/* The parent of a child in a new pid namespace lies outside it, and getppid() then gives 0. */
WriterEntry writer_list_entry_of_child(WriterEntry parent, uint32_t pid, bool is_expected)
{
    return (WriterEntry){
        .state = is_expected ? WRITER_EXPECTED : WRITER_ABSENT,
        .pid = pid,
        .is_same_namespace = is_expected && parent.is_same_namespace && KERNEL(SYS_getppid) > 0,
    };
}

/* Takes a free place or, if `may_replace_dead`, also that of a process which died without leaving. */
static bool take_place(LogWriters *writers, WriterEntry *entry, bool may_replace_dead)
{
    for (entry->index = 0; entry->index < LOG_MAX_LISTED_WRITERS; entry->index++) {
        uint32_t *place = &writers->pids[entry->index];
        uint32_t pid = __atomic_load_n(place, __ATOMIC_SEQ_CST);
        if ((!pid || (may_replace_dead && log_pid_is_unused(pid))) &&
            __atomic_compare_exchange_n(place, &pid, entry->pid, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            return true;
    }
    return false;
}

/* The process counts as unlisted until its pid is in place, so at no moment is it missing from both. */
void writer_list_join(LogWriters *writers, WriterEntry *entry)
{
    if (entry->state == WRITER_ABSENT)
        add_unlisted(writers);
    entry->state = WRITER_UNLISTED;
    entry->is_same_namespace = entry->is_same_namespace || log_writers_share_namespace(writers);
    __atomic_store_n(&writers->last_join_boot_s, seconds_since_boot(), __ATOMIC_SEQ_CST);
    if (entry->is_same_namespace && (take_place(writers, entry, false) || take_place(writers, entry, true))) {
        entry->state = WRITER_LISTED;
        __atomic_fetch_sub(&writers->unlisted_count, 1, __ATOMIC_SEQ_CST);
    }
}

void writer_list_leave(LogWriters *writers, WriterEntry *entry)
{
    if (entry->state == WRITER_LISTED)
        __atomic_store_n(&writers->pids[entry->index], 0, __ATOMIC_SEQ_CST);
    else if (entry->state != WRITER_ABSENT)
        __atomic_fetch_sub(&writers->unlisted_count, 1, __ATOMIC_SEQ_CST);
    entry->state = WRITER_ABSENT;
}
