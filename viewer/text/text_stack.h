/* The frames beneath a row of `--by stack`. */
#pragma once

#include "analyzer/profile/view.h"
#include "viewer/text/screen.h"

typedef struct {
    int indent;
    int path_depth;
    bool is_fitted; /* only a few lines, each cut at the screen's edge */
} StackLayout;

/* Innermost first. If the view has own frames, each run of other frames takes one line. */
void text_stack_print(Screen *screen, const View *view, const Row *row, StackLayout layout);
