/* pprof's protocol buffer. Messages that follow one another merge into one, so it is written in pieces. */
#include "viewer/export/format.h"
#include "viewer/export/labels.h"
#include "viewer/export/pprof.pb-c.h"

/*
 * The first mapping only names the program. The frames lie in a second, which has no file, because pprof's
 * source view disassembles whatever file it can open, and our addresses are made up.
 */
enum { PROGRAM_MAPPING_ID = 1, FRAMES_MAPPING_ID = 2, QUANTITY_COUNT = 4 };

#define FRAMES_START ((uint64_t)1 << 62)
#define FRAMES_BYTES ((uint64_t)1 << 61)

typedef struct {
    ProtobufCBuffer buffer; /* first, so that protobuf-c's pointer to it is one to the writer */
    FILE *stream;
    GHashTable *indexes; /* of the strings so far, which it borrows */
} Writer;

static void append_bytes(ProtobufCBuffer *buffer, size_t length, const uint8_t *bytes)
{
    fwrite_unlocked(bytes, 1, length, ((Writer *)buffer)->stream);
}

static void write_piece(Writer *writer, const Pprof__Profile *piece)
{
    pprof__profile__pack_to_buffer(piece, &writer->buffer);
}

/* Writes the string if it is new. */
static int64_t string_index(Writer *writer, const char *text)
{
    void *index = GUINT_TO_POINTER(g_hash_table_size(writer->indexes));
    void *known = NULL;
    if (g_hash_table_lookup_extended(writer->indexes, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_hash_table_insert(writer->indexes, (char *)text, index);
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_strings = 1;
    piece.strings = (char **)&text;
    write_piece(writer, &piece);
    return GPOINTER_TO_UINT(index);
}

static Pprof__Quantity quantity_of(Writer *writer, const char *name, const char *unit)
{
    Pprof__Quantity quantity = PPROF__QUANTITY__INIT;
    quantity.name_text = string_index(writer, name);
    quantity.unit_text = string_index(writer, unit);
    return quantity;
}

static void write_mappings(Writer *writer, const char *executable)
{
    Pprof__Mapping program = PPROF__MAPPING__INIT;
    program.has_functions = program.has_files = program.has_lines = program.has_inlined_frames = true;
    Pprof__Mapping frames = program;
    program.id = PROGRAM_MAPPING_ID;
    program.path_text = string_index(writer, executable);
    frames.id = FRAMES_MAPPING_ID;
    frames.start = FRAMES_START;
    frames.end = FRAMES_START + FRAMES_BYTES;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_mappings = 2;
    piece.mappings = (Pprof__Mapping *[]){&program, &frames};
    write_piece(writer, &piece);
}

static void write_header(Writer *writer, const Export *export)
{
    static const char *const names[] = {"alloc_objects", "alloc_space", "inuse_objects", "inuse_space"};
    const Profile *profile = export->profile;
    Pprof__Quantity quantities[QUANTITY_COUNT];
    for (int i = 0; i < QUANTITY_COUNT; i++)
        quantities[i] = quantity_of(writer, names[i], i % 2 ? "bytes" : "count");
    Pprof__Quantity period_quantity = quantity_of(writer, "space", "bytes");

    int64_t comments[3];
    comments[0] = string_index(writer, export->command);
    comments[1] = string_index(writer, export->figure == FIGURE_PEAK ? "In use means live at the heap peak."
                                                                     : "In use means live at the end.");
    comments[2] = string_index(writer, export->caveats);

    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_quantities = QUANTITY_COUNT;
    piece.quantities = (Pprof__Quantity *[]){&quantities[0], &quantities[1], &quantities[2], &quantities[3]};
    piece.default_quantity_text = quantities[export->figure <= FIGURE_BYTES ? export->figure : 3].name_text;
    /* To a collector, a duration means that the figures are changes since its last visit. */
    piece.time_unix_ns = (int64_t) export->options->served_unix_ns;
    piece.duration_ns = export->options->served_unix_ns ? 0 : (int64_t)(profile->end_ns - profile->start_ns);
    piece.period_quantity = &period_quantity;
    piece.period = (int64_t)MAX(profile->sample_interval_bytes, 1);
    piece.n_comments_text = *export->caveats ? 3 : 2;
    piece.comments_text = comments;
    write_piece(writer, &piece);
}

/* Grafana Alloy tells stacks apart, and finds them again in the next profile, by their addresses alone. */
static uint64_t address_of(const char *name, const char *file, uint64_t line)
{
    g_autofree char *function = g_strconcat(name, "\n", file, NULL);
    g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_MD5, function, -1);
    digits[16] = '\0';
    uint64_t of_function = g_ascii_strtoull(digits, NULL, 16);
    return FRAMES_START + (of_function + line) % FRAMES_BYTES;
}

/* Each frame is a location with one line. Frames with the same name and file share a function. */
static void write_locations(Writer *writer, const CallTree *tree, char **names, char **files)
{
    g_autoptr(GHashTable) function_ids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tree->frames.list->len; i++) {
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.name_text = string_index(writer, names[i]);
        function.file_text = string_index(writer, files[i]);
        void *key = GSIZE_TO_POINTER(function.file_text << 32 | function.name_text);
        bool is_new = !g_hash_table_contains(function_ids, key);
        if (is_new)
            g_hash_table_insert(function_ids, key, GUINT_TO_POINTER(g_hash_table_size(function_ids) + 1));
        function.id = GPOINTER_TO_UINT(g_hash_table_lookup(function_ids, key));

        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = function.id;
        line.number = ((const TreeFrame *)tree->frames.list->pdata[i])->line;
        Pprof__Location location = PPROF__LOCATION__INIT;
        location.id = i + 1;
        location.mapping_id = FRAMES_MAPPING_ID;
        location.address = address_of(names[i], files[i], (uint64_t)line.number);
        location.n_lines = 1;
        location.lines = (Pprof__Line *[]){&line};

        Pprof__Profile piece = PPROF__PROFILE__INIT;
        piece.n_functions = is_new;
        piece.functions = (Pprof__Function *[]){&function};
        piece.n_locations = 1;
        piece.locations = (Pprof__Location *[]){&location};
        write_piece(writer, &piece);
    }
}

static void write_samples(Writer *writer, const GArray *tips, bool is_in_use_at_peak)
{
    for (guint i = 0; i < tips->len; i++) {
        const Tip *tip = &g_array_index(tips, Tip, i);
        const Figures *figures = &tip->figures;
        g_autoptr(GArray) path = tips_path(tip->node);
        g_autofree uint64_t *ids = g_new(uint64_t, path->len);
        for (guint depth = 0; depth < path->len; depth++)
            ids[depth] = g_array_index(path, uint32_t, depth) + 1;
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.n_location_ids = path->len;
        sample.location_ids = ids;
        sample.n_values = QUANTITY_COUNT;
        sample.values = (int64_t[]){figures->calls, figures->bytes,
                                    is_in_use_at_peak ? figures->peak_blocks : figures->live_blocks,
                                    is_in_use_at_peak ? figures->peak_bytes : figures->live_bytes};
        Pprof__Profile piece = PPROF__PROFILE__INIT;
        piece.n_samples = 1;
        piece.samples = (Pprof__Sample *[]){&sample};
        write_piece(writer, &piece);
    }
}

static void write_pprof(const Export *export)
{
    g_auto(GStrv) names = labels_of_frames(export->tree, LABEL_FUNCTION);
    g_auto(GStrv) files = labels_of_frames(export->tree, LABEL_FILE);
    g_autofree char *executable = labels_plain_text(profile_lead(export->profile)->executable);
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    Writer writer = {{append_bytes}, export->stream, indexes};
    string_index(&writer, "");
    write_header(&writer, export);
    write_mappings(&writer, executable);
    write_locations(&writer, export->tree, names, files);
    write_samples(&writer, export->tips.list, export->figure == FIGURE_PEAK);
}

const ExportFormat pprof_format = {
    .name = "pprof",
    .write = write_pprof,
    .suffix = ".pb",
    .viewer = "read it with 'go tool pprof'",
    .default_max_bytes = MEBIBYTES(16),
    .default_figure = FIGURE_BYTES,
    .choices = MAIN_FIGURES,
    .held = FIGURE_BIT(FIGURE_CALLS) | FIGURE_BIT(FIGURE_BYTES) | FIGURE_BIT(FIGURE_LIVE),
    .is_gzipped = true,
};
