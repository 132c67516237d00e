/* Tells a linked-in allocator's functions from the program's. */
#include "preload/patch/linked_allocator.h"

#include "preload/sys/dynamic.h"
#include "preload/sys/lookup.h"

#include <string.h>

enum { NAME_SLOTS = 1024, LONGEST_NAME_BYTES = 64 };

/* Each of the three keeps a cache for each thread, and gives pages back with madvise. */
bool linked_allocator_is_possible(const struct link_map *module)
{
    Segments segments = dynamic_segments(module);
    for (size_t i = 0; i < segments.count; i++)
        if (segments.headers[i].p_type == PT_TLS)
            return lookup_imports(module, "madvise");
    return false;
}

typedef struct {
    const struct link_map *module;
    LinkedAllocator *found;
    size_t count;
} Search;

static void note_sign(const Symbol *symbol, void *context)
{
    Search *search = context;
    size_t prefix_bytes = 0;
    const Allocator *allocator = allocator_by_sign(symbol->name, &prefix_bytes);
    if (!allocator || search->count == LINKED_MAX_PER_MODULE ||
        prefix_bytes >= sizeof search->found->prefix ||
        (allocator->bundler && lookup_symbol(search->module, allocator->bundler)))
        return;
    LinkedAllocator *linked = &search->found[search->count++];
    *linked = (LinkedAllocator){allocator, ""};
    memcpy(linked->prefix, symbol->name, prefix_bytes);
}

static void note_thread_local(const Symbol *symbol, void *is_found)
{
    *(bool *)is_found |= allocator_owns_thread_local(symbol->name);
}

size_t linked_allocator_find(const SymbolFile *file, const struct link_map *module,
                             LinkedAllocator found[LINKED_MAX_PER_MODULE])
{
    /* These are few, so this spares most modules the reading of all their names. */
    bool has_thread_local = false;
    symbol_file_visit(file, SYMBOLS_OF_THREAD_LOCALS, note_thread_local, &has_thread_local);
    Search search = {module, found, 0};
    if (has_thread_local)
        symbol_file_visit(file, SYMBOLS_OF_FUNCTIONS | SYMBOLS_OF_VARIABLES, note_sign, &search);
    return search.count;
}

typedef struct {
    Symbol symbol;
    const EntryPoint *entry;
    bool is_cold_part;
    bool has_added_prefix;
} Candidate;

typedef struct {
    const LinkedAllocator *linked;
    const EntryPoint *entries_by_name[NAME_SLOTS];
    Candidate candidates[LINKED_MAX_DETOURS];
    size_t candidate_count;
    bool has_operators_sign;
    bool has_added_prefix;
    bool hides_its_insides; /* so all its public functions are meant for the program */
    const char *unknown_entry;
    LinkedCode *code;
} Survey;

/* Returns the name's slot, which is empty if it is no entry point's. A dot ends the name. */
static const EntryPoint **slot_of(Survey *survey, const char *name)
{
    size_t length = 0;
    uint32_t hash = 0;
    for (; name[length] && name[length] != '.' && length < LONGEST_NAME_BYTES; length++)
        hash = hash * 33 + (unsigned char)name[length];
    for (;; hash++) {
        const EntryPoint **slot = &survey->entries_by_name[hash % NAME_SLOTS];
        if (!*slot || (strncmp((*slot)->name, name, length) == 0 && !(*slot)->name[length]))
            return slot;
    }
}

static void decline(LinkedCode *code, LinkedState state, const char *culprit)
{
    code->state = state;
    code->culprit = culprit;
}

static void note_entry(Survey *survey, const Symbol *symbol)
{
    const LinkedAllocator *linked = survey->linked;
    const char *added_prefix = *linked->prefix ? NULL : linked->allocator->added_prefix;
    const char *after_added = added_prefix ? text_after(symbol->name, added_prefix) : NULL;
    const char *after_own = after_added ? after_added : text_after(symbol->name, linked->prefix);
    const char *name = after_own ? after_own : text_after(symbol->name, "_Z") ? symbol->name : NULL;
    const EntryPoint *entry = name ? *slot_of(survey, name) : NULL;
    if (!entry && after_own && *linked->prefix && symbol->is_public && allocator_has_entry_word(name))
        survey->unknown_entry = symbol->name;
    const char *suffix = entry ? name + strlen(entry->name) : NULL;
    /* A compiler's other copies of a function are called only from inside its source file. */
    if (!entry || (*suffix && !text_after(suffix, ".cold")))
        return;
    survey->has_added_prefix |= after_added != NULL;
    if (survey->candidate_count == COUNT_OF(survey->candidates))
        decline(survey->code, LINKED_NO_ROOM, symbol->name);
    else
        survey->candidates[survey->candidate_count++] =
            (Candidate){*symbol, entry, *suffix != '\0', after_added != NULL};
}

static void note_function(const Symbol *symbol, void *context)
{
    Survey *survey = context;
    const Allocator *allocator = survey->linked->allocator;
    LinkedCode *code = survey->code;
    note_entry(survey, symbol);
    if (allocator_is_mapper(allocator, symbol->name) && code->mapper_count < LINKED_MAX_MAPPERS) {
        code->mappers[code->mapper_count++] = symbol->extent;
        survey->hides_its_insides &= !symbol->is_public;
    }
    if (allocator->add_version && strcmp(symbol->name, allocator->markers[0]) == 0)
        code->version_function = (void *)symbol->extent.start;
    survey->has_operators_sign |=
        allocator->operators_sign && text_after(symbol->name, allocator->operators_sign);
}

/* jemalloc's insides may have the build's prefix, a private one after that, or none. */
static void note_statistics(const Symbol *symbol, void *context)
{
    Survey *survey = context;
    const LinkedAllocator *linked = survey->linked;
    const char *added_prefix = survey->has_added_prefix ? linked->allocator->added_prefix : linked->prefix;
    const char *name = text_after(symbol->name, added_prefix);
    for (size_t i = 0; linked->allocator->statistics[i]; i++) {
        const char *wanted = linked->allocator->statistics[i];
        const char *inner = i ? name ? name : symbol->name : NULL;
        inner = inner && text_after(inner, "je_") ? text_after(inner, "je_") : inner;
        if ((name && *name == *wanted && strcmp(name, wanted) == 0) ||
            (inner && *inner == *wanted && strcmp(inner, wanted) == 0))
            survey->code->statistics[i] = (void *)symbol->extent.start;
    }
}

static const Candidate *find_candidate(const Survey *survey, const char *name)
{
    for (const Candidate *candidate = survey->candidates;
         name && candidate < survey->candidates + survey->candidate_count; candidate++)
        if (!candidate->is_cold_part && strcmp(candidate->entry->name, name) == 0)
            return candidate;
    return NULL;
}

/* A function with a standard name may be the program's. It is taken only if seen in the allocator. */
static unsigned find_groups(const Survey *survey)
{
    const Allocator *allocator = survey->linked->allocator;
    const Candidate *own = find_candidate(survey, allocator->own_malloc);
    const Candidate *standard = find_candidate(survey, "malloc");
    if (own && standard && own->symbol.extent.start == standard->symbol.extent.start)
        return allocator->groups | ENTRIES_OF_C | ENTRIES_OF_CXX | ENTRIES_OF_LIBC;
    return allocator->groups | (survey->has_operators_sign ? ENTRIES_OF_CXX : 0);
}

static AddressRange find_text(const struct link_map *module, uintptr_t address)
{
    Segments segments = dynamic_segments(module);
    for (const ElfW(Phdr) *segment = segments.headers; segment < segments.headers + segments.count;
         segment++) {
        AddressRange range = {module->l_addr + segment->p_vaddr, segment->p_filesz};
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X) &&
            range_holds(range, (const void *)address))
            return range;
    }
    return (AddressRange){0};
}

/* Of two functions with one name, the local one is the program's, if the other is global. */
static bool is_outranked(const Survey *survey, const Candidate *candidate)
{
    for (const Candidate *other = survey->candidates; other < survey->candidates + survey->candidate_count;
         other++)
        if (other->entry == candidate->entry && candidate->symbol.is_local && !other->symbol.is_local)
            return !candidate->is_cold_part;
    return false;
}

/* Returns false if it cannot be told which function is meant. */
static bool add_detour(LinkedCode *code, const Candidate *candidate)
{
    const Symbol *symbol = &candidate->symbol;
    for (const Detour *known = code->detours; known < code->detours + code->detour_count; known++) {
        if (known->code.start == symbol->extent.start)
            return true;
        if (!candidate->is_cold_part && strcmp(known->name, symbol->name) == 0)
            return false;
    }
    code->detours[code->detour_count++] =
        (Detour){symbol->extent, candidate->is_cold_part ? NULL : candidate->entry->hook, symbol->name,
                 candidate->entry->bypass};
    return true;
}

void linked_allocator_survey(const SymbolFile *file, const struct link_map *module,
                             const LinkedAllocator *linked, const EntryPoint *entries, size_t entry_count,
                             LinkedCode *code)
{
    Survey survey = {.linked = linked, .hides_its_insides = true, .code = code};
    *code = (LinkedCode){0};
    for (const EntryPoint *entry = entries; entry < entries + entry_count; entry++)
        *slot_of(&survey, entry->name) = entry;
    symbol_file_visit(file, SYMBOLS_OF_FUNCTIONS, note_function, &survey);
    symbol_file_visit(file, SYMBOLS_OF_FUNCTIONS | SYMBOLS_OF_VARIABLES, note_statistics, &survey);
    unsigned groups = find_groups(&survey);
    for (const Candidate *candidate = survey.candidates;
         candidate < survey.candidates + survey.candidate_count; candidate++) {
        bool lacks_prefix = survey.has_added_prefix && !candidate->has_added_prefix &&
                            candidate->entry->group != ENTRIES_OF_CXX;
        if (!(candidate->entry->group & groups) || lacks_prefix || is_outranked(&survey, candidate))
            continue;
        AddressRange extent = candidate->symbol.extent;
        if (!code->text.size_bytes)
            code->text = find_text(module, extent.start);
        bool is_loaded = range_holds(code->text, (const void *)extent.start) &&
                         extent.size_bytes <= code->text.start + code->text.size_bytes - extent.start;
        if (!is_loaded || !symbol_file_has_same_code(file, &candidate->symbol) ||
            !add_detour(code, candidate))
            decline(code, LINKED_IMMOVABLE, candidate->symbol.name);
    }
    if (survey.unknown_entry && survey.hides_its_insides)
        decline(code, LINKED_UNKNOWN_ENTRY, survey.unknown_entry);
}
