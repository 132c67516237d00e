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
    GStringChunk *strings;
    Problems *problems;
    GPtrArray *all;
    GHashTable *by_name; /* the address of a SourceFrame's file to SourcePath */
    GHashTable *by_path; /* the address of a Location's file to SourcePath */
    GHashTable *texts;   /* a path on this machine to SourceText */
};

SourcePaths *source_paths_new(const SymbolOptions *options, GStringChunk *strings, Problems *problems)
{
    SourcePaths *paths = g_new(SourcePaths, 1);
    *paths = (SourcePaths){
        options,
        strings,
        problems,
        g_ptr_array_new_with_free_func(g_free),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)source_text_free)};
    return paths;
}

void source_paths_free(SourcePaths *paths)
{
    g_hash_table_unref(paths->texts);
    g_hash_table_unref(paths->by_path);
    g_hash_table_unref(paths->by_name);
    g_ptr_array_unref(paths->all);
    g_free(paths);
}

char *source_path_normalise(const char *directory, const char *file)
{
    /* libdw has already put the directory before some of a unit's files. */
    bool is_whole = file[0] == '/' || !directory || !*directory ||
                    (g_str_has_prefix(file, directory) && file[strlen(directory)] == '/');
    g_autofree char *joined = is_whole ? g_strdup(file) : g_build_filename(directory, file, NULL);
    if (joined[0] == '/')
        return g_canonicalize_filename(joined, "/");
    const char *rest = joined;
    while (g_str_has_prefix(rest, "./"))
        rest += 2;
    return g_strdup(rest);
}

/* What follows the folder `old` in `path`, or NULL. "." stands for the start of any relative path. */
static const char *after_folder(const char *path, const char *old)
{
    g_autofree char *folder = source_path_normalise(NULL, old);
    size_t length = strlen(folder);
    if (length == 0 || strcmp(folder, ".") == 0)
        return path[0] == '/' ? NULL : path;
    if (folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]) ? path + length
                                                                                        : NULL;
}

char *source_paths_map(const SourcePaths *paths, const char *path)
{
    const char *best_rest = NULL, *best_new = NULL;
    for (char **map = paths->options->source_maps; map && *map; map++) {
        const char *equals = strchr(*map, '=');
        g_autofree char *old = equals ? g_strndup(*map, (size_t)(equals - *map)) : NULL;
        const char *rest = old ? after_folder(path, old) : NULL;
        if (rest && (!best_rest || rest > best_rest)) {
            best_rest = rest;
            best_new = equals + 1;
        }
    }
    if (!best_rest)
        return g_strdup(path);
    /* A shell leaves a tilde alone after "=". */
    g_autofree char *mapped = g_str_has_prefix(best_new, "~/")
                                  ? g_build_filename(g_get_home_dir(), best_new + 2, best_rest, NULL)
                                  : g_build_filename(*best_new ? best_new : ".", best_rest, NULL);
    return g_canonicalize_filename(mapped, NULL);
}

static SourceText *text_at(SourcePaths *paths, const char *path)
{
    SourceText *text = g_hash_table_lookup(paths->texts, path);
    if (!text)
        g_hash_table_insert(paths->texts, g_strdup(path),
                            text = source_text_read(paths->options->sysroot, path));
    return text;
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
    g_autofree char *checksum = source_text_checksum(text_at(paths, source->mapped));
    if (!checksum || g_str_equal(checksum, saved_checksum))
        return;
    source_text_mark_changed(text_at(paths, source->mapped));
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
    g_autofree char *mapped = source_paths_map(paths, built);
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
    if (text && !g_hash_table_contains(paths->texts, mapped))
        g_hash_table_insert(paths->texts, g_strdup(mapped), source_text_new(g_utf8_make_valid(text, -1)));
    if (checksum && (*checksum || !binary_file(module->lookup->binary)))
        check_text(paths, module, source, checksum);
    else
        check_age(paths, module, source);
    return source;
}

SourceText *source_paths_read(SourcePaths *paths, const char *file)
{
    const SourcePath *source = g_hash_table_lookup(paths->by_path, file);
    return text_at(paths, source ? source->mapped : file);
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
    const SourceText *text = source && !source->is_newer ? text_at(paths, source->mapped) : &(SourceText){0};
    return generated_code_has_location(location, text->lines, text->line_count);
}

const char *source_paths_text(SourcePaths *paths, const OpenModule *module, const Location *location)
{
    const SourcePath *source = path_of(paths, location);
    if (!source || !location->line)
        return NULL;
    const SourceText *text = text_at(paths, source->mapped);
    if (!text->moved_lines)
        return location->line <= text->line_count ? text->lines[location->line - 1] : NULL;
    uint32_t checksum = (uint32_t)answer_number(saved_line(paths, module, location), LINE_CHECKSUM);
    return g_hash_table_lookup(text->moved_lines, GUINT_TO_POINTER(checksum));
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
    g_autofree char *checksum = is_own ? source_text_checksum(text_at(paths, source->mapped)) : NULL;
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
    const char *const *lines = is_own ? text_at(paths, source->mapped)->lines : NULL;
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
