/* The words in an exported file. */
#pragma once

#include "analyzer/profile/call_tree.h"

/* Valid UTF-8 on one line: whatever is not printable becomes U+FFFD, or a space if it is white space. */
char *labels_plain_text(const char *text);

typedef enum {
    LABEL_FUNCTION, /* parse */
    LABEL_FILE,     /* /src/parse.c, or nothing */
    LABEL_SHORT,    /* parse (parse.c:12) */
    LABEL_VALGRIND, /* 0x11A9: parse (/src/parse.c:12) */
} LabelStyle;

/* Plain text for each of the tree's frames. */
GStrv labels_of_frames(const CallTree *tree, LabelStyle style);
