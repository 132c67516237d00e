/*
 * `heapprof cargo-runner =LIBRARY [=WORD...] -- BINARY [ARGUMENT...]`: what cargo calls in place of a binary.
 * The words are the project's own runner, if it has one. Only launch/cargo.c writes this command line.
 */
#include "cli/commands.h"
#include "cli/message.h"
#include "companion/launch/library.h"
#include "companion/launch/program.h"
#include "preload/format/cargo.h"

#include <errno.h>
#include <unistd.h>

/* rustdoc deletes its binary as soon as it has run, so a log of it would have no names or lines. */
static bool is_doctest(const char *path)
{
    return strstr(path, "/rustdoctest") && g_str_has_suffix(path, "/rust_out");
}

int cargo_runner_main(int argc, char **argv)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    int next = 1;
    for (; next < argc && argv[next][0] == '='; next++) {
        g_autofree char *word = g_uri_unescape_string(argv[next] + 1, NULL);
        g_strv_builder_add(builder, word ? word : "");
    }
    if (next == 1 || next + 1 >= argc || !g_str_equal(argv[next], "--")) {
        message_print("this command is for cargo to call; use 'heapprof run -- cargo run'");
        return EXIT_BAD_USAGE;
    }
    for (int i = next + 1; i < argc; i++)
        g_strv_builder_add(builder, argv[i]);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    char **command = words + 1;

    bool is_recorded = !is_doctest(argv[next + 1]);
    g_autofree char *obstacle = is_recorded ? program_obstacle(argv[next + 1]) : NULL;
    if (obstacle)
        message_print("%s", obstacle);
    g_auto(GStrv) environment = is_recorded ? library_preload(g_get_environ(), words[0]) : g_get_environ();
    environment = g_environ_setenv(environment, CARGO_RECORDS_VARIABLE, is_recorded ? "1" : "0", TRUE);
    /* rustdoc sets this only without a runner. Merged doctests that lack it share one process. */
    if (!is_recorded && next == 2)
        environment = g_environ_setenv(environment, "RUSTDOC_DOCTEST_BIN_PATH", argv[next + 1], TRUE);
    execvpe(command[0], command, environment);
    int cause = errno;
    g_autofree char *problem = program_start_problem(command[0], cause);
    message_print("%s", problem);
    return program_start_status(cause);
}
