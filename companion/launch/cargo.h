/*
 * Profiles what `cargo run`, `test` and `bench` build, and not cargo, rustc or build scripts: cargo starts
 * without the recorder, and is told to run its binaries through `heapprof cargo-runner`, which adds it.
 */
#pragma once

#include <stdbool.h>

#define CARGO_RUNNER_COMMAND "cargo-runner"

/*
 * If the command is a cargo command that runs binaries, adds the runner and line information to
 * *environment and returns true.
 */
bool cargo_prepare(char **command, const char *library_path, char ***environment);
