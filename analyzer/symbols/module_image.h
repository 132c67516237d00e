/* What a module's file says of its image in memory, so that the process's own pages need not be touched. */
#pragma once

#include "analyzer/symbols/field_names.h"
#include "analyzer/symbols/symbolizer.h"

/* All zeroes if the file is missing. Addresses are file addresses. */
typedef struct {
    uint64_t first_address;
    uint64_t unwind_table;       /* of .eh_frame_hdr */
    uint64_t thread_local_bytes; /* with the padding that aligns them */
} ModuleImage;

ModuleImage module_image_of(Symbolizer *symbolizer, ModuleId module);

/* Copies the bytes at a file address. Those that the file lacks are left as they are. */
void module_image_read(Symbolizer *symbolizer, ModuleId module, uint64_t file_address, void *data,
                       size_t size_bytes);

/* The minor version of the rustc that built it; 0 if it does not say. */
unsigned module_image_rust_version(Symbolizer *symbolizer, ModuleId module);

/* The type of the variable at an offset, as in Variable; NULL if DWARF has none, or in a library's code. */
const DataType *module_image_variable_type(Symbolizer *symbolizer, ModuleId module, uint64_t page_bytes,
                                           uint64_t offset, bool is_thread_local);
