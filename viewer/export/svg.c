/*
 * A flame graph that stands alone, with callers above callees. Each box is a nested <svg>, placed in percent:
 * it clips its own label, and the graph fits any window with or without its script.
 */
#include "analyzer/base/units.h"
#include "viewer/export/format.h"
#include "viewer/export/labels.h"

#include <inttypes.h>

enum { HEADER_HEIGHT = 100, ROW_HEIGHT = 18, MARGIN = 10 };

/*
 * A thinner box cannot be seen, and would only slow the browser. The script shows it when a zoom widens it.
 */
static const double THINNEST_PERCENT = 0.03;

/* The text of flame_graph.js, which the build turns into an array. */
extern const char flame_graph_script[];

static const char STYLE[] =
    "text,#bar{font:12px system-ui,sans-serif;fill:#1c1c1c;color:#1c1c1c}"
    "#bar{background:#fff;padding:6px 12px;height:82px;white-space:nowrap}"
    "#bar div{overflow:hidden;text-overflow:ellipsis;line-height:20px;min-height:20px}"
    "#bar b{font-size:15px}#tools{float:right;margin-left:12px}#caveats{color:#9a3b00}"
    "#tools *{font:inherit;margin-left:6px}#boxes svg{cursor:pointer}#boxes text{pointer-events:none}"
    "#boxes rect{stroke:#fff}#boxes svg:hover rect{stroke:#000}"
    ".own rect{fill:#f8b065}.library rect{fill:#c5d6e8}.remark rect{fill:#e2e2e2}"
    "#boxes .match rect{fill:#e48ae8}.caller{opacity:.55}.hidden{display:none}";

typedef struct {
    const Export *export;
    char **labels; /* escaped */
    uint64_t total;
} Writer;

static void write_box(const Writer *writer, const CallNode *node, uint64_t start, int depth)
{
    const Export *export = writer->export;
    const char *label = node->frame ? writer->labels[node->frame->index] : "all";
    const char *class = !node->frame || !node->frame->location ? "remark"
                        : tree_frame_is_own(node->frame)       ? "own"
                                                               : "library";
    uint64_t value = node->figures[export->figure];
    uint64_t total = writer->total;
    g_autofree char *share = g_markup_escape_text(label_share(value, total).text, -1);
    double percent = 100 / (double)MAX(total, 1);
    fprintf(export->stream,
            "<svg class=\"%s%s\" x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\" data-start=\"%" PRIu64
            "\" data-value=\"%" PRIu64 "\"><title>%s: %s, %s</title><rect width=\"100%%\" "
            "height=\"100%%\"/><text x=\"4\" y=\"13\">%s</text></svg>\n",
            class, node->frame && (double)value * percent < THINNEST_PERCENT ? " hidden" : "",
            (double)start * percent, HEADER_HEIGHT + depth * ROW_HEIGHT, (double)value * percent, ROW_HEIGHT,
            start, value, label, figure_label(export->figure, value).text, share, label);
    g_autoptr(GPtrArray) children = call_node_rank_branches(node, export->figure, false);
    for (guint i = 0; i < children->len; i++) {
        const CallNode *child = children->pdata[i];
        write_box(writer, child, start, depth + 1);
        start += child->figures[export->figure];
    }
}

static int count_rows(const CallTree *tree)
{
    g_autofree int *depths = g_new0(int, tree->nodes->len);
    int deepest = 0;
    for (uint32_t id = 1; id < tree->nodes->len; id++) {
        depths[id] = depths[call_tree_node(tree, id)->parent->id] + 1;
        deepest = MAX(deepest, depths[id]);
    }
    return deepest + 1;
}

static void write_bar(const Export *export, uint64_t total)
{
    g_autofree char *bar = g_markup_printf_escaped(
        "<foreignObject id=\"header\" width=\"100%%\" height=\"%d\">"
        "<div id=\"bar\" xmlns=\"http://www.w3.org/1999/xhtml\">\n"
        "<span id=\"tools\" hidden=\"\"><span id=\"matched\" role=\"status\"></span>"
        "<input id=\"search\" type=\"search\" placeholder=\"Search (press /)\" aria-label=\"Search\"/>"
        "<button id=\"reset\">Reset zoom</button></span>\n"
        "<div><b>%s: %s</b></div><div>%s</div>\n<div id=\"caveats\" title=\"%s\">%s</div>\n"
        "<div id=\"detail\">Orange is your code, blue a library's. %s Click a box to "
        "zoom.</div>"
        "</div></foreignObject>\n",
        HEADER_HEIGHT, export_title(export, export->figure), figure_label(export->figure, total).text,
        export->command, export->caveats, export->caveats,
        export->is_retained ? "Each box points to those beneath it." : "Callers are above.");
    fputs(bar, export->stream);
}

static void write_svg(const Export *export)
{
    const CallNode *root = call_tree_node(export->tree, 0);
    g_auto(GStrv) labels = labels_of_frames(export->tree, LABEL_SHORT);
    for (char **label = labels; *label; label++) {
        g_autofree char *plain = *label;
        *label = g_markup_escape_text(plain, -1);
    }
    g_autofree char *command = g_markup_escape_text(export->command, -1);
    fprintf(
        export->stream,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\" style=\"background:#fff\">\n"
        "<title>%s: %s</title>\n<style>%s</style>\n<g id=\"boxes\">\n",
        HEADER_HEIGHT + count_rows(export->tree) * ROW_HEIGHT + MARGIN, export_title(export, export->figure),
        command, STYLE);
    write_box(&(Writer){export, labels, root->figures[export->figure]}, root, 0, 0);
    fputs("</g>\n", export->stream);
    write_bar(export, root->figures[export->figure]);
    fprintf(export->stream, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_graph_script);
}

const ExportFormat svg_format = {
    .name = "svg",
    .write = write_svg,
    .suffix = ".svg",
    .viewer = "open it in a browser",
    .style = {.identity = SAME_OWN_LINE, .starts_at_own_code = true},
    .default_max_bytes = MEBIBYTES(4),
    .default_figure = FIGURE_BYTES,
    .choices = MAIN_FIGURES | FIGURE_BIT(FIGURE_RETAINED),
};
