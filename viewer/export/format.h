/* What a format's writer is given, and what it says of itself. */
#pragma once

#include "viewer/export/tips.h"

#include <stdio.h>

typedef struct ExportFormat ExportFormat;

typedef struct {
    const ExportFormat *format;
    Figure figure; /* a main one, or FIGURE_RETAINED for the holders in place of the stacks */
    TreeStyle style;
    uint64_t max_bytes; /* before compression */
    bool is_gzipped;
    /* Unless 0, it goes to a collector: it is of that moment, and holds no arguments. */
    uint64_t served_unix_ns;
} ExportOptions;

typedef struct {
    const Profile *profile;
    const View *view;
    const ExportOptions *options;
    Figure figure;    /* a main one */
    bool is_retained; /* the tree is of holders, and the figure stands for retained bytes */
    const char *command;
    const double *weights; /* of the view's stacks */
    /* The rest is of one attempt to fit the limit. */
    size_t most_nodes;
    CallTree *tree;
    Tips tips;
    char *caveats; /* sentences for the file's reader, or "" */
    FILE *stream;
    uint64_t size_bytes;
} Export;

/* What to call one of the tree's figures. */
static inline const char *export_title(const Export *export, Figure figure)
{
    return profile_figure_words(export->profile, export->is_retained ? FIGURE_RETAINED : figure)->title;
}

struct ExportFormat {
    const char *name;
    /* May be called many times, and gives the same bytes for the same Export. */
    void (*write)(const Export *export);
    const char *suffix; /* of the file names that imply the format */
    const char *viewer; /* how to open the file */
    TreeStyle style;
    uint64_t default_max_bytes;
    Figure default_figure;
    FigureSet choices; /* the figures that change the file */
    FigureSet held;    /* those that it holds, whichever is chosen */
    bool is_gzipped;
    CellKind cells; /* that the profile must be loaded with */
};

#define MEBIBYTES(count) ((uint64_t)(count) << 20)

extern const ExportFormat dhat_format;
extern const ExportFormat firefox_format;
extern const ExportFormat folded_format;
extern const ExportFormat massif_format;
extern const ExportFormat pprof_format;
extern const ExportFormat speedscope_format;
extern const ExportFormat svg_format;
