/* The table of formats. What is not in it, or has no functions of its own there, goes to GDAL. */
#include "files/formats.h"

#include "files/gdal.h"

#define LACKS "this build lacks lib%s; install lib%s-dev and build again"

#ifdef VC_HAVE_PNG
#define IF_PNG(function) function
#else
#define IF_PNG(function) NULL
#endif
#ifdef VC_HAVE_GIF
#define IF_GIF(function) function
#else
#define IF_GIF(function) NULL
#endif
#ifdef VC_HAVE_SNDFILE
#define IF_SNDFILE(function) function
#else
#define IF_SNDFILE(function) NULL
#endif
#ifdef VC_HAVE_EXPAT
#define IF_EXPAT(function) function
#else
#define IF_EXPAT(function) NULL
#endif
#ifdef VC_HAVE_MATIO
#define IF_MATIO(function) function
#else
#define IF_MATIO(function) NULL
#endif

static bool is_matlab(const io_head *head) {
    return memcmp(head->bytes, "MATLAB", 6) == 0 && strstr(head->bytes, "MAT-file");
}

static bool is_sound(const io_head *head) {
    return memcmp(head->bytes + 8, "WAVE", 4) == 0 || memcmp(head->bytes, "fLaC", 4) == 0;
}

static bool is_npy(const io_head *head) { return memcmp(head->bytes, "\x93NUMPY", 6) == 0; }

static bool is_npz(const io_head *head) {
    const int end = 30 + (unsigned char)head->bytes[26]; /* of the first entry's name */
    return memcmp(head->bytes, "PK\3\4", 4) == 0 && memcmp(head->bytes + end - 4, ".npy", 4) == 0;
}

static bool is_gif(const io_head *head) { return memcmp(head->bytes, "GIF8", 4) == 0; }

static bool is_png(const io_head *head) { return memcmp(head->bytes, "\x89PNG", 4) == 0; }

/* A table may have a first column named P1, but no number follows that. Only the kinds that are
 * text may have a byte order mark. */
static bool is_pnm(const io_head *head) {
    const char *text = head->text;
    const char *next = text + 2 + strspn(text + 2, " \t\r\n");
    return text[0] == 'P' && text[1] >= '1' && text[1] <= (head->is_marked ? '3' : '6') &&
           (*next == '#' || (next > text + 2 && *next >= '0' && *next <= '9'));
}

static bool is_vti(const io_head *head) { return strstr(head->text, "<VTKFile"); }

static bool is_metaimage(const io_head *head) { return io_is_metaimage(head->text); }

#define PICTURE (IO_FOR_PICTURES | IO_OF_LEVELS | IO_OF_ONE_BAND)

/* An input is tested against the rows in this order. */
static const io_format formats[] = {
    {"MATLAB", "mat", IO_OF_ARRAYS, is_matlab, IF_MATIO(io_open_mat), IF_MATIO(io_start_mat),
     "matio"},
    {"WAV", "wav", IO_OF_SOUND | IO_OF_ARRAYS, is_sound, IF_SNDFILE(io_open_wav),
     IF_SNDFILE(io_start_wav), "sndfile1"},
    {".npy", "npy", IO_OF_ARRAYS, is_npy, io_open_npy, io_start_npy, NULL},
    {NULL, "", 0, is_npz, io_open_npz, NULL, NULL},
    {"PNG", "png", PICTURE | IO_WITH_ALPHA, is_png, IF_PNG(io_open_png), IF_PNG(io_start_png),
     "png"},
    {"PNM", "pgm pnm", PICTURE | IO_NEEDS_BARE_TEXT, is_pnm, io_open_pnm, io_start_pgm, NULL},
    {NULL, "ppm", PICTURE, .start = io_start_ppm},
    {NULL, "pbm", IO_FOR_PICTURES | IO_OF_ONE_BAND, .start = io_start_pbm},
    {"VTI", "vti", IO_OF_ARRAYS | IO_NEEDS_UTF8, is_vti, IF_EXPAT(io_open_vti), io_start_vti,
     "expat1"},
    {"MetaImage", "mha", IO_OF_ARRAYS | IO_NEEDS_UTF8, is_metaimage, io_open_metaimage,
     io_start_metaimage, NULL},
    {"CSV", "csv txt", IO_OF_ARRAYS | IO_OF_ONE_BAND, .start = io_start_csv},
    {"raw", "raw bin", IO_OF_ARRAYS, .start = io_start_raw},
    {"animated GIF", "", IO_ANIMATED, .start = IF_GIF(io_start_animation), .library = "gif"},
    {NULL, "gif", PICTURE | IO_OF_PAGES, is_gif, IF_GIF(io_open_gif), NULL, NULL},
    {NULL, "nc nc4 zarr", .traits = IO_OF_ARRAYS},
    {NULL, "jpg jpeg bmp", .traits = IO_FOR_PICTURES | IO_OF_LEVELS},
    {NULL, "webp", .traits = IO_FOR_PICTURES | IO_WITH_ALPHA},
    {NULL, "tif tiff", .traits = IO_OF_LEVELS | IO_OF_PAGES | IO_WITH_ALPHA},
    {NULL, "asc xyz", .traits = IO_OF_ONE_BAND}};

const io_format *io_recognize(const io_head *head) {
    for (int i = 0; i < VC_COUNT(formats); i++) {
        if (formats[i].recognizes && formats[i].recognizes(head)) {
            return &formats[i];
        }
    }
    return NULL;
}

static const io_format *find_format(const char *path, bool is_animation) {
    for (int i = 0; i < VC_COUNT(formats); i++) {
        if (is_animation ? formats[i].traits & IO_ANIMATED
                         : io_has_extension(path, formats[i].extensions)) {
            return &formats[i];
        }
    }
    return NULL;
}

bool io_path_is(const char *path, unsigned traits) {
    const io_format *format = find_format(path, false);
    return format && (format->traits & traits);
}

bool io_lacks_library(const char *path, const char *library, io_error *error) {
    return IO_FAIL(error, "cannot read %s: " LACKS, path, library, library);
}

bool io_start_format(io_writer *writer, io_error *error) {
    const io_write_options *options = &writer->options;
    const io_format *format =
        options->format ? NULL : find_format(writer->shown, options->is_animation);
    if (options->start) {
        return options->start(writer, error);
    }
#ifdef VC_HAVE_GIF
    if (writer->layout.has_pages && !options->is_animation && format &&
        format->recognizes == is_gif) {
        return io_start_gif(writer, error);
    }
#endif
    if (!format || !(format->start || format->library)) {
        return io_gdal()->start(writer, error);
    }
    if (options->creation_options && *options->creation_options) {
        return IO_MISUSE(error, "--co is for GDAL's formats, not for %s", writer->shown);
    }
    return format->start ? format->start(writer, error)
                         : IO_MISUSE(error, "cannot write %s: " LACKS, writer->shown,
                                     format->library, format->library);
}

void io_list_own_formats(char text[IO_FORMATS_SIZE]) {
    size_t used = 0;
    for (int i = 0; i < VC_COUNT(formats); i++) {
        if (formats[i].name && formats[i].start) {
            used += (size_t)snprintf(text + used, IO_FORMATS_SIZE - used, "%s, ", formats[i].name);
        }
    }
#ifdef VC_HAVE_JSONC
    snprintf(text + used, IO_FORMATS_SIZE - used, "SVG, GeoJSON");
#else
    snprintf(text + used, IO_FORMATS_SIZE - used, "SVG, GeoJSON (output only)");
#endif
}

const char *vicinal_io_formats(void) {
    static _Thread_local char text[2 * IO_FORMATS_SIZE];
    const char *version = io_gdal()->version();
    io_list_own_formats(text);
    if (version) {
        snprintf(
            text + strlen(text), IO_FORMATS_SIZE,
            ", and through GDAL %.20s GeoTIFF, NetCDF, GeoPackage, Shapefile and its other formats",
            version);
    }
    io_leave_gdal();
    return text;
}
