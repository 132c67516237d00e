/* Reads the logs once, which shows what must be known of their binaries, and then copies them. */
#include "cli/export_portable.h"

#include "analyzer/log/portable.h"
#include "analyzer/symbols/saved_symbols.h"
#include "cli/message.h"
#include "cli/output_file.h"

#include <stdlib.h>
#include <unistd.h>

bool export_portable_is_narrowed(const LoadOptions *options)
{
    const TimeRange *range = &options->range;
    return options->process || selection_filters(&options->selection) || options->suppressions ||
           options->last_ns || range->from.phase || range->from.time_ns || range->to.phase ||
           range->to.time_ns != UINT64_MAX;
}

int export_portable(const ProfileArguments *arguments, const char *path, bool with_source)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(OutputFile) output = output_file_open_portable(path, &error);
    if (!output)
        return message_fail(error);
    FILE *stream = output_file_stream(output);
    if (isatty(fileno(stream))) {
        message_print("this export is binary, and would garble the terminal; name a file with -o");
        return EXIT_BAD_USAGE;
    }
    g_autoptr(LogSet) logs = profile_arguments_choose(arguments, &error);
    g_autoptr(Portable) portable = logs ? portable_new(logs) : NULL;
    g_autoptr(Analysis) analysis = logs ? profile_arguments_read(arguments, logs, &error) : NULL;
    if (!analysis)
        return message_fail(error);
    g_autoptr(GPtrArray) symbols = saved_symbols_pack(analysis->profile->symbolizer, with_source);
    if (!portable_write(portable, symbols, stream, &error) || !output_file_commit(output, &error))
        return message_fail(error);

    for (guint i = 0; i < analysis->view->warning_count; i++)
        message_print("note: %s", analysis->view->warnings[i]);
    if (!g_str_equal(path, "-") && isatty(STDERR_FILENO))
        message_print("wrote %s, %s; every command reads it as a log", path,
                      with_source ? "with your source" : "without source (--with-source adds it)");
    return EXIT_SUCCESS;
}
