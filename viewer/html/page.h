/* Writes a Profile as one HTML file that needs no server and no network. */
#pragma once

#include "analyzer/profile/profile.h"

#include <stdio.h>

enum { PAGE_SIZE_LIMIT_BYTES = 8 * 1000 * 1000 };

typedef struct {
    bool with_source;
    size_t size_limit_bytes; /* detail is merged until the page fits */
} PageOptions;

/* `series` is the one that the profile was loaded with; its buckets may be widened. */
void page_print(FILE *stream, const Profile *profile, Series *series, PageOptions options);
