/* Decides whose code a location is: by name, by the user's patterns, and by its place among other frames. */
#pragma once

#include "analyzer/symbols/symbolizer_state.h"

/* Whether any module so far is one that the user built. */
bool ownership_run_has_user_code(Symbolizer *symbolizer);

CodeClass ownership_default_class(const Symbolizer *symbolizer, const OpenModule *open,
                                  const Location *location, bool has_library_file);
CodeClass ownership_apply_patterns(const Symbolizer *symbolizer, const Location *location, CodeClass class);

/* Fixes a frame's class for good, from the stacks that are known now. */
ResolvedFrame *ownership_settle_frame(Symbolizer *symbolizer, FrameId frame);
