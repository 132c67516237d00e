/* A source file with its lines' figures in the margin. */
#pragma once

#include "analyzer/profile/view.h"
#include "viewer/text/screen.h"

/*
 * `source` is a path, or the end of a recorded one. The view needs inclusive figures. `context` is how
 * many lines to show around each that has figures; negative for the whole file.
 * Fails, printing nothing, if no recorded file or several match, or if the file cannot be read.
 */
bool annotate_print(Screen *screen, const View *view, const char *source, int context, GError **error);
