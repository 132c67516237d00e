/* The heapprof command: picks a subcommand and runs it. */
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/out_of_memory.h"

#include <argp.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *argp_program_version = PACKAGE_STRING;

typedef struct {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary; /* NULL hides it from the help */
} Command;

static const Command commands[] = {
    {"run", run_main, "record a program, then report on it"},
    {"record", record_main, "run a program and log its allocations"},
    {"report", report_main, "explain RSS, and show which lines allocate"},
    {"annotate", annotate_main, "print a source file with figures in the margin"},
    {"view", view_main, "write a web page with a timeline and a flame graph"},
    {"top", top_main, "browse a profile in the terminal, live if the program still runs"},
    {"export", export_main, "write a flame graph, or a profile for another viewer"},
    {"diff", diff_main, "show how each line changed between two runs"},
    {"check", check_main, "fail if a run is over budget, has grown or leaks"},
    {"replay", replay_main, "compare RSS under other allocators and settings"},
    {"cargo-runner", cargo_runner_main, NULL},
    {NULL, NULL, NULL},
};

static void print_help(FILE *stream)
{
    fputs("Usage: heapprof COMMAND [OPTION...]\n"
          "Find which lines of a Rust, C or C++ program allocate, and explain its RSS.\n"
          "\n"
          "Commands:\n",
          stream);
    for (const Command *command = commands; command->name; command++)
        if (command->summary)
            fprintf(stream, "  %-10s %s\n", command->name, command->summary);
    fputs("\n"
          "Examples:\n"
          "  heapprof run -- ./app input.txt         profile a program\n"
          "  cargo heapprof run --release            profile a Cargo project\n"
          "  heapprof run --pid 1234 --duration 30   profile a running process\n"
          "  heapprof record -o logs -- ./server     record now,\n"
          "  heapprof report --sort bytes logs       and ask questions later\n"
          "\n"
          "'heapprof COMMAND --help' lists a command's options.\n",
          stream);
}

/* Runs at exit, because argp exits by itself after --help. */
static void check_standard_output(void)
{
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    message_print("cannot write to standard output: %s", errno ? g_strerror(errno) : "a write failed");
    _exit(EXIT_BAD_INPUT);
}

static int run_command(int argc, char **argv)
{
    for (const Command *command = commands; command->name; command++) {
        if (strcmp(command->name, argv[0]) == 0) {
            static char title[32];
            g_snprintf(title, sizeof title, "heapprof %s", command->name);
            argv[0] = title;
            return command->main(argc, argv);
        }
    }
    g_autofree char *program = g_find_program_in_path(argv[0]);
    if (program)
        message_print("unknown command '%s'; to profile it, use 'heapprof run -- %s'", argv[0], argv[0]);
    else
        message_print("unknown command '%s'; 'heapprof --help' lists the commands", argv[0]);
    return EXIT_BAD_USAGE;
}

int main(int argc, char **argv)
{
    /* Only the character set follows the locale: numbers keep one form, for the tools that read them. */
    setlocale(LC_CTYPE, "");
    argp_err_exit_status = EXIT_BAD_USAGE;
    out_of_memory_catch();
    atexit(check_standard_output);

    if (g_str_equal(program_invocation_short_name, "cargo-heapprof"))
        return cargo_heapprof_main(argc, argv);
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_USAGE;
    }
    if (g_str_equal(argv[1], "--version") || g_str_equal(argv[1], "-V")) {
        puts(argp_program_version);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "help") && argc > 2)
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    if (g_str_equal(argv[1], "help") || g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    return run_command(argc - 1, argv + 1);
}
