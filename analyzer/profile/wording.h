/* Short phrases on rows and processes, for any view that shows text. The caller frees each. */
#pragma once

#include "analyzer/profile/view.h"

/* "parse.c:12", or else the function. Paths keep as many directories as `depth` says. */
char *wording_place(const Location *location, int depth);

/* The crate, or else the module. */
char *wording_crate(const Location *location, int depth);

/* What a row stands for: a place, a function, a module or a thread. */
char *wording_row_name(const Profile *profile, const Row *row, int depth);

/* "1 buffer doubled 13 times, 8 B to 64 KiB"; NULL if none grew. */
char *wording_growth(const Details *details);

/* "aligned to 64 B", or "12% aligned to 4.0 KiB", for a row that has aligned calls. */
char *wording_alignment(const Row *row);

/* Appends sentences on what the suppressions hid, and on each that hid nothing. */
void wording_suppressions(const Profile *profile, GPtrArray *sentences);

/* Appends sentences, each with a space after it, on the range, the filter and sampling. */
void wording_scope(const View *view, GString *text);

/* For a sampled log: "calls ±4%, bytes ±2%". */
char *wording_error(const Figures *figures, const Details *details, bool has_unicode);

/* "exit 3", "killed by SIGKILL", "still running". */
char *wording_process_end(const ProfileProcess *process);

/* "redis-server (pid 42)". */
char *wording_process(const ProfileProcess *process);

/* A clause on the processes that were killed, which names the largest; NULL if none was. */
char *wording_killed(const Profile *profile);

/* Lists at most so many of the programs that left no log, the largest first. */
char *wording_unfollowed(const Profile *profile, guint most);
