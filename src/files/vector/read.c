/* Telling the format of a file of features from its content. */
#include "files/formats.h"
#include "files/gdal.h"
#include "files/text/text.h"
#include "files/vector/csv_table.h"
#include "files/vector/geojson.h"

#include <ctype.h>
#include <stdlib.h>

static bool refuse_open(const char *path, const io_shape_options *options, io_error *error) {
    return (!options->is_open ||
            IO_MISUSE(error, "--open is for CSV: in %s, lines are open and rings closed", path)) &&
           io_refuse_dialect(&options->dialect, path, error);
}

static bool read_by_gdal(const char *path, const io_shape_options *options, io_shapes *shapes,
                         io_error *error) {
    shapes->origin = IO_FROM_GDAL;
    return io_gdal()->read_features(path, options, shapes, error) &&
           refuse_open(path, options, error);
}

static bool read_by_content(io_input *input, const io_shape_options *options, io_shapes *shapes,
                            io_error *error) {
    const char *path = input->path;
    unsigned char head[IO_HEAD_BYTES] = {0};
    bool is_text = false;
    if (!io_peek(input, head, &is_text, error)) {
        return false;
    }
    const bool is_usual =
        !*io_extension(path) || io_has_extension(path, "geojson json csv tsv txt dat");
    if (!is_text || head[0] == '<' || (!is_usual && io_gdal()->names_features(path, false))) {
        return read_by_gdal(path, options, shapes, error);
    }
    if (options->layer) {
        return IO_MISUSE(error, "--layer does not apply: %s has no layers to choose from", path);
    }
    char *text = shapes->text = io_read_utf8(input, error);
    if (!text) {
        return false;
    }
    const char *start = text + strspn(text, " \t\r\n");
    if (*start == '{' || (*start == '[' && !isalpha((unsigned char)start[1])) ||
        strstr(start, "\"coordinates\":")) {
        shapes->origin = IO_FROM_GEOJSON;
#ifdef VC_HAVE_JSONC
        return refuse_open(path, options, error) && io_read_geojson(input, shapes, error);
#else
        return io_lacks_library(path, "json-c", error);
#endif
    }
    shapes->origin = IO_FROM_CSV;
    shapes->text = NULL;
    io_normalize_file(text);
    const bool ok = io_read_contour_csv(input, options->is_open, text, shapes, error);
    free(text);
    return ok;
}

bool io_read_shapes(const char *path, const io_shape_options *options, io_shapes *shapes,
                    io_error *error) {
    const io_read_options for_text = {.dialect = options->dialect, .job = options->job};
    io_input input = {.path = path, .options = &for_text};
    if (!io_clear_shapes(shapes, error)) {
        return false;
    }
    if (vc_inspect_file(path).kind == VC_FOLDER) {
        return read_by_gdal(path, options, shapes, error);
    }
    if (!io_open_file(&input, error)) {
        return false;
    }
    const bool ok = read_by_content(&input, options, shapes, error);
    fclose(input.file);
    return ok;
}
