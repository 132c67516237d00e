/* A comparison and a check, as text and as Markdown. `top` limits the lines that are listed; 0 lists all. */
#pragma once

#include "analyzer/compare/gate.h"
#include "viewer/text/screen.h"

void comparison_print_text(Screen *screen, const Comparison *comparison, size_t top);
void comparison_print_markdown(FILE *stream, const Comparison *comparison, size_t top);

void gate_print_text(Screen *screen, const Gate *gate, size_t top);
void gate_print_markdown(FILE *stream, const Gate *gate, size_t top);

static inline size_t listed_count(const GArray *items, size_t top)
{
    return top ? MIN(top, items->len) : items->len;
}
