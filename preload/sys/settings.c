/* What the environment asks of the recorder. */
#include "preload/sys/settings.h"

#include "preload/format/cargo.h"
#include "preload/format/layout.h"
#include "preload/format/size_text.h"
#include "preload/sys/clock.h"
#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"
#include "preload/sys/warn.h"

#include <elf.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define LONGEST_SAMPLE_INTERVAL_BYTES ((uint64_t)1 << 40)
#define RUN_PREFIX "HEAPPROF_RUN="

/* The loader's pointer to argc, which argv and the first environment follow. */
extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier)

Settings settings;

/* Our variables as a child should get them, the run first. A program may overwrite the originals. */
static char *child_variables[SETTINGS_MAX_CHILD_VARIABLES];

char **settings_arguments(void)
{
    return (char **)__libc_stack_end + 1;
}

char **settings_environment(void)
{
    return environ ? environ : settings_arguments() + *(long *)__libc_stack_end + 1;
}

const char *settings_value(char *const *environment, const char *prefix)
{
    for (; environment && *environment; environment++) {
        const char *value = text_after(*environment, prefix);
        if (value)
            return *value ? value : NULL;
    }
    return NULL;
}

static uint64_t read_size(const char *prefix, uint64_t default_bytes)
{
    const char *value = settings_value(settings_environment(), prefix);
    uint64_t bytes = default_bytes;
    if (value && !size_text_parse(value, &bytes)) {
        char buffer[WARN_LINE_BYTES];
        Text line = warn_begin(buffer);
        text_add(&line, prefix);
        text_add_quoted(&line, value);
        text_add(&line, " is not a size, and is ignored; write it like 512K or 2GiB");
        warn_send(&line);
    }
    return bytes;
}

/* Reads ID:PID:DIRECTORY, and returns the directory, or NULL if this process starts a run. */
static const char *read_run(void)
{
    const char *cursor = settings_value(settings_environment(), RUN_PREFIX);
    if (!cursor)
        return NULL;
    settings.run_id = text_read_number(&cursor, 16);
    if (*cursor++ != ':')
        return NULL;
    settings.announcing_pid = (uint32_t)text_read_number(&cursor, 10);
    return *cursor == ':' ? cursor + 1 : NULL;
}

static void start_run(void)
{
    settings.announcing_pid = kernel_pid();
    settings.run_id = clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)settings.announcing_pid << 40;
    KERNEL(SYS_getrandom, &settings.run_id, sizeof settings.run_id, GRND_NONBLOCK);
}

static void choose_directory(const char *of_run)
{
    const char *wanted = settings_value(settings_environment(), "HEAPPROF_DIR=");
    if (of_run && *of_run && !(wanted && *wanted == '/'))
        wanted = of_run;
    Text path = text_over(settings.directory, sizeof settings.directory);
    if (!wanted || *wanted != '/') {
        char current[PATH_MAX] = "";
        text_add(&path, KERNEL(SYS_getcwd, current, sizeof current) > 0 ? current : ".");
        text_add(&path, wanted && path.length > 1 ? "/" : "");
    }
    text_add(&path, wanted ? wanted : "");
    while (path.length > 1 && path.data[path.length - 1] == '/')
        path.data[--path.length] = '\0';
}

static void set_sample_interval(uint64_t bytes)
{
    settings.sample_interval_bytes =
        bytes < LONGEST_SAMPLE_INTERVAL_BYTES ? bytes : LONGEST_SAMPLE_INTERVAL_BYTES;
}

static void write_child_variables(bool is_quiet)
{
    static char run[sizeof settings.directory + 64];
    static char sizes[3][48];
    const char *const prefixes[] = {"HEAPPROF_SAMPLE=", "HEAPPROF_KEEP=", "HEAPPROF_MAX_SIZE="};
    const uint64_t values[] = {settings.sample_interval_bytes, settings.keep_bytes,
                               settings.max_size_bytes == LOG_USUAL_LIMIT_BYTES ? 0
                                                                                : settings.max_size_bytes};
    Text entry = text_over(run, sizeof run);
    text_add(&entry, RUN_PREFIX);
    text_add_number(&entry, settings.run_id, 16, 16);
    text_add(&entry, ":");
    text_add_number(&entry, settings.announcing_pid, 10, 1);
    text_add(&entry, ":");
    text_add(&entry, settings.directory);
    char **next = child_variables;
    *next++ = run;
    if (is_quiet)
        *next++ = "HEAPPROF_QUIET=1";
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        entry = text_over(sizes[i], sizeof sizes[i]);
        text_add(&entry, prefixes[i]);
        text_add_number(&entry, values[i], 10, 1);
        if (values[i])
            *next++ = sizes[i];
    }
}

static bool has_variable_of(char *const *environment, const char *entry)
{
    size_t length = strcspn(entry, "=") + 1;
    while (*environment && strncmp(*environment, entry, length) != 0)
        environment++;
    return *environment != NULL;
}

size_t settings_room_to_pass_on(char *const *environment)
{
    if (!*child_variables || has_variable_of(environment, RUN_PREFIX))
        return 0;
    size_t count = 0;
    while (environment[count])
        count++;
    return count + SETTINGS_MAX_CHILD_VARIABLES + 1;
}

char *const *settings_pass_on(char *const *environment, char **room)
{
    char **next = room;
    for (size_t i = 0; i < SETTINGS_MAX_CHILD_VARIABLES && child_variables[i]; i++)
        if (!has_variable_of(environment, child_variables[i]))
            *next++ = child_variables[i];
    while (*environment)
        *next++ = *environment++;
    *next = NULL;
    return room;
}

void settings_read(void)
{
    const char *quiet = settings_value(settings_environment(), "HEAPPROF_QUIET=");
    bool is_quiet = quiet && strcmp(quiet, "0") != 0;
    warn_start(is_quiet, warn_stream_identity());
    const char *run_directory = read_run();
    settings.is_new_run = !run_directory;
    if (settings.is_new_run)
        start_run();
    choose_directory(run_directory);
    settings.max_size_bytes = read_size("HEAPPROF_MAX_SIZE=", LOG_USUAL_LIMIT_BYTES);
    settings.keep_bytes = read_size("HEAPPROF_KEEP=", 0);
    set_sample_interval(read_size("HEAPPROF_SAMPLE=", 0));
    write_child_variables(is_quiet);
}

bool settings_leave_out_cargo(void)
{
    char *records = (char *)settings_value(settings_environment(), CARGO_RECORDS_VARIABLE "=");
    if (records && settings_arguments()[0] && is_cargos_program(settings_arguments()[0]))
        *records = '0';
    return records && *records == '0';
}

void settings_adopt(const AttachRequest *request)
{
    Text path = text_over(settings.directory, sizeof settings.directory);
    text_add(&path, request->directory);
    settings.run_id = request->run_id;
    settings.max_size_bytes = request->max_size_bytes ? request->max_size_bytes : LOG_USUAL_LIMIT_BYTES;
    set_sample_interval(request->sample_interval_bytes);
}

/* The words of the auxiliary vector, if it follows this environment as it does on the first stack. */
static size_t auxiliary_word_count(char **environment, size_t count)
{
    if (environment != settings_arguments() + *(long *)__libc_stack_end + 1)
        return 0;
    size_t words = 0;
    while (environment[count + 1 + words] != (char *)AT_NULL && words < 256)
        words += 2;
    return words + 2;
}

void settings_export_run(void)
{
    if (!settings.is_new_run || !environ || !*environ)
        return;
    size_t count = 0;
    while (environ[count])
        count++;
    /* Some programs walk past the environment's end to the auxiliary vector, so the copy has one too. */
    size_t words = count + 2 + auxiliary_word_count(environ, count);
    size_t entry_bytes = strlen(*child_variables) + 1;
    char **copy = pages_map(words * sizeof *copy + entry_bytes);
    if (!copy)
        return;

    /* Not last: code that sets the process title takes the last entry for the end of the kernel's strings. */
    size_t place = 0;
    while (place < count - 1 && !text_after(environ[place], RUN_PREFIX))
        place++;
    size_t resume = place + (text_after(environ[place], RUN_PREFIX) != NULL);
    memcpy(copy, environ, place * sizeof *copy);
    copy[place] = memcpy(copy + words, *child_variables, entry_bytes);
    memcpy(copy + place + 1, environ + resume, (words - 1 - resume) * sizeof *copy);
    environ = copy;
}
