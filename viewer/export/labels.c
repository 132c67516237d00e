/* Puts frames into words that are safe in every format. */
#include "viewer/export/labels.h"

#include <inttypes.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

char *labels_plain_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *plain = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isspace(character))
            character = ' ';
        g_string_append_unichar(plain, g_unichar_isprint(character) ? character : REPLACEMENT_CHARACTER);
    }
    return g_string_free(plain, FALSE);
}

static void describe_frame(GString *text, const TreeFrame *frame, LabelStyle style)
{
    if (style == LABEL_FILE) {
        g_string_append(text, frame->file ? frame->file : "");
        return;
    }
    if (style == LABEL_VALGRIND)
        g_string_append_printf(text, "0x%" PRIX64 ": ", frame->location ? frame->location->file_address : 0);
    g_string_append(text, frame->function);
    if (style == LABEL_FUNCTION || !frame->line)
        return;
    const char *slash = style == LABEL_SHORT ? strrchr(frame->file, '/') : NULL;
    g_string_append_printf(text, " (%s:%u)", slash ? slash + 1 : frame->file, frame->line);
}

GStrv labels_of_frames(const CallTree *tree, LabelStyle style)
{
    char **labels = g_new0(char *, tree->frames.list->len + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < tree->frames.list->len; i++) {
        describe_frame(g_string_truncate(text, 0), tree->frames.list->pdata[i], style);
        labels[i] = labels_plain_text(text->str);
    }
    return labels;
}
