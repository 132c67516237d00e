/*
 * Finds units, functions and inlined calls by address. libdw's own look-ups need .debug_aranges, which
 * clang leaves out, and miss functions under LTO, in Rust and in split DWARF; so the indexes are ours.
 */
#include "analyzer/symbols/debug_info.h"

#include "analyzer/symbols/range_index.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the recursion over entries; compilers stay far below it. */
enum { MAX_ENTRY_DEPTH = 256 };

/* A function, or a call inlined into one. */
typedef struct {
    Dwarf_Die entry;
    struct Calls *calls; /* those inlined directly into it; NULL until needed */
} Scope;

/* There is one for each inlined call on a stack, so it has no room to spare. */
typedef struct Calls {
    size_t count;
    Range ranges[]; /* of Scope, sorted */
} Calls;

typedef struct {
    Dwarf_Die entry;   /* has the line table */
    Dwarf_Die content; /* has the functions: the same entry, or the one in the .dwo file */
    SourceUnit source;
    GArray *functions; /* Range of Scope; NULL until needed */
    bool has_local_functions;
} Unit;

struct DebugInfo {
    Dwarf *dwarf;
    Dwarf *shared;
    char *directory;
    char *package;       /* where libdw looks for a .dwp file */
    GArray *unit_ranges; /* Range of Unit */
    GPtrArray *units;
    GPtrArray *scopes;
    bool has_misread_units;
};

static void scope_free(void *data)
{
    Scope *scope = data;
    g_free(scope->calls);
    g_free(scope);
}

static void unit_free(void *data)
{
    Unit *unit = data;
    g_clear_pointer(&unit->functions, g_array_unref);
    g_free(unit);
}

static void add_ranges(GArray *index, Dwarf_Die *entry, const void *value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        /* Linkers move the code that they discard to 0 or 1. */
        if (start > 1 && start < end)
            range_index_add(index, start, end, value);
    }
}

const char *debug_info_library_version(void)
{
    return dwfl_version(NULL);
}

bool debug_info_reads_packages(void)
{
    return strverscmp(debug_info_library_version(), LIBDW_VERSION_WITH_PACKAGES) >= 0;
}

DebugInfo *debug_info_new(const ElfFile *file, const ElfFile *shared)
{
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;
    DebugInfo *info = g_new0(DebugInfo, 1);
    info->dwarf = dwarf;
    info->shared = shared ? dwarf_begin_elf(shared->elf, DWARF_C_READ, NULL) : NULL;
    if (info->shared)
        dwarf_setalt(dwarf, info->shared);
    info->directory = g_path_get_dirname(file->path);
    g_autofree char *real_path = realpath(file->path, NULL);
    info->package = g_strconcat(real_path ?: file->path, ".dwp", NULL);
    info->unit_ranges = range_index_new();
    info->units = g_ptr_array_new_with_free_func(unit_free);
    info->scopes = g_ptr_array_new_with_free_func(scope_free);

    Dwarf_Die entry;
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &entry, NULL) == 0;) {
        info->has_misread_units |= type == DW_UT_split_compile;
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        Unit *unit = g_new0(Unit, 1);
        unit->entry = unit->content = entry;
        g_ptr_array_add(info->units, unit);
        add_ranges(info->unit_ranges, &entry, unit);
    }
    range_index_sort(info->unit_ranges);
    if (!info->units->len && !info->has_misread_units)
        g_clear_pointer(&info, debug_info_free);
    return info;
}

void debug_info_free(DebugInfo *info)
{
    if (!info)
        return;
    g_ptr_array_unref(info->scopes);
    g_ptr_array_unref(info->units);
    g_array_unref(info->unit_ranges);
    g_free(info->directory);
    g_free(info->package);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    g_free(info);
}

Dwarf *debug_info_dwarf(const DebugInfo *info)
{
    return info->dwarf;
}

bool debug_info_has_misread_units(const DebugInfo *info)
{
    return info->has_misread_units;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static bool number_of(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), number) == 0;
}

static bool has_code(Dwarf_Die *entry)
{
    return dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges);
}

static void add_scope(DebugInfo *info, GArray *index, Dwarf_Die *entry)
{
    if (!has_code(entry))
        return;
    Scope *scope = g_new0(Scope, 1);
    scope->entry = *entry;
    g_ptr_array_add(info->scopes, scope);
    add_ranges(index, entry, scope);
}

/*
 * Moves on to the next sibling. `inner_end` is the null entry that ends the children, if it is known: LLVM
 * gives no links to siblings, and libdw would parse all the children again. After the last sibling, returns
 * false and leaves the null entry that follows it, or NULL, in `entry->addr`.
 */
static bool step_to_sibling(Dwarf_Die *entry, uint8_t *inner_end)
{
    Dwarf_Die next = {0};
    bool is_found = false;
    if (inner_end && !*inner_end && dwarf_die_addr_die(dwarf_cu_getdwarf(entry->cu), inner_end + 1, &next) &&
        next.cu == entry->cu) {
        is_found = inner_end[1] != 0;
    } else {
        int status = dwarf_siblingof(entry, &next);
        is_found = status == 0;
        next.addr = status < 0 ? NULL : next.addr;
    }
    *entry = next;
    return is_found;
}

/* Returns the null entry that ends the children, or NULL. */
static uint8_t *collect_functions(DebugInfo *info, Unit *unit, Dwarf_Die *parent, int depth)
{
    Dwarf_Die entry;
    if (depth > MAX_ENTRY_DEPTH || dwarf_child(parent, &entry) != 0)
        return NULL;
    uint8_t *inner_end = NULL;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram)
            add_scope(info, unit->functions, &entry);
        bool is_entered = tag == DW_TAG_namespace || tag == DW_TAG_module || unit->has_local_functions;
        inner_end = is_entered ? collect_functions(info, unit, &entry, depth + 1) : NULL;
    } while (step_to_sibling(&entry, inner_end));
    return entry.addr;
}

static void index_functions(DebugInfo *info, Unit *unit)
{
    g_array_set_size(unit->functions, 0);
    collect_functions(info, unit, &unit->content, 0);
    range_index_sort(unit->functions);
}

static Scope *find_scope(const GArray *index, uint64_t file_address)
{
    const Range *range = range_index_find(index, file_address);
    return range ? (Scope *)range->value : NULL;
}

/* Few functions are defined inside a type or another function, so those are entered only after a miss. */
static Scope *find_function(DebugInfo *info, Unit *unit, uint64_t file_address)
{
    Scope *function = find_scope(unit->functions, file_address);
    if (function || unit->has_local_functions)
        return function;
    unit->has_local_functions = true;
    index_functions(info, unit);
    return find_scope(unit->functions, file_address);
}

static void collect_calls(DebugInfo *info, GArray *calls, Dwarf_Die *parent, int depth)
{
    Dwarf_Die entry;
    if (depth > MAX_ENTRY_DEPTH || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_inlined_subroutine)
            add_scope(info, calls, &entry);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            collect_calls(info, calls, &entry, depth + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

static Scope *find_call(DebugInfo *info, Scope *scope, uint64_t file_address)
{
    if (!scope->calls) {
        g_autoptr(GArray) index = range_index_new();
        collect_calls(info, index, &scope->entry, 0);
        range_index_sort(index);
        scope->calls = g_malloc(sizeof(Calls) + index->len * sizeof(Range));
        scope->calls->count = index->len;
        for (guint i = 0; i < index->len; i++)
            scope->calls->ranges[i] = g_array_index(index, Range, i);
    }
    const Range *range = ranges_find(scope->calls->ranges, scope->calls->count, file_address);
    return range ? (Scope *)range->value : NULL;
}

static Language language_of(Dwarf_Die *unit)
{
    switch (dwarf_srclang(unit)) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
        return LANGUAGE_C;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
        return LANGUAGE_CXX;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    default:
        return LANGUAGE_UNKNOWN;
    }
}

static bool is_special(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* libdw opens a .dwo or .dwp file without looking, and would wait for ever on a FIFO. */
static bool is_dwo_special(const DebugInfo *info, const Unit *unit, const char *name)
{
    g_autofree char *base = g_canonicalize_filename(info->directory, NULL);
    g_autofree char *built = g_canonicalize_filename(unit->source.directory ?: ".", base);
    const char *folders[] = {base, built};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_canonicalize_filename(name, folders[i]);
        if (is_special(path))
            return true;
    }
    return debug_info_reads_packages() && is_special(info->package);
}

static void load_unit(DebugInfo *info, Unit *unit)
{
    unit->source.directory = text_of(&unit->entry, DW_AT_comp_dir);
    Dwarf_Attribute attribute;
    const char *dwo = dwarf_formstring(dwarf_attr(&unit->entry, DW_AT_dwo_name, &attribute)
                                           ?: dwarf_attr(&unit->entry, DW_AT_GNU_dwo_name, &attribute));
    if (dwo) {
        Dwarf_Die split = {0};
        if (!is_dwo_special(info, unit, dwo))
            dwarf_cu_info(unit->entry.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        if (split.addr)
            unit->content = split;
        else
            unit->source.missing_dwo = dwo;
    }
    unit->functions = range_index_new();
    if (!unit->source.missing_dwo) {
        unit->source.language = language_of(&unit->content);
        index_functions(info, unit);
    }
}

static const char *name_of(Dwarf_Die *entry)
{
    return text_of(entry, DW_AT_linkage_name)
               ?: text_of(entry, DW_AT_MIPS_linkage_name) ?: text_of(entry, DW_AT_name);
}

static void read_call_site(Unit *unit, Dwarf_Die *call, SourceFrame *caller)
{
    Dwarf_Files *files;
    size_t file_count;
    Dwarf_Word number;
    if (number_of(call, DW_AT_call_file, &number) &&
        dwarf_getsrcfiles(&unit->entry, &files, &file_count) == 0 && number < file_count)
        caller->file = dwarf_filesrc(files, number, NULL, NULL);
    if (caller->file && number_of(call, DW_AT_call_line, &number))
        caller->line = (uint32_t)number;
}

const SourceUnit *debug_info_find(DebugInfo *info, uint64_t file_address, GArray *frames)
{
    g_array_set_size(frames, 0);
    const Range *range = range_index_find(info->unit_ranges, file_address);
    if (!range)
        return NULL;
    Unit *unit = (Unit *)range->value;
    if (!unit->functions)
        load_unit(info, unit);

    SourceFrame frame = {0};
    Scope *scope = unit->source.missing_dwo ? NULL : find_function(info, unit, file_address);
    while (scope) {
        frame = (SourceFrame){.name = name_of(&scope->entry)};
        scope = find_call(info, scope, file_address);
        if (scope) {
            read_call_site(unit, &scope->entry, &frame);
            g_array_prepend_val(frames, frame);
        }
    }
    Dwarf_Line *line = dwarf_getsrc_die(&unit->entry, file_address);
    int number;
    if (line && dwarf_lineno(line, &number) == 0) {
        frame.file = dwarf_linesrc(line, NULL, NULL);
        frame.line = frame.file ? (uint32_t)number : 0;
    }
    g_array_prepend_val(frames, frame);
    return &unit->source;
}

static bool visit_strings(Dwarf *dwarf, const TextVisitor *visitor)
{
    size_t length = 0;
    const char *name = NULL;
    for (Dwarf_Off offset = 0; dwarf && (name = dwarf_getstring(dwarf, offset, &length));
         offset += length + 1)
        if (visitor->name(visitor->context, name))
            return true;
    return false;
}

bool debug_info_visit_text(DebugInfo *info, const TextVisitor *visitor)
{
    for (guint i = 0; i < info->units->len; i++) {
        Unit *unit = info->units->pdata[i];
        Dwarf_Attribute attribute;
        const char *directory = dwarf_formstring(dwarf_attr(&unit->entry, DW_AT_comp_dir, &attribute));
        Dwarf_Files *files = NULL;
        size_t count = 0;
        for (size_t j = dwarf_getsrcfiles(&unit->entry, &files, &count) == 0 ? count : 0; j-- > 0;) {
            const char *file = dwarf_filesrc(files, j, NULL, NULL);
            if (file && visitor->file(visitor->context, directory, file))
                return true;
        }
    }
    return visit_strings(info->dwarf, visitor) || visit_strings(info->shared, visitor);
}
