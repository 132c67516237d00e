/* What to do about one line, in the line's language, whatever the verdict is. */
#pragma once

#include "analyzer/profile/profile.h"

typedef enum {
    ADVICE_NONE,
    ADVICE_RESERVE,
    ADVICE_REUSE,
    ADVICE_POOL,
    ADVICE_OVER_RESERVED,
    ADVICE_HARMLESS,
    ADVICE_SHRINK,
    ADVICE_SHARE,
} AdviceKind;

AdviceKind advice_choose(const Profile *profile, const Row *row);

/* The same, unless one of a diagnosis's `findings` says otherwise. */
AdviceKind advice_choose_beside(const Profile *profile, const Row *row, const GArray *findings);

/* A short clause with no full stop, which the caller frees; NULL for ADVICE_NONE. */
char *advice_text(const Profile *profile, const Row *row, AdviceKind kind);

/* "reserve", "over-reserved" and so on; NULL for ADVICE_NONE. */
const char *advice_kind_name(AdviceKind kind);

/* Picks the phrase for the row's language. C's also serves where that, or the row, is unknown. */
const char *advice_in_language(const Row *row, const char *c, const char *cxx, const char *rust);
