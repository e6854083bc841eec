/* The list of formats, and what stands in for those that this build lacks. */
#include "files/output/protect.h"
#include "files/output/sidecars.h"
#include "files/vector/geojson.h"

#include "base/portable.h"

#include <string.h>
#include <strings.h>

const char *io_formats(void) {
    return ".npy, PNM, CSV, raw, MetaImage, VTI, SVG"
#ifdef VC_HAVE_JSONC
           ", GeoJSON"
#else
           ", GeoJSON (output only)"
#endif
#ifdef VC_HAVE_GIF
           ", animated GIF"
#endif
#ifdef VC_HAVE_SNDFILE
           ", WAV"
#endif
#ifdef VC_HAVE_MATIO
           ", MATLAB"
#endif
#ifdef VC_HAVE_PNG
           ", PNG"
#endif
#ifdef VC_HAVE_GDAL
           ", and through GDAL " VC_GDAL_VERSION " GeoTIFF, NetCDF and its other rasters"
#endif
        ;
}

#define LACKS "this build lacks lib%s; install lib%s-dev and build again"

VC_OUTLINE io_reader *cannot_read(const io_input *input, const char *library, io_error *error) {
    io_set_error(error, false, "cannot read %s: " LACKS, input->path, library, library);
    return NULL;
}

VC_OUTLINE bool cannot_write(const io_writer *writer, const char *library, io_error *error) {
    return IO_MISUSE(error, "cannot write %s: " LACKS, writer->shown, library, library);
}

#ifndef VC_HAVE_PNG
io_reader *io_open_png(io_input *input, io_error *error) {
    return cannot_read(input, "png", error);
}
bool io_start_png(io_writer *writer, io_error *error) { return cannot_write(writer, "png", error); }
#endif

#ifndef VC_HAVE_GIF
bool io_start_animation(io_writer *writer, io_error *error) {
    return cannot_write(writer, "gif", error);
}
#endif

#ifndef VC_HAVE_SNDFILE
io_reader *io_open_wav(io_input *input, io_error *error) {
    return cannot_read(input, "sndfile1", error);
}
bool io_start_wav(io_writer *writer, io_error *error) {
    return cannot_write(writer, "sndfile1", error);
}
#endif

#ifndef VC_HAVE_MATIO
io_reader *io_open_mat(io_input *input, io_error *error) {
    return cannot_read(input, "matio", error);
}
bool io_start_mat(io_writer *writer, io_error *error) {
    return cannot_write(writer, "matio", error);
}
#endif

#ifndef VC_HAVE_JSONC
bool io_read_geojson(const io_input *input, io_shapes *shapes, io_error *error) {
    (void)shapes;
    return cannot_read(input, "json-c", error);
}
#endif

#ifndef VC_HAVE_GDAL
#define LACKS_GDAL "this build has only %s; for other formats install libgdal-dev and build again"

io_reader *io_open_gdal(const char *path, const io_read_options *options, bool *is_known,
                        io_error *error) {
    (void)options;
    char head[8] = "";
    FILE *file = vc_open_file(path, VC_TO_READ);
    if (file) {
        /* An ESRI ASCII grid is text, but not a plain table. */
        *is_known = fgets(head, sizeof head, file) && strncasecmp(head, "ncols", 5) == 0;
        fclose(file);
    }
    io_set_error(error, false, "cannot read %s: " LACKS_GDAL, path, io_formats());
    return NULL;
}

bool io_start_gdal(io_writer *writer, io_error *error) {
    return IO_MISUSE(error, "cannot write %s: " LACKS_GDAL, writer->shown, io_formats());
}

io_reader *io_open_sidecars(const char *path, const io_read_options *options) {
    (void)path, (void)options;
    return NULL;
}

bool io_any_source(const char *name, io_source_test *test, void *user) {
    (void)name, (void)test, (void)user;
    return false;
}

char *io_describe_raster(const char *path) {
    (void)path;
    return NULL;
}

double io_worst_scale(const io_place *place) {
    (void)place;
    return 1;
}

char *io_name_system(const io_place *place) {
    (void)place;
    return NULL;
}

bool io_write_sidecar(const io_writer *writer, io_error *error) {
    (void)writer, (void)error;
    return true;
}
#endif
