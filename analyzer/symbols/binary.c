/* Loads a module's symbols and debug information when they are first needed, and says what is missing. */
#include "analyzer/symbols/binary.h"

#include "analyzer/symbols/file_search.h"
#include "analyzer/symbols/symbol_table.h"

#include <errno.h>
#include <string.h>

struct Binary {
    char *path;
    char *build_id;
    Origin origin;
    Language language;
    const SymbolOptions *options;
    Problems *problems;

    ElfFile *file;
    ElfFile *debug_file;
    ElfFile *shared_debug_file;
    ElfFile *mini_debug_file;
    SearchFailure file_failure;
    SearchFailure debug_failure;

    SymbolTable *symbols;
    SymbolTable *further_symbols; /* of the debug file or MiniDebugInfo */
    DebugInfo *debug_info;
    bool has_sought_debug_file;
    bool has_sought_further_symbols;
    bool has_sought_debug_info;
    bool is_reported_missing;
    char *line_problem;
};

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (g_str_has_prefix(text, *prefixes))
            return true;
    }
    return false;
}

Origin module_origin(const Module *module)
{
    static const char *const runtimes[] = {
        "libc.so",      "libc-2.",    "ld-linux",     "ld-2.",        "libm.so",    "libdl.so",
        "librt.so",     "libpthread", "libnss_",      "libresolv.so", "libstdc++",  "libc++.so",
        "libc++abi",    "libgcc_s",   "libunwind.so", "libunwind-x",  "libgomp.so", "libomp.so",
        "libatomic.so", "libstd-",    "linux-vdso",   "[vdso]",       NULL};
    static const char *const folders[] = {
        "/usr/lib/",   "/usr/lib64/", "/usr/libexec/", "/usr/bin/", "/usr/sbin/",
        "/usr/share/", "/usr/games/", "/lib/",         "/lib64/",   "/bin/",
        "/sbin/",      "/nix/store/", "/gnu/store/",   "/snap/",    NULL};
    const char *slash = strrchr(module->path, '/');
    const char *name = slash ? slash + 1 : module->path;
    bool is_runtime = has_any_prefix(name, runtimes);
    for (const Allocator *allocator = allocators; allocator->name; allocator++)
        is_runtime |= allocator->library_prefix && g_str_has_prefix(name, allocator->library_prefix);
    if (module->role == MODULE_ALLOCATOR || module->role == MODULE_PROFILER ||
        (module->role != MODULE_PROGRAM && is_runtime))
        return ORIGIN_RUNTIME;
    return has_any_prefix(module->path, folders) ? ORIGIN_INSTALLED : ORIGIN_USER;
}

static Language guess_language(const ElfFile *file)
{
    /* An old rustc leaves no comment. */
    if (elf_file_section_contains(file, ".comment", "rustc version") ||
        elf_file_section_contains(file, ".debug_gdb_scripts", "gdb_load_rust"))
        return LANGUAGE_RUST;
    if (elf_file_section_contains(file, ".dynstr", "libstdc++.so") ||
        elf_file_section_contains(file, ".dynstr", "libc++.so"))
        return LANGUAGE_CXX;
    return LANGUAGE_C;
}

static ElfFile *debug_file(Binary *binary)
{
    if (!binary->has_sought_debug_file) {
        binary->has_sought_debug_file = true;
        binary->debug_file = file_search_debug(binary->options, binary->path, binary->build_id, binary->file,
                                               &binary->debug_failure);
    }
    return binary->debug_file;
}

bool binary_is_found(const Binary *binary)
{
    return binary->file || binary->debug_file;
}

void binary_report_if_missing(Binary *binary)
{
    const SearchFailure *failure = &binary->file_failure;
    if (binary_is_found(binary) || binary->is_reported_missing)
        return;
    binary->is_reported_missing = true;
    /* The kernel's vDSO has a name but no file. */
    if (binary->origin == ORIGIN_RUNTIME && !strchr(binary->path, '/'))
        return;
    if (failure->other_build)
        problems_add(binary->problems, PROBLEM_WRONG_BINARY,
                     "%s has been rebuilt or replaced since it was recorded (its build id differs), so its "
                     "frames have no names or lines. Record again, or put the old file in a folder and name "
                     "that with --debug-dir.",
                     failure->other_build);
    else
        problems_add(binary->problems, PROBLEM_WRONG_BINARY,
                     "%s cannot be read (%s), so its frames have no names or lines. If the log comes from "
                     "another machine, run 'heapprof export --format portable' there, or copy the file here "
                     "and use --sysroot or --debug-dir.",
                     binary->path,
                     failure->error_number == ENOEXEC ? "not a 64-bit ELF file"
                                                      : g_strerror(failure->error_number));
}

Binary *binary_open(const Module *module, const SymbolOptions *options, Problems *problems)
{
    Binary *binary = g_new0(Binary, 1);
    binary->path = g_strdup(module->path);
    binary->origin = module_origin(module);
    binary->options = options;
    binary->problems = problems;
    binary->file = file_search_binary(options, module->path, module->build_id, &binary->file_failure);
    binary->build_id = g_strdup(binary->file ? binary->file->build_id : module->build_id);
    if (!binary->file && !debug_file(binary))
        binary->debug_file = file_search_debuginfod(binary->build_id);

    const ElfFile *any_file = binary->file ?: binary->debug_file;
    if (any_file)
        binary->language = guess_language(any_file);
    return binary;
}

void binary_reject_file(Binary *binary)
{
    g_free(binary->file_failure.other_build);
    binary->file_failure.other_build = g_strdup(binary->file->path);
    binary->has_sought_debug_file = true;
    g_clear_pointer(&binary->file, elf_file_close);
}

void binary_close(Binary *binary)
{
    if (!binary)
        return;
    debug_info_free(binary->debug_info);
    symbol_table_free(binary->symbols);
    symbol_table_free(binary->further_symbols);
    elf_file_close(binary->mini_debug_file);
    elf_file_close(binary->shared_debug_file);
    elf_file_close(binary->debug_file);
    elf_file_close(binary->file);
    g_free(binary->file_failure.other_build);
    g_free(binary->debug_failure.other_build);
    g_free(binary->line_problem);
    g_free(binary->build_id);
    g_free(binary->path);
    g_free(binary);
}

const ElfFile *binary_file(const Binary *binary)
{
    return binary->file;
}

Language binary_language(const Binary *binary)
{
    return binary->language;
}

bool binary_has_debug_file(Binary *binary)
{
    return debug_file(binary) != NULL;
}

static bool is_stripped(const Binary *binary)
{
    return !binary->file || !elf_file_section(binary->file, ".symtab", NULL);
}

const ElfFile *binary_fullest_symbols(Binary *binary)
{
    return is_stripped(binary) && debug_file(binary) ? binary->debug_file : binary->file;
}

static SymbolTable *symbols(Binary *binary)
{
    if (!binary->symbols && binary->file)
        binary->symbols = symbol_table_new(binary->file);
    return binary->symbols;
}

static SymbolTable *further_symbols(Binary *binary)
{
    if (binary->has_sought_further_symbols || !is_stripped(binary))
        return binary->further_symbols;
    binary->has_sought_further_symbols = true;
    if (!debug_file(binary) && binary->file)
        binary->mini_debug_file = elf_file_open_mini_debug_info(binary->file);
    const ElfFile *file = binary->debug_file ?: binary->mini_debug_file;
    binary->further_symbols = file ? symbol_table_new(file) : NULL;
    return binary->further_symbols;
}

const char *binary_symbol(Binary *binary, uint64_t file_address)
{
    const char *name = symbols(binary) ? symbol_table_find(binary->symbols, file_address) : NULL;
    if (!name && further_symbols(binary))
        name = symbol_table_find(binary->further_symbols, file_address);
    return name;
}

static const char *how_to_get_lines(Language language, bool was_stripped)
{
    if (language == LANGUAGE_RUST)
        return was_stripped
                   ? "Set debug = 1 and strip = false under [profile.release] in Cargo.toml (for rustc, "
                     "-C debuginfo=1), rebuild and record again"
                   : "Set debug = 1 under [profile.release] in Cargo.toml (for rustc, -C debuginfo=1), "
                     "rebuild and record again";
    return was_stripped ? "Compile with -g, leave out -s and strip, and record again"
                        : "Compile with -g, which does not slow the program, and record again";
}

void binary_add_line_problem(Binary *binary, ProblemKind kind, const char *format, ...)
{
    if (binary->line_problem || binary->is_reported_missing)
        return;
    va_list arguments;
    va_start(arguments, format);
    binary->line_problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    problems_add(binary->problems, kind, "%s", binary->line_problem);
}

const char *binary_line_problem(const Binary *binary)
{
    return binary->line_problem;
}

static void report_no_lines(Binary *binary)
{
    if (binary->origin != ORIGIN_USER)
        return;
    if (binary->debug_failure.other_build)
        binary_add_line_problem(
            binary, PROBLEM_NO_LINES,
            "%s has no lines, because its debug file %s is from another build. Make that file again "
            "with objcopy --only-keep-debug, or name the right one's folder with --debug-dir.",
            binary->path, binary->debug_failure.other_build);
    else if (is_stripped(binary) && !further_symbols(binary))
        binary_add_line_problem(
            binary, PROBLEM_NO_LINES,
            "%s is stripped, so its frames have no lines and few names. %s; or name the folder of its "
            "debug file with --debug-dir.",
            binary->path, how_to_get_lines(binary->language, true));
    else
        binary_add_line_problem(binary, PROBLEM_NO_LINES,
                                "%s has no debug information, so its frames have functions but no lines. %s.",
                                binary->path, how_to_get_lines(binary->language, false));
}

/* Unpacking moves a file's bytes, so whatever points into them is read again when next needed. */
static bool unpack(Binary *binary, ElfFile *file)
{
    g_clear_pointer(&binary->symbols, symbol_table_free);
    g_clear_pointer(&binary->further_symbols, symbol_table_free);
    binary->has_sought_further_symbols = false;
    return elf_file_unpack_zstd(file);
}

/* False if libdw, which looks for the file by itself when we give it none, could block on what it finds. */
static bool load_shared_debug_file(Binary *binary, const ElfFile *file)
{
    const char *name = NULL;
    binary->shared_debug_file = file_search_shared_debug(binary->options, file, &name);
    if (binary->shared_debug_file)
        return elf_file_unpack_zstd(binary->shared_debug_file);
    if (!name)
        return true;
    problems_add(binary->problems, PROBLEM_PARTIAL_LINES,
                 "%s keeps part of its debug information in %s, which is missing or from another build, so "
                 "inlined functions have no names. Name the right file's folder with --debug-dir.",
                 binary->path, name);
    g_autofree char *absolute = g_canonicalize_filename(file->path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *path = g_canonicalize_filename(name, folder);
    return !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void load_debug_info(Binary *binary)
{
    ElfFile *file = binary->file && elf_file_has_dwarf(binary->file) ? binary->file : debug_file(binary);
    if (!file && binary->file)
        file = binary->debug_file = file_search_debuginfod(binary->build_id);
    if (!file || !elf_file_has_dwarf(file)) {
        report_no_lines(binary);
        return;
    }
    if (unpack(binary, file) && load_shared_debug_file(binary, file))
        binary->debug_info = debug_info_new(file, binary->shared_debug_file);
    if (!binary->debug_info) {
        binary_add_line_problem(
            binary, PROBLEM_NO_LINES,
            "The debug information in %s is damaged or incomplete, so its frames have no lines. Copy or "
            "build the file again.",
            file->path);
    }
}

static const char *how_to_stop_splitting(Language language)
{
    return language == LANGUAGE_RUST ? "set split-debuginfo = \"off\" in Cargo.toml, rebuild and record again"
                                     : "rebuild without -gsplit-dwarf and record again";
}

static void report_missing_dwo(Binary *binary, const char *dwo)
{
    const char *remedy = how_to_stop_splitting(binary->language);
    g_autofree char *package = g_strconcat(binary->file ? binary->file->path : binary->path, ".dwp", NULL);
    if (!g_file_test(package, G_FILE_TEST_IS_REGULAR))
        binary_add_line_problem(
            binary, PROBLEM_PARTIAL_LINES,
            "%s needs %s, which is missing or from another build, so calls from inlined code have no "
            "lines of yours. Put the .dwo files back where they were built or the .dwp file beside it, or "
            "%s.",
            binary->path, dwo, remedy);
    else if (debug_info_reads_packages())
        binary_add_line_problem(
            binary, PROBLEM_PARTIAL_LINES,
            "%s is damaged or from another build, so calls from inlined code have no lines of yours. "
            "Put the right one there, or %s.",
            package, remedy);
    else
        binary_add_line_problem(
            binary, PROBLEM_PARTIAL_LINES,
            "%s cannot be read with libdw %s, so calls from inlined code have no lines of yours. "
            "Report with libdw " LIBDW_VERSION_WITH_PACKAGES " or later, or %s.",
            package, debug_info_library_version(), remedy);
}

DebugInfo *binary_debug_info(Binary *binary)
{
    if (!binary->has_sought_debug_info) {
        binary->has_sought_debug_info = true;
        load_debug_info(binary);
    }
    return binary->debug_info;
}

const SourceUnit *binary_source_frames(Binary *binary, uint64_t file_address, GArray *frames)
{
    const SourceUnit *unit =
        binary_debug_info(binary) ? debug_info_find(binary->debug_info, file_address, frames) : NULL;
    if (unit && unit->missing_dwo && !binary->line_problem)
        report_missing_dwo(binary, unit->missing_dwo);
    if (!unit && binary->debug_info && debug_info_has_misread_units(binary->debug_info))
        binary_add_line_problem(binary, PROBLEM_PARTIAL_LINES,
                                "%s has split debug information with inline frames left in, which libdw "
                                "cannot read, so some frames have no lines. Use a newer compiler, or %s.",
                                binary->path, how_to_stop_splitting(binary->language));
    return unit;
}

void binary_prepare_lines(Binary *binary, uint64_t file_address, GArray *scratch)
{
    if (binary->debug_info)
        debug_info_find(binary->debug_info, file_address, scratch);
}

void binary_note_missing_line(Binary *binary, const char *function, Language language)
{
    if (binary->origin != ORIGIN_USER)
        return;
    binary_add_line_problem(
        binary, PROBLEM_PARTIAL_LINES,
        "%s has no debug information for some of its code, such as %s, so those frames have no lines. "
        "%s.",
        binary->path, function, how_to_get_lines(language, false));
}

bool binary_visit_text(Binary *binary, bool with_lines, const TextVisitor *visitor)
{
    if (symbol_table_any(symbols(binary), visitor->name, visitor->context) ||
        symbol_table_any(further_symbols(binary), visitor->name, visitor->context))
        return true;
    return with_lines && binary_debug_info(binary) && debug_info_visit_text(binary->debug_info, visitor);
}

bool binary_is_known_to_lack_lines(const Binary *binary)
{
    return binary->has_sought_debug_info && !binary->debug_info;
}
