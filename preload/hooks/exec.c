/* The ways to run another program. Each is noted, so that a report can list those that left no log. */
#include "preload/hooks/exec.h"

#include "preload/format/layout.h"
#include "preload/record/process.h"
#include "preload/record/process_notes.h"
#include "preload/sys/deep.h"
#include "preload/sys/lookup.h"
#include "preload/sys/proc_file.h"
#include "preload/sys/real.h"
#include "preload/sys/settings.h"
#include "preload/sys/text.h"

#include <alloca.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint32_t flags_for(char *const *environment)
{
    const char *preload = settings_value(environment, "LD_PRELOAD=");
    return preload && strstr(preload, "heapprof") ? CHILD_HAS_PRELOAD : 0;
}

static size_t room_for(char *const *environment)
{
    enum { MOST_ENTRIES_ON_STACK = 1024 };
    size_t count = flags_for(environment) ? settings_room_to_pass_on(environment) : 0;
    return count <= MOST_ENTRIES_ON_STACK ? count : 0;
}

/*
 * Adds the run's variables to an environment that the program built, if that keeps our preload. The copy is
 * on the stack, because a child of vfork may use no other memory.
 */
#define IN_RUN(environment)                                                                                  \
    (room_for(environment) ? settings_pass_on(environment, alloca(room_for(environment) * sizeof(char *)))   \
                           : (environment))

/*
 * Whether an exec must fail because its file is missing. A shell tries each directory of PATH in turn, and we
 * do not want to end and reopen the log for each try.
 */
static bool is_absent(const char *path, bool is_searched)
{
    long result = KERNEL(SYS_faccessat, AT_FDCWD, path, F_OK);
    return result == -EFAULT ||
           ((result == -ENOENT || result == -ENOTDIR) && (!is_searched || strchr(path, '/')));
}

static void before_exec(const char *path, char *const *environment)
{
    process_note_child(kernel_pid(), path, flags_for(environment));
    process_finish(LOG_END_EXEC, 0);
}

static int after_failed_exec(int result)
{
    process_resume();
    process_note_child(kernel_pid(), "", CHILD_FAILED);
    return result;
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    if (is_absent(path, false))
        return REAL(execve)(path, arguments, environment);
    before_exec(path, environment);
    return after_failed_exec(REAL(execve)(path, arguments, IN_RUN(environment)));
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    if (is_absent(file, true))
        return REAL(execvpe)(file, arguments, environment);
    before_exec(file, environment);
    return after_failed_exec(REAL(execvpe)(file, arguments, IN_RUN(environment)));
}

static const char *name_among(char *const arguments[])
{
    return arguments && *arguments ? *arguments : "";
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
    before_exec(name_among(arguments), environment);
    return after_failed_exec(REAL(fexecve)(fd, arguments, IN_RUN(environment)));
}

EXPORTED int execveat(int fd, const char *path, char *const arguments[], char *const environment[], int flags)
{
    before_exec(name_among(arguments), environment);
    return after_failed_exec(REAL(execveat)(fd, path, arguments, IN_RUN(environment), flags));
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

typedef int Exec(const char *, char *const[], char *const[]);

static int exec_with_list(Exec *exec, const char *path, const char *first, va_list *rest,
                          bool has_environment)
{
    va_list counted;
    size_t count = 1;
    va_copy(counted, *rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(*rest, char *);
    return exec(path, arguments, has_environment ? va_arg(*rest, char *const *) : environ);
}

#define DEFINE_LISTED(name, exec, has_environment)                                                           \
    EXPORTED int name(const char *path, const char *first, ...)                                              \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        int result = exec_with_list(exec, path, first, &rest, has_environment);                              \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

DEFINE_LISTED(execl, execve, false)
DEFINE_LISTED(execle, execve, true)
DEFINE_LISTED(execlp, execvpe, false)

#define DEFINE_SPAWN(name)                                                                                   \
    EXPORTED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,               \
                      const posix_spawnattr_t *attributes, char *const arguments[],                          \
                      char *const environment[])                                                             \
    {                                                                                                        \
        pid_t child = 0;                                                                                     \
        pid = pid ? pid : &child;                                                                            \
        int error = REAL(name)(pid, path, actions, attributes, arguments, IN_RUN(environment));              \
        if (!error)                                                                                          \
            process_note_child((uint32_t)*pid, path, flags_for(environment));                                \
        return error;                                                                                        \
    }

DEFINE_SPAWN(posix_spawn)
DEFINE_SPAWN(posix_spawnp)

typedef struct {
    int pidfd;
    uint32_t pid; /* 0 if unknown */
} PidQuestion;

static bool read_pid_line(const char *line, void *argument)
{
    PidQuestion *question = argument;
    uint64_t pid = 0;
    bool is_found = proc_file_figure(line, "Pid:", &pid);
    question->pid = (uint32_t)pid;
    return !is_found;
}

static void find_pid(void *argument)
{
    PidQuestion *question = argument;
    char buffer[48];
    Text path = text_over(buffer, sizeof buffer);
    text_add(&path, "/proc/self/fdinfo/");
    text_add_number(&path, (uint64_t)question->pidfd, 10, 1);
    proc_file_read(buffer, read_pid_line, question);
}

static void note_child_of_pidfd(const int *pidfd, const char *path, char *const *environment)
{
    PidQuestion question = {pidfd ? *pidfd : -1, 0};
    if (pidfd && process_prepare())
        deep_run(find_pid, &question);
    process_note_child(question.pid, path, flags_for(environment));
}

#define DEFINE_PIDFD_SPAWN(name)                                                                             \
    static void *original_##name;                                                                            \
    static int hook_##name(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,          \
                           const posix_spawnattr_t *attributes, char *const arguments[],                     \
                           char *const environment[])                                                        \
    {                                                                                                        \
        __typeof__(&hook_##name) original = (__typeof__(&hook_##name))original_##name;                       \
        int error = original(pidfd, path, actions, attributes, arguments, IN_RUN(environment));              \
        if (!error)                                                                                          \
            note_child_of_pidfd(pidfd, path, environment);                                                   \
        return error;                                                                                        \
    }

DEFINE_PIDFD_SPAWN(pidfd_spawn)
DEFINE_PIDFD_SPAWN(pidfd_spawnp)

size_t exec_find_optional(Redirection found[EXEC_OPTIONAL_COUNT])
{
    original_pidfd_spawn = lookup_in_use(real.libc, "pidfd_spawn");
    original_pidfd_spawnp = lookup_in_use(real.libc, "pidfd_spawnp");
    found[0] = (Redirection){"pidfd_spawn", original_pidfd_spawn, (void *)hook_pidfd_spawn};
    found[1] = (Redirection){"pidfd_spawnp", original_pidfd_spawnp, (void *)hook_pidfd_spawnp};
    return original_pidfd_spawn || original_pidfd_spawnp ? EXEC_OPTIONAL_COUNT : 0;
}

EXPORTED int system(const char *command)
{
    process_note_child(0, "/bin/sh", flags_for(environ));
    return REAL(system)(command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    process_note_child(0, "/bin/sh", flags_for(environ));
    return REAL(popen)(command, mode);
}
