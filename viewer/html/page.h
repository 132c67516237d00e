/* Writes a Profile as one HTML file that needs no server and no network. */
#pragma once

#include "analyzer/profile/profile.h"

#include <stdio.h>

/*
 * `series` is the one that the profile was loaded with; its buckets may be widened to make the page fit.
 * Returns whether the page holds source text.
 */
bool page_print(FILE *stream, const Profile *profile, Series *series, bool with_source);
