/* Rust's cfg() conditions, which Cargo's configuration uses to pick a runner. */
#pragma once

#include <stdbool.h>

/* `condition` is what stands inside `cfg(...)`; `facts` are the lines of `rustc --print cfg`. */
bool cargo_cfg_holds(const char *condition, char **facts);
