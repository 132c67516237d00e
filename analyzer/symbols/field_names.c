/* Indexes a file's variables by address, and descends through types by offset. */
#include "analyzer/symbols/field_names.h"

#include "analyzer/base/hash.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>

enum { MOST_DEPTH = 64, MOST_VISITS = 4096, SEARCH_US = 300000 };

#define THREAD_LOCAL_KEY ((uint64_t)1 << 63)

struct DataType {
    FieldNames *names;
    Dwarf_Die entry;
};

/* The entries of a namespace of a library. */
typedef struct {
    Dwarf_Off start;
    Dwarf_Off end;
} Stretch;

struct FieldNames {
    Dwarf *dwarf;
    Dwarf_CU *unit; /* the last that was indexed */
    bool is_indexed;
    GHashTable *variables; /* an address to a DataType */
    GHashTable *types;     /* an entry's bytes to its DataType, which this owns */
    GHashTable *libraries; /* a unit to an array of Stretch */
};

FieldNames *field_names_new(Dwarf *dwarf)
{
    FieldNames *names = g_new(FieldNames, 1);
    *names =
        (FieldNames){dwarf, .variables = g_hash_table_new(hash_packed_key, NULL),
                     .types = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .libraries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return names;
}

void field_names_free(FieldNames *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->variables);
    g_hash_table_unref(names->types);
    g_hash_table_unref(names->libraries);
    g_free(names);
}

/* The type of an entry, without typedefs and qualifiers. */
static bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

static DataType *keep_type_of(FieldNames *names, Dwarf_Die *entry)
{
    DataType type = {.names = names};
    if (!type_of(entry, &type.entry))
        return NULL;
    if (!g_hash_table_contains(names->types, type.entry.addr))
        g_hash_table_insert(names->types, type.entry.addr, g_memdup2(&type, sizeof type));
    return g_hash_table_lookup(names->types, type.entry.addr);
}

static void index_variable(FieldNames *names, Dwarf_Die *entry)
{
    Dwarf_Attribute location;
    Dwarf_Attribute indexed;
    Dwarf_Op *steps = NULL;
    size_t count = 0;
    if (!dwarf_attr(entry, DW_AT_location, &location) || dwarf_getlocation(&location, &steps, &count) != 0 ||
        !count)
        return;
    Dwarf_Addr key = steps[0].number;
    if (count == 2 &&
        (steps[1].atom == DW_OP_form_tls_address || steps[1].atom == DW_OP_GNU_push_tls_address))
        key |= THREAD_LOCAL_KEY;
    else if (count != 1 ||
             (steps[0].atom != DW_OP_addr &&
              (steps[0].atom != DW_OP_addrx || dwarf_getlocation_attr(&location, steps, &indexed) != 0 ||
               dwarf_formaddr(&indexed, &key) != 0)))
        return;
    g_hash_table_insert(names->variables, GSIZE_TO_POINTER(key), keep_type_of(names, entry));
}

static void index_children(FieldNames *names, Dwarf_Die *parent, int depth)
{
    Dwarf_Die entry;
    if (depth > MOST_DEPTH || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_variable)
            index_variable(names, &entry);
        else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram)
            index_children(names, &entry, depth + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

const DataType *field_names_variable_type(FieldNames *names, uint64_t file_address, bool is_thread_local)
{
    void *key = GSIZE_TO_POINTER(file_address | (is_thread_local ? THREAD_LOCAL_KEY : 0));
    gint64 end_us = g_get_monotonic_time() + SEARCH_US;
    while (!names->is_indexed && !g_hash_table_contains(names->variables, key) &&
           g_get_monotonic_time() < end_us) {
        Dwarf_Die unit;
        names->is_indexed =
            dwarf_get_units(names->dwarf, names->unit, &names->unit, NULL, NULL, &unit, NULL) != 0;
        if (!names->is_indexed)
            index_children(names, &unit, 0);
    }
    return g_hash_table_lookup(names->variables, key);
}

static GArray *list_libraries(Dwarf_Die *within)
{
    static const char *const libraries[] = {"std",       "__gnu_cxx", "core",     "alloc",
                                            "hashbrown", "once_cell", "lock_api", "lazy_static",
                                            "tokio",     "boost",     "absl",     NULL};
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    Dwarf_Die entry;
    bool has_more = dwarf_diecu(within, &entry, NULL, NULL) && dwarf_child(&entry, &entry) == 0;
    while (has_more) {
        bool is_library =
            dwarf_tag(&entry) == DW_TAG_namespace && g_strv_contains(libraries, dwarf_diename(&entry) ?: "");
        Dwarf_Off start = dwarf_dieoffset(&entry);
        has_more = dwarf_siblingof(&entry, &entry) == 0;
        if (is_library)
            g_array_append_val(stretches,
                               ((Stretch){start, has_more ? dwarf_dieoffset(&entry) : UINT64_MAX}));
    }
    return stretches;
}

static bool is_of_library(FieldNames *names, Dwarf_Die *member)
{
    if (!g_hash_table_contains(names->libraries, member->cu))
        g_hash_table_insert(names->libraries, member->cu, list_libraries(member));
    const GArray *stretches = g_hash_table_lookup(names->libraries, member->cu);
    for (guint i = 0; i < stretches->len; i++) {
        Stretch stretch = g_array_index(stretches, Stretch, i);
        if (dwarf_dieoffset(member) >= stretch.start && dwarf_dieoffset(member) < stretch.end)
            return true;
    }
    return false;
}

/* The variants of a union or an enum may disagree, and we cannot tell which is in use. */
typedef struct {
    FieldNames *names;
    GString *path;
    char *found; /* NULL until a pointer is found */
    const DataType *target;
    bool is_ambiguous;
    unsigned visit_count;
} Descent;

static void descend(Descent *descent, Dwarf_Die *type, uint64_t offset, int depth);

/* rustc describes a pointer to a slice or a trait object as a struct, whose fields no source has. */
static bool is_wide_pointer(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type) ?: "";
    return *name == '&' || *name == '*' || g_str_has_prefix(name, "alloc::boxed::Box<");
}

static void descend_into_member(Descent *descent, Dwarf_Die *owner, Dwarf_Die *member, uint64_t offset,
                                int depth)
{
    Dwarf_Attribute attribute;
    Dwarf_Word start = 0;
    Dwarf_Word size_bytes = 0;
    Dwarf_Die type;
    dwarf_formudata(dwarf_attr(member, DW_AT_data_member_location, &attribute), &start);
    if (offset < start || dwarf_hasattr(member, DW_AT_declaration) || !type_of(member, &type) ||
        (dwarf_aggregate_size(&type, &size_bytes) == 0 && offset - start >= size_bytes))
        return;
    const char *name = dwarf_diename(member);
    gsize length = descent->path->len;
    if (name && !g_str_has_prefix(name, "__") && !is_wide_pointer(owner) &&
        !is_of_library(descent->names, member))
        g_string_append_printf(descent->path, "%s%s", length ? "." : "", name);
    descend(descent, &type, offset - start, depth + 1);
    g_string_truncate(descent->path, length);
}

static void note_pointer(Descent *descent, Dwarf_Die *pointer)
{
    const DataType *target = keep_type_of(descent->names, pointer);
    if (descent->found && *descent->found && descent->path->len)
        descent->is_ambiguous |= !g_str_equal(descent->found, descent->path->str);
    if (descent->found && (*descent->found || !descent->path->len)) {
        descent->target = descent->target == target ? target : NULL;
        return;
    }
    g_free(descent->found);
    descent->found = g_strdup(descent->path->str);
    descent->target = target;
}

static void descend(Descent *descent, Dwarf_Die *type, uint64_t offset, int depth)
{
    int tag = dwarf_tag(type);
    Dwarf_Die inner;
    Dwarf_Word size_bytes = 0;
    if (depth > MOST_DEPTH || ++descent->visit_count > MOST_VISITS)
        return;
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type) {
        if (!offset)
            note_pointer(descent, type);
    } else if (tag == DW_TAG_array_type) {
        if (type_of(type, &inner) && dwarf_aggregate_size(&inner, &size_bytes) == 0 && size_bytes)
            descend(descent, &inner, offset % size_bytes, depth + 1);
    } else if (dwarf_child(type, &inner) == 0) {
        do {
            tag = dwarf_tag(&inner);
            if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
                descend_into_member(descent, type, &inner, offset, depth);
            else if (tag == DW_TAG_variant_part || tag == DW_TAG_variant)
                descend(descent, &inner, offset, depth + 1);
        } while (dwarf_siblingof(&inner, &inner) == 0);
    }
}

char *data_type_field(const DataType *type, uint64_t offset, const DataType **target)
{
    g_autoptr(GString) path = g_string_new(NULL);
    Descent descent = {type->names, .path = path};
    Dwarf_Die entry = type->entry;
    Dwarf_Word size_bytes = 0;
    if (dwarf_aggregate_size(&entry, &size_bytes) == 0 && size_bytes)
        descend(&descent, &entry, offset % size_bytes, 0);
    *target = descent.is_ambiguous ? NULL : descent.target;
    if (descent.found && (descent.is_ambiguous || !*descent.found))
        g_clear_pointer(&descent.found, g_free);
    return descent.found;
}
