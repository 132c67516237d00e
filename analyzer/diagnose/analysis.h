/* What every output starts from: a profile, the view of it that the user asked for, and its diagnosis. */
#pragma once

#include "analyzer/base/progress.h"
#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/load/loader.h"

typedef struct {
    const Profile *profile;
    const View *view;
    const Diagnosis *diagnosis;
} Analysis;

/* Reads logs to their present end. Borrows all that the options point to. */
Analysis *analysis_load(const LogSet *logs, const LoadOptions *options, const Progress *progress,
                        GError **error);

/* A loader for the next two. */
Loader *analysis_loader_new(const LogSet *logs, const LoadOptions *options);

/* The same through a loader that goes on, and must outlive the analysis. */
Analysis *analysis_read(Loader *loader, const Progress *progress, GError **error);

/* As of the round that a loader has just ended. */
Analysis *analysis_of_round(Loader *loader, GError **error);

void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)
