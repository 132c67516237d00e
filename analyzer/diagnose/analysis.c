/* Puts a diagnosis beside what the loader made, and frees them together. */
#include "analyzer/diagnose/analysis.h"

enum { PROGRESS_STEP_US = 50000 };

typedef struct {
    Analysis analysis;
    Diagnosis *diagnosis;
    Builder *builder;
    Loader *loader; /* NULL if it is the caller's */
} OwnedAnalysis;

Loader *analysis_loader_new(const LogSet *logs, const LoadOptions *options)
{
    return loader_new(logs, options, &process_judge);
}

Analysis *analysis_of_round(Loader *loader, GError **error)
{
    g_autoptr(Builder) builder = NULL;
    const View *view = loader_result(loader, &builder, error);
    if (!view)
        return NULL;
    Diagnosis *diagnosis =
        diagnosis_new(view->profile, (const Judgement *const *)builder_judgements(builder));
    OwnedAnalysis *owned = g_new(OwnedAnalysis, 1);
    *owned = (OwnedAnalysis){{view->profile, view, diagnosis}, diagnosis, g_steal_pointer(&builder), NULL};
    return &owned->analysis;
}

Analysis *analysis_read(Loader *loader, const Progress *progress, GError **error)
{
    while (!loader_read(loader, PROGRESS_STEP_US))
        progress_tell(progress, loader_progress(loader));
    return analysis_of_round(loader, error);
}

Analysis *analysis_load(const LogSet *logs, const LoadOptions *options, const Progress *progress,
                        GError **error)
{
    g_autoptr(Loader) loader = analysis_loader_new(logs, options);
    Analysis *analysis = analysis_read(loader, progress, error);
    if (analysis)
        ((OwnedAnalysis *)analysis)->loader = g_steal_pointer(&loader);
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    OwnedAnalysis *owned = (OwnedAnalysis *)analysis;
    if (!owned)
        return;
    diagnosis_free(owned->diagnosis);
    builder_free(owned->builder);
    loader_free(owned->loader);
    g_free(owned);
}
