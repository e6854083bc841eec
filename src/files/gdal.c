/* What stands in for GDAL where there is none. */
#include "files/gdal.h"

#include "files/formats.h"

#include <strings.h>

#ifdef VC_HAVE_GDAL
#define LACKS_GDAL                                                                                 \
    "without GDAL there are only %s; for other formats install it, or name its library in "        \
    "VICINAL_GDAL"
#else
#define LACKS_GDAL "this build has only %s; for other formats install libgdal-dev and build again"

const io_gdal_layer *io_enter_gdal(void) { return NULL; }

void io_leave_gdal(void) {}

void vicinal_io_offer_gdal(const char *path) { (void)path; }
#endif

static const char *no_version(void) { return NULL; }

static io_reader *refuse_input(const char *path, const io_read_options *options, bool *is_known,
                               io_error *error) {
    (void)options;
    char head[8] = "";
    char formats[IO_FORMATS_SIZE];
    FILE *file = vc_open_file(path, VC_TO_READ);
    if (file) {
        /* An ESRI ASCII grid is text, but not a plain table. */
        *is_known = fgets(head, sizeof head, file) && strncasecmp(head, "ncols", 5) == 0;
        fclose(file);
    }
    io_list_own_formats(formats);
    io_set_error(error, false, "cannot read %s: " LACKS_GDAL, path, formats);
    return NULL;
}

static bool refuse_output(io_writer *writer, io_error *error) {
    char formats[IO_FORMATS_SIZE];
    io_list_own_formats(formats);
    return IO_MISUSE(error, "cannot write %s: " LACKS_GDAL, writer->shown, formats);
}

static bool write_nothing(const io_writer *writer, io_error *error) {
    (void)writer, (void)error;
    return true;
}

static char *describe_nothing(const char *path) {
    (void)path;
    return NULL;
}

static bool has_no_source(const char *name, io_source_test *test, void *user) {
    (void)name, (void)test, (void)user;
    return false;
}

static FILE *refuse_archive(const io_input *input, io_member_choice *choose, io_error *error) {
    (void)choose;
    bool is_known = false;
    refuse_input(input->path, input->options, &is_known, error);
    return NULL;
}

static bool names_nothing(const char *path, bool to_write) {
    (void)path, (void)to_write;
    return false;
}

static bool refuse_features(const char *path, const io_shape_options *options, io_shapes *shapes,
                            io_error *error) {
    (void)options, (void)shapes;
    return IO_MISUSE(error,
                     "%s is neither GeoJSON nor CSV, and other vector formats need GDAL; `vicinal "
                     "contours` traces images",
                     path);
}

static void read_no_system(const char *name, io_place *place) { (void)name, (void)place; }

const io_gdal_layer *io_gdal(void) {
    static const io_gdal_layer absent = {no_version,
                                         refuse_input,
                                         refuse_output,
                                         write_nothing,
                                         describe_nothing,
                                         .any_source = has_no_source,
                                         .unzip = refuse_archive,
                                         .names_features = names_nothing,
                                         .read_features = refuse_features,
                                         .read_system = read_no_system};
    const io_gdal_layer *found = io_enter_gdal();
    return found ? found : &absent;
}
