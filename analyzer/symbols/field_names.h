/* Names the field in which a pointer lies, from the types in DWARF. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct Dwarf;
typedef struct FieldNames FieldNames;

/* It lives as long as its FieldNames. */
typedef struct DataType DataType;

FieldNames *field_names_new(struct Dwarf *dwarf);
void field_names_free(FieldNames *names);

/* NULL if it is unknown, or not found in a fair time: a later call goes on with the search. */
const DataType *field_names_variable_type(FieldNames *names, uint64_t file_address, bool is_thread_local);

/*
 * The fields that lead to the pointer at an offset in a value, or in an array of them, as in "cache.by_id".
 * Those inside a standard library's types are left out. Returns NULL if that leaves none, or if no pointer
 * lies there; the caller frees it. Sets `target` to what the pointer is declared to point to, or to NULL.
 */
char *data_type_field(const DataType *type, uint64_t offset, const DataType **target);
