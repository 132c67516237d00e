/* `heapprof run`: records a program, then hands its logs to `report`. */
#include "cli/commands.h"
#include "cli/launch/recording.h"
#include "cli/message.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct argp run_argp = {
    .children = (const struct argp_child[]){{.argp = &recording_argp}, {0}},
    .args_doc = "[REPORT-OPTION...] [--] COMMAND [ARGUMENT...]",
    .doc = "Run a program, then show which of its lines allocate. Every option of 'heapprof report' works "
           "here too.\v"
           "Examples:\n"
           "  heapprof run -- ./app input.txt\n"
           "  heapprof run --sort peak --top 20 -- cargo run --release\n"
           "  heapprof run -o logs -- make -j8\n"
           "\n"
           "The logs are kept, for further reports. The exit status is the program's own.",
};

/* `words` is a command line for `report`, which gets the paths at its end. */
static int report_on(const GPtrArray *words, char *const *paths, unsigned path_count)
{
    g_autoptr(GPtrArray) line = g_ptr_array_copy((GPtrArray *)words, NULL, NULL);
    for (unsigned i = 0; i < path_count; i++)
        g_ptr_array_add(line, paths[i]);
    g_ptr_array_add(line, NULL);
    return report_main((int)line->len - 1, (char **)line->pdata);
}

/* Parses the options as `report` would, and reads no log. Bad usage exits. */
static int report_on_nothing(const GPtrArray *words)
{
    g_autoptr(GPtrArray) line = g_ptr_array_copy((GPtrArray *)words, NULL, NULL);
    g_ptr_array_insert(line, 1, "/dev/null");
    return report_on(line, NULL, 0);
}

/* A silent trial, in a child because argp exits on bad usage. */
static bool report_accepts(const GPtrArray *words)
{
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t trial = fork();
    if (trial == 0)
        _exit(freopen("/dev/null", "w", stderr) ? report_on_nothing(words) : EXIT_FAILURE);
    int status = 0;
    if (trial > 0)
        waitpid(trial, &status, 0);
    signal(SIGCHLD, inherited);
    return status != W_EXITCODE(EXIT_BAD_USAGE, 0);
}

/* Returns how many words an option of our own takes up, or 0 if it is one of `report`'s. */
static int own_option_length(const char *word)
{
    if (word[1] != '-')
        return g_regex_match_simple("^-q*[op]$", word, G_REGEX_RAW, 0) ? 2 : 1;
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    for (const struct argp_option *option = recording_argp.options; option->name; option++)
        if (g_str_equal(name, option->name))
            return option->arg && !(option->flags & OPTION_ARG_OPTIONAL) && !strchr(word, '=') ? 2 : 1;
    return g_str_equal(name, "help") || g_str_equal(name, "usage") || g_str_equal(name, "version");
}

/* Both lists start with the command's name. `own` ends with the program's command line and NULL. */
static void split_words(char **words, GPtrArray *own, GPtrArray *for_report)
{
    g_ptr_array_add(own, *words);
    g_ptr_array_add(for_report, *words++);
    while (*words && **words == '-' && !g_str_equal(*words, "--")) {
        int length = own_option_length(*words);
        for (int i = 0; i < length && *words; i++)
            g_ptr_array_add(own, *words++);
        if (length > 0)
            continue;
        g_ptr_array_add(for_report, *words++);
        /* An option that is refused as it stands may want the next word as its value. */
        if (*words && !g_str_equal(*words, "--") && !report_accepts(for_report))
            g_ptr_array_add(for_report, *words++);
    }
    do
        g_ptr_array_add(own, *words);
    while (*words++);
}

int run_main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GPtrArray) for_report = g_ptr_array_new();
    split_words(argv, own, for_report);
    /* A typo is better found now than after the program has run for an hour. */
    if (for_report->len > 1 && !report_accepts(for_report))
        return report_on_nothing(for_report);
    RecordingOptions options = {0};
    argp_parse(&run_argp, (int)own->len - 1, (char **)own->pdata, ARGP_IN_ORDER, NULL, &options);

    Recording recording;
    int report_status = EXIT_SUCCESS;
    if (recording_make(&options, &recording)) {
        if (isatty(STDOUT_FILENO))
            putchar('\n');
        report_status =
            report_on(for_report, (char **)recording.logs.paths->pdata, recording.logs.paths->len);
        fflush(stdout);
        recording_print_closing_line(&recording);
    }
    int status = recording_end(&recording);
    return status ? status : report_status;
}
