/* Holders and scans in words. The caller frees each. */
#pragma once

#include "analyzer/profile/profile.h"

/* "static cache", "a local of serve", "lost". */
char *holder_root_wording(RootKind root, const char *name);

/* "static ORDERS.by_id → orders.rs:42", "lost in a cycle: a.rs:1 → a.rs:2 → a.rs:1". */
char *holder_wording(const Holder *holder, bool has_unicode);

/* A clause on why a process has no scan, or none at its exit, and how to get one. */
char *wording_missing_scan(const Profile *profile, const ProfileProcess *process);
