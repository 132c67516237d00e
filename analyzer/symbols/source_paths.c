/* Holds source files against the checksums that a log has saved, or else against the binary's age. */
#include "analyzer/symbols/source_paths.h"

#include "analyzer/symbols/function_name.h"
#include "analyzer/symbols/generated_code.h"
#include "analyzer/symbols/known_code.h"
#include "analyzer/symbols/library_call.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The words of ASK_SOURCE_FILE and ASK_SOURCE_LINE. A file that was too new has the checksum "". */
enum { FILE_IS_LIBRARY, FILE_CHECKSUM, FILE_WORDS };
enum { LINE_CHECKSUM, LINE_IS_GENERATED, LINE_CLUES, LINE_WORDS };

struct SourcePaths {
    const SymbolOptions *options;
    SourceFiles *files;
    GStringChunk *strings;
    Problems *problems;
    GPtrArray *all;
    GHashTable *by_name; /* the address of a SourceFrame's file to SourcePath */
    GHashTable *by_path; /* the address of a Location's file to SourcePath */
};

SourcePaths *source_paths_new(const SymbolOptions *options, SourceFiles *files, GStringChunk *strings,
                              Problems *problems)
{
    SourcePaths *paths = g_new(SourcePaths, 1);
    *paths = (SourcePaths){options,
                           files,
                           strings,
                           problems,
                           g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL)};
    return paths;
}

void source_paths_free(SourcePaths *paths)
{
    g_hash_table_unref(paths->by_path);
    g_hash_table_unref(paths->by_name);
    g_ptr_array_unref(paths->all);
    g_free(paths);
}

static const Answer *find_answer(const OpenModule *module, Topic topic, const SourcePath *source,
                                 uint32_t line)
{
    return source && module->lookup
               ? answers_find(module->lookup->answers, (Question){topic, line, source->built})
               : NULL;
}

static void check_age(SourcePaths *paths, OpenModule *module, SourcePath *source)
{
    const ElfFile *file = binary_file(module->lookup->binary);
    struct stat status;
    /* Copies and package builds have times that say nothing about edits. */
    source->is_newer = !source->is_library && source->built == source->mapped && !paths->options->sysroot &&
                       module->origin == ORIGIN_USER && file && file->modified.tv_sec > 1 &&
                       stat(source->mapped, &status) == 0 && status.st_mtime > file->modified.tv_sec;
    if (!source->is_newer || module->has_newer_source)
        return;
    module->has_newer_source = true;
    problems_add(paths->problems, PROBLEM_NEWER_SOURCE,
                 "%s is newer than %s, so the source text shown may not be the line that ran. Rebuild and "
                 "record again.",
                 source->mapped, file->path);
}

static void check_text(SourcePaths *paths, OpenModule *module, const SourcePath *source,
                       const char *saved_checksum)
{
    g_autofree char *checksum = source_files_checksum(paths->files, source->mapped);
    if (!checksum || g_str_equal(checksum, saved_checksum))
        return;
    source_files_mark_changed(paths->files, source->mapped);
    if (!module->has_newer_source)
        problems_add(paths->problems, PROBLEM_NEWER_SOURCE,
                     "%s has changed since %s was built, so line numbers are those of the old text, and "
                     "edited lines are shown without theirs.",
                     source->mapped, module->name);
    module->has_newer_source = true;
}

const SourcePath *source_paths_find(SourcePaths *paths, OpenModule *module, const SourceUnit *unit,
                                    const char *file)
{
    SourcePath *source = g_hash_table_lookup(paths->by_name, file);
    if (source && source->directory == unit->directory)
        return source;
    g_autofree char *built = source_path_normalise(unit->directory, file);
    g_autofree char *mapped = source_files_map(paths->files, built);
    source = g_new(SourcePath, 1);
    *source =
        (SourcePath){unit->directory, g_string_chunk_insert_const(paths->strings, built),
                     g_string_chunk_insert_const(paths->strings, mapped),
                     intern_as_utf8(paths->strings, mapped), .is_generated = generated_code_has_path(built)};
    g_ptr_array_add(paths->all, source);
    g_hash_table_insert(paths->by_name, (void *)file, source);
    g_hash_table_insert(paths->by_path, (void *)source->path, source);

    const Answer *saved = find_answer(module, ASK_SOURCE_FILE, source, 0);
    const char *text = answer_word(find_answer(module, ASK_SOURCE_TEXT, source, 0), 0);
    const char *checksum = answer_word(saved, FILE_CHECKSUM);
    source->is_library = answer_number(saved, FILE_IS_LIBRARY) || known_code_is_library_file(built);
    if (text)
        source_files_provide(paths->files, mapped, text);
    if (checksum && (*checksum || !binary_file(module->lookup->binary)))
        check_text(paths, module, source, checksum);
    else
        check_age(paths, module, source);
    return source;
}

const char *source_paths_raw(const SourcePaths *paths, const char *file)
{
    const SourcePath *source = g_hash_table_lookup(paths->by_path, file);
    return source ? source->mapped : file;
}

static const SourcePath *path_of(const SourcePaths *paths, const Location *location)
{
    return g_hash_table_lookup(paths->by_path, location->file);
}

static const Answer *saved_line(const SourcePaths *paths, const OpenModule *module, const Location *location)
{
    return find_answer(module, ASK_SOURCE_LINE, path_of(paths, location), location->line);
}

bool source_paths_is_generated(SourcePaths *paths, const OpenModule *module, const Location *location)
{
    const SourcePath *source = path_of(paths, location);
    const Answer *saved = saved_line(paths, module, location);
    if ((source && source->is_generated) || saved)
        return !saved || answer_number(saved, LINE_IS_GENERATED);
    size_t count = 0;
    const char *const *lines =
        source && !source->is_newer ? source_files_lines(paths->files, source->mapped, &count) : NULL;
    return generated_code_has_location(location, lines, count);
}

const char *source_paths_text(SourcePaths *paths, const OpenModule *module, const Location *location)
{
    const SourcePath *source = path_of(paths, location);
    if (!source || !location->line)
        return NULL;
    size_t count = 0;
    const char *const *lines = source_files_lines(paths->files, source->mapped, &count);
    if (lines)
        return location->line <= count ? lines[location->line - 1] : NULL;
    return source_files_find_moved_line(
        paths->files, source->mapped,
        (uint32_t)answer_number(saved_line(paths, module, location), LINE_CHECKSUM));
}

const char *source_paths_clues(SourcePaths *paths, const OpenModule *module, const Location *location)
{
    return answer_word(saved_line(paths, module, location), LINE_CLUES) ?: source_paths_text(paths, module, location) ?: "";
}

static void note_file(SourcePaths *paths, const OpenModule *module, const SourcePath *source, bool is_own)
{
    const Answer *known = find_answer(module, ASK_SOURCE_FILE, source, 0);
    if (known && (!is_own || !known->is_from_log || answer_word(known, FILE_CHECKSUM)))
        return;
    g_autofree char *checksum = is_own ? source_files_checksum(paths->files, source->mapped) : NULL;
    const char *words[FILE_WORDS] = {source->is_library ? "1" : "0", source->is_newer ? "" : checksum};
    answers_add(module->lookup->answers, (Question){ASK_SOURCE_FILE, 0, source->built}, words, FILE_WORDS);
}

static void note_line(SourcePaths *paths, const OpenModule *module, const Location *location)
{
    const char *line = source_paths_text(paths, module, location);
    g_autofree char *checksum = g_strdup_printf("%" PRIu32, line ? source_line_checksum(line) : 0);
    g_autofree char *clues = library_call_clues(line && location->language == LANGUAGE_RUST ? line : "");
    const char *words[LINE_WORDS] = {checksum, source_paths_is_generated(paths, module, location) ? "1" : "0",
                                     clues};
    answers_add(module->lookup->answers,
                (Question){ASK_SOURCE_LINE, location->line, path_of(paths, location)->built}, words,
                LINE_WORDS);
}

void source_paths_note(SourcePaths *paths, const OpenModule *module, const Location *location,
                       bool with_source)
{
    const SourcePath *source = path_of(paths, location);
    if (!source)
        return;
    bool is_own = location->class_by_name == CODE_OWN || (!source->is_library && !module->is_library);
    note_file(paths, module, source, is_own);
    size_t count = 0;
    const char *const *lines = is_own ? source_files_lines(paths->files, source->mapped, &count) : NULL;
    if (!lines || source->is_newer)
        return;
    if (!saved_line(paths, module, location))
        note_line(paths, module, location);
    if (!with_source || find_answer(module, ASK_SOURCE_TEXT, source, 0))
        return;
    g_autofree char *joined = g_strjoinv("\n", (char **)lines);
    g_autofree char *text = g_strconcat(joined, "\n", NULL);
    answers_add(module->lookup->answers, (Question){ASK_SOURCE_TEXT, 0, source->built},
                (const char *const *)&text, 1);
}
