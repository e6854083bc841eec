/* The readers of grids and of contours. */
#include "fuzz.h"

#include "base/cell.h"
#include "files/format.h"
#include "files/job/job.h"
#include "files/text/text.h"
#include "files/vector/pen.h"

#include <json-c/json.h>

/* In two strips, the lower one first. */
static void read_band(io_reader *reader, int64_t band) {
    const io_layout *layout = &reader->layout;
    const int64_t tops[] = {layout->rows / 2, 0};
    const int64_t heights[] = {layout->rows - tops[0], tops[0]};
    for (int i = 0; i < VC_COUNT(tops) && heights[i] > 0; i++) {
        const int64_t count = heights[i] * layout->cols;
        void *cells = malloc((size_t)(count * vc_type_size(layout->type)));
        uint8_t *mask = reader->has_mask ? malloc((size_t)count) : NULL;
        io_error error;
        FUZZ_REQUIRE(io_read_rows(reader, band, tops[i], heights[i], cells, mask, &error));
        free(cells);
        free(mask);
    }
}

void fuzz_read_grid(const io_read_options *options) {
    io_error error = {0};
    io_reader *reader = io_open(FUZZ_PATH, options, &error);
    if (!reader) {
        FUZZ_REQUIRE(error.message[0]);
        return;
    }
    const io_layout *layout = &reader->layout;
    FUZZ_REQUIRE(layout->bands >= 0 && layout->rows >= 0 && layout->cols >= 0);
    FUZZ_REQUIRE(layout->axes >= 1 && layout->axes <= IO_MAX_AXES);
    for (int i = 0; i < VC_COUNT(layout->spacing); i++) {
        FUZZ_REQUIRE(isfinite(layout->spacing[i]) && isfinite(layout->origin[i]));
    }
    for (int64_t band = 0; band < layout->bands && io_bytes(layout) > 0; band++) {
        read_band(reader, band);
    }
    io_close(reader);
}

/* The condition keeps the search on one format. */
static void read_if(bool is_of_format, const fuzz_case *given) {
    if (is_of_format) {
        fuzz_write_file(given);
        fuzz_read_grid(
            &(io_read_options){.is_signal = given->options & 1,
                               .has_remarks = given->options & 2,
                               .prefers_column = given->options & 4,
                               .scales_gray = given->options & 8,
                               .dialect = {.decimal = (char)(given->options & 16 ? ',' : 0),
                                           .has_header = given->options & 32,
                                           .header = (given->options & 96) == 96},
                               .variable = given->options == 0x80 ? "phase" : NULL});
    }
}

void fuzz_npy(const fuzz_case *given) {
    read_if(strncmp(given->bytes, "\x93NUMPY", 6) == 0, given);
}

void fuzz_pnm(const fuzz_case *given) {
    read_if(given->bytes[0] == 'P' && given->bytes[1] >= '1' && given->bytes[1] <= '6', given);
}

void fuzz_csv(const fuzz_case *given) { read_if(true, given); }

void fuzz_vti(const fuzz_case *given) { read_if(strstr(given->bytes, "<VTKFile"), given); }

void fuzz_metaimage(const fuzz_case *given) {
    read_if(io_is_metaimage(given->bytes) || (given->size >= 2 && io_is_utf16(given->bytes)),
            given);
}

static bool go_on(void *user, double done) {
    (void)user, (void)done;
    return true;
}

/* The caller frees it. */
static char *printed(io_shapes *shapes, const io_shape_format *format) {
    char *text = NULL;
    size_t size = 0;
    io_error error = {0};
    io_writer writer = {.shown = "out", .state = open_memstream(&text, &size)};
    io_pen pen = {format, &writer, shapes, go_on, .error = &error};
    FUZZ_REQUIRE(io_write_shapes(&pen) && io_end_shapes(&pen) && fclose(writer.state) == 0);
    return text;
}

static bool read_shapes(io_shapes *shapes, io_error *error) {
    static io_job job;
    return io_read_shapes(FUZZ_PATH, &(io_shape_options){.job = &job}, shapes, error);
}

/* Whatever the labels hold, the JSON is valid, and the table reads back with as many rows and
 * contours. */
static void check_labels(io_shapes *shapes) {
    shapes->measures = calloc((size_t)shapes->count + 1, sizeof *shapes->measures);
    char *json = printed(shapes, &io_geojson_format);
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    json_object *root = json_tokener_parse_ex(tokener, json, -1);
    FUZZ_REQUIRE(root && (int64_t)json_object_array_length(
                             json_object_object_get(root, "features")) == shapes->feature_count);
    json_object_put(root);
    json_tokener_free(tokener);
    free(json);

    char *table = printed(shapes, &io_contour_csv_format);
    io_shapes again = {0};
    io_error error = {0};
    fuzz_write_file(&(fuzz_case){.bytes = table, .size = strlen(table)});
    FUZZ_REQUIRE(read_shapes(&again, &error));
    FUZZ_REQUIRE(again.count == shapes->count && again.length == shapes->length);
    io_free_shapes(&again);
    free(table);
}

/* Others would make the table no text. */
static bool has_plain_labels(const io_shapes *shapes) {
    for (int64_t i = 0; i < shapes->words_length; i++) {
        const unsigned char c = (unsigned char)shapes->words[i];
        if (c && c < ' ' && c != '\t') {
            return false;
        }
    }
    return true;
}

void fuzz_contours(const fuzz_case *given) {
    io_shapes shapes = {0};
    io_error error = {0};
    fuzz_write_file(given);
    if (read_shapes(&shapes, &error)) {
        FUZZ_REQUIRE(shapes.offsets[0] == 0 && shapes.offsets[shapes.count] == shapes.length);
        for (int64_t i = 0; i < shapes.count; i++) {
            char name[80];
            io_name_contour(&shapes, i, name, sizeof name);
            FUZZ_REQUIRE(shapes.offsets[i] <= shapes.offsets[i + 1]);
        }
        for (int64_t i = 0; i < shapes.length; i++) {
            FUZZ_REQUIRE(isfinite(shapes.points[i][0]) && isfinite(shapes.points[i][1]));
        }
        if (shapes.origin == IO_FROM_CSV && has_plain_labels(&shapes)) {
            check_labels(&shapes);
        }
    } else {
        FUZZ_REQUIRE(error.message[0]);
    }
    io_free_shapes(&shapes);
}
