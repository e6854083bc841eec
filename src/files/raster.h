/* Grids in files, read and written in strips of rows. Only this folder knows the formats. */
#ifndef VC_FILES_RASTER_H
#define VC_FILES_RASTER_H

#include "base/cell.h"
#include "base/spelling.h"

#include <vicinal/vicinal.h>

/* A function that returns false or NULL has filled one of these. */
typedef struct io_error {
    vicinal_status status;
    char message[1200]; /* with its options marked, as by vc_format_message */
} io_error;

/* With `is_usage`, the caller asked for something wrong, rather than something failing. */
void io_set_error(io_error *error, bool is_usage, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define IO_FAIL(error, ...) (io_set_error(error, false, __VA_ARGS__), false)
#define IO_MISUSE(error, ...) (io_set_error(error, true, __VA_ARGS__), false)

typedef struct io_job io_job;

/* Any of a job's threads may ask. The second also sets the error. */
bool io_is_cancelled(io_job *job);
#define IO_GOES_ON(job, error) (!io_is_cancelled(job) || IO_FAIL(error, "cancelled"))

/* Where a grid lies on the ground. */
typedef struct io_place {
    bool has_transform;
    double transform[6]; /* as GDAL's */
    bool is_geographic;  /* its units are degrees of longitude and latitude */
    double unit;         /* of its reference system, in degrees or in meters; 0 without one */
    bool is_south_up; /* its rows run north as an array's may, so a map's format gets them reversed
                       */
    double semi_major_axis, flattening; /* 0 when they are not known */
    void *dataset; /* the open file, from which a writer copies the rest; or NULL */
} io_place;

typedef struct io_palette {
    int count;
    uint8_t colors[256][4]; /* red, green, blue, opacity */
} io_palette;

#define IO_MAX_AXES 32

/* The first and the last value of each coordinate that has several axes. */
typedef struct io_ends {
    int count;
    double values[8];
} io_ends;

/* What a file such as NetCDF states of its axes, in their stored order. An entry may be NULL. */
typedef struct io_axes {
    int count;
    int64_t shape[IO_MAX_AXES];
    const char *names[IO_MAX_AXES], *standard_names[IO_MAX_AXES], *units[IO_MAX_AXES];
    const double *centers[IO_MAX_AXES];
    const double *transform; /* that the file states beside its coordinates, or NULL */
    io_ends ends;
    vicinal_axes found;                 /* by the library */
    io_place place;                     /* which holds once y and x are the last two */
    const char *unplaced;               /* a coordinate that a transform cannot express, or NULL */
    const struct io_variable *variable; /* for a writer of such a format to copy from; or NULL */
} io_axes;

enum { IO_RESULTS_AXIS = -1, IO_ADDED_AXIS = -2 };

/* How the axes of a layout derive from those of an array's file. An array's format gets them back
 * in the stored order. It counts only while the layout has as many axes. */
typedef struct io_framing {
    const io_axes *named; /* or NULL */
    int axes;
    int8_t sources[IO_MAX_AXES]; /* for each: the stored axis, or one of the two kinds above */
    int64_t band;                /* from 1, if the other axes were dropped by choosing it; or 0 */
    int thinned;                 /* the stored axis of which each `step`th cell is left */
    int64_t step;                /* or 0 */
} io_framing;

#define IO_MAX_PAGE_AXES 8

/* What a picture states beside its pixels. */
typedef struct io_look {
    int top;             /* the level of white, if that is not the type's greatest value; or 0 */
    bool is_inverted;    /* white is 0 */
    bool is_planar;      /* its channels are stored one after the other */
    int unit;            /* as in TIFF: 1 for none, 2 for an inch, 3 for a centimeter */
    double density[2];   /* the pixels in a unit along x and y; or 0 */
    const char *profile; /* its ICC color profile in base64, from GDAL; or NULL */
    const uint8_t *png_profile; /* the same from a PNG, which begins with its length */
    const int *delays; /* how long each frame is shown, in hundredths of a second; or NULL */
    int repeats;       /* of an animation: 0 for ever, and −1 for none */
    const char *stack; /* the description that gives the pages of a TIFF their axes; or NULL */
    /* A letter for each of those axes: Z for depth, Q where nothing is stated, and another one for
     * time, channels and the like. */
    char page_axes[IO_MAX_PAGE_AXES + 1];
    bool has_mixed_pages; /* they have several axes, but do not lie along them as described */
    double sides[3];  /* of a cell, from the last axis back, if they are stated with a unit; or 0 */
    double side_unit; /* in meters */
} io_look;

/* A file holds one or more bands of the same shape. */
typedef struct io_layout {
    int64_t bands, rows, cols;
    vicinal_type type;
    vicinal_number nodata;
    io_palette palette;
    bool is_gray;   /* of a result: a picture of it is gray, from black at 0 */
    bool is_rgb;    /* of a result: three bands, or for PNG and PPM a uint32 of red, green, blue and
                       one more byte */
    bool has_alpha; /* with `is_rgb`, that byte is the opacity */
    bool is_picture;  /* of a result: its channels are gray or RGB, and then perhaps opacity */
    bool has_pages;   /* its images are a picture's pages or frames */
    int64_t channels; /* the bands of each image; 0 if all bands make one */
    io_look look;
    vicinal_likeness likeness; /* of a result, to the first input */
    io_place place;
    /* An array file's axes: `axes` counts them all, and `leading` gives those before the last two.
     */
    int axes;
    int64_t leading[IO_MAX_AXES - 2];
    io_framing framing;
    bool ends_in_channels; /* an array's last stored axis does, and the fields below leave it out */
    const struct io_vtk *vtk; /* the extent and the other fields of a VTK image; or NULL */

    /* What a file may tell of its samples; else 0. */
    double spacing[3];      /* from the last axis back */
    double origin[3];       /* likewise */
    int space_axes;         /* of a MetaImage, with the leading ones of length 1 */
    int direction_axes;     /* up to 3, of a MetaImage whose axes are turned */
    double direction[3][3]; /* its TransformMatrix */
    double fs;              /* in Hz */
    double full_scale;      /* of a sound's integers */
} io_layout;

/* False for a shape that is larger than any memory. */
bool io_set_shape(io_layout *layout, const int64_t *shape, int axes);
int64_t io_side(const io_layout *layout, int axis);
int64_t io_bytes(const io_layout *layout);

/* The axes before the rows and columns that are longer than 1. */
int io_count_long_axes(const io_layout *layout);

/* The sides of its cells from the last axis back, however they are stated; or zeros. */
static inline const double *io_cell_sides(const io_layout *layout) {
    return layout->spacing[0] != 0 ? layout->spacing : layout->look.sides;
}

static inline int64_t io_channels(const io_layout *layout) {
    return layout->channels ? layout->channels : layout->bands;
}

/* Gives each axis of a layout itself for its source. */
void io_frame_as_stored(io_layout *layout, const io_axes *named);

/* These change the shape and the framing together. */
void io_drop_axis(io_layout *layout, int axis);
void io_insert_axis(io_layout *layout, int axis, int64_t length, int source);

#define IO_MAX_NAMES 32

/* Some rows and columns of a band. Their cells are passed dense. */
typedef struct io_window {
    int64_t band, row, rows, col, cols;
} io_window;

/* The first window of `count` cells that follow one another from the cell `first` on. */
io_window io_run_window(const io_layout *layout, int64_t first, int64_t count);

/* What the user should know of a file that was read or written; the text may be "". */
typedef struct io_note {
    bool is_warning;
    char text[200];
} io_note;

void io_set_note(io_note *note, bool is_warning, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

typedef struct io_reader io_reader;

struct io_reader {
    const char *path;
    io_layout layout;
    bool is_batch;      /* the bands are an array's leading axes, not different things */
    bool is_arranged;   /* it comes from io_as_raster */
    bool has_mask;      /* it marks invalid cells apart from their values */
    bool is_color;      /* the first three channels are red, green and blue */
    int alpha;          /* the channel, from 1, whose zeros are the mask; or 0 */
    bool names_classes; /* its values are codes that have names */
    void *band;         /* of GDAL's, from which a writer copies those; or NULL */
    const char *units;  /* of its values, or NULL */
    bool has_alpha;     /* its mask or NoData, if any, is a picture's transparency */
    bool is_scaled;     /* its cells are float64 from a scale and an offset, NaN for every NoData */
    double scale, offset; /* those of its first band, if they were applied; else 0 */
    bool applies_nodata;  /* it has marked the cells of the NoData that was given, whose value is
                             gone */
    bool is_lossy;        /* its compression has changed the values */
    bool is_vtk;          /* a VTK image, in which grains are often counted from 0 */
    bool is_text, is_matlab, has_variables;
    bool states_sides;            /* a window with its line of width and height */
    bool counts_from_zero;        /* its values are labels less 1 */
    char names[IO_MAX_NAMES][32]; /* of a table's first columns, or "" */
    io_note note;                 /* on how it was read */
    int orientation;              /* as in EXIF, or 0; io_open has applied it */
    int depth_axis;               /* from 1: the leading axis of its volumes' layers; or 0 */
    bool is_swapped;              /* cells come in the other byte order */
    char **files;                 /* all that it reads, ending in NULL; or NULL for `path` alone */

    /* What is decoded at once, if it is more than the cells asked for; else 0. */
    int64_t block_cols, block_bytes;

    bool (*read_window)(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error);
    void (*close)(io_reader *reader);
};

/* Bands count from 0. `mask`, if the reader has one, gets 1 for invalid. */
bool io_read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                    io_error *error);
/* The same for whole rows. */
bool io_read_rows(io_reader *reader, int64_t band, int64_t row, int64_t rows, void *cells,
                  uint8_t *mask, io_error *error);
/* `reader` may be NULL. */
void io_close(io_reader *reader);

/* What a file with no header holds. */
typedef struct io_raw {
    vicinal_type type;
    bool is_swapped;
    int64_t offset;
    int axes;
    int64_t shape[IO_MAX_AXES]; /* one may be −1, for the rest */
} io_raw;

/* How a table is written, as far as the user has said. The reader finds the rest. */
typedef struct io_dialect {
    char delimiter, decimal; /* or 0 */
    bool has_header;
    int64_t header;     /* the lines above the rows, without blank lines and comments */
    bool can_be_stated; /* this file has options for these, which messages may name */
} io_dialect;

/* Refuses a stated dialect for a file that is no table. */
bool io_refuse_dialect(const io_dialect *dialect, const char *path, io_error *error);

typedef struct io_read_options {
    int64_t band;          /* from 0: the one whose type, NoData and palette the layout gives */
    const char *variable;  /* of a file with several, or NULL */
    vicinal_number nodata; /* a further one, for a reader that changes the stored values */
    bool clears_nodata;    /* the NoData and the mask that the file states do not count */
    bool is_unscaled;      /* nor do its scale and offset */
    size_t cache_bytes;
    io_dialect dialect;
    const io_raw *raw;    /* or NULL */
    bool is_signal;       /* it may be complex, or raw */
    bool is_indexed;      /* an empty field below the name of a lone column is its first row */
    bool lists_grains;    /* a table may have its names in a comment, or its count of rows first */
    bool has_remarks;     /* below its names, a table may have words, which are NaN */
    int64_t column;       /* from 1: the only one of a table that must hold numbers; or 0 */
    bool prefers_column;  /* of decimal commas, to two columns of whole numbers */
    bool takes_all_bands; /* where they differ in type, NoData or scale, all come as float64 */
    bool ignores_alpha;   /* a band of opacity is a band like the others */
    bool wants_labels;    /* of several fields, that of the grains */
    io_job *job;          /* or NULL */
    bool is_window;       /* a table may begin with its width and height */
    bool scales_gray; /* samples of under 8 bits come as the levels from 0 to 255 that they show */
} io_read_options;

/* Tells the format by the content. */
io_reader *io_open(const char *path, const io_read_options *options, io_error *error);

/* The value of cell `index` of some dense ones. */
VC_INLINE double io_value_at(const void *cells, int64_t index, vicinal_type type, bool is_swapped) {
    const int size = vc_type_size(type);
    const uint64_t bits = vc_read_bits((const char *)cells + index * size, size);
    return vc_bits_value(is_swapped ? vc_swap_bytes(bits, size) : bits, type);
}

/* The same for those that a reader gave. */
double io_cell_value(const io_reader *reader, const void *cells, int64_t index);

vicinal_number io_number_in(const void *cell, vicinal_type type);

/* NaN for none. */
double io_number_value(vicinal_number number);

/* The same as a cell of this type would hold it; NaN if none can. */
double io_stored_value(vicinal_number number, vicinal_type type);
/* As writers take a NoData: a real, but for 64-bit integers; none if no cell can hold it. */
vicinal_number io_stored_nodata(vicinal_number number, vicinal_type type);

/* The first column of a table whose name is one of these words, in any letter case; or −1. */
int64_t io_find_column(const io_reader *table, const char *words);

#define IO_CHANNELS_UNSAID INT64_MAX
#define IO_NO_CHANNELS INT64_MIN

/* Each of these owns the reader that it is given, also when it fails. That may be NULL. */

/* Presents an array with its rows and columns last, and its channels just before those. */
io_reader *io_as_raster(io_reader *file, int64_t channel_axis, const io_read_options *options,
                        io_error *error);

/* The same for a reader that takes no channels. */
static inline io_reader *io_as_plane(io_reader *file, const io_read_options *options,
                                     io_error *error) {
    return file && file->is_batch ? io_as_raster(file, IO_NO_CHANNELS, options, error) : file;
}

/* Leaves out the band of opacity. */
io_reader *io_without_alpha(io_reader *file, io_error *error);

/* Turns a raster as an EXIF orientation asks: 2 mirrors its columns, 4 its rows, and 3 both. */
io_reader *io_turn(io_reader *file, int orientation, io_error *error);

/* Makes colors gray, and ignores the transparency of a picture that has no place on the ground.
 * With `takes_band`, one band is wanted as it is stored. `nodata` is the user's. */
io_reader *io_as_image(io_reader *file, bool takes_band, vicinal_number nodata, io_error *error);

typedef struct io_writer io_writer;

typedef struct io_write_options {
    bool overwrite;
    const char *format;                  /* a GDAL driver; NULL to go by the extension */
    const char *const *creation_options; /* GDAL's, ending in NULL; or NULL */
    const char *const *band_names;       /* or NULL */
    const char *const *result_names;     /* for each index of the axis of results; or NULL */
    int result_count;
    const vicinal_likeness *likenesses; /* likewise */
    const char *name;                   /* of the result, as a variable or a layer; or NULL */
    const char *heading;                /* the first line of a table; or NULL */
    bool is_animation;                  /* a GIF, of which each write is a frame */
    bool holds_shapes;                  /* for io_write_shapes */
    bool is_view;                       /* a picture to look at, which a lossy format may hold */
    bool may_convert;                   /* the command has a --dtype that gives floats */
    vicinal_type type;                  /* a float type to convert the cells to; or 0 */
    vicinal_number result_nodata;       /* the user's value for missing cells */
    int threads;
    const io_reader *inputs[VICINAL_MAX_INPUTS];       /* whose files must not be replaced */
    const char *other_input;                           /* nor this one; or NULL */
    bool (*start)(io_writer *writer, io_error *error); /* in place of the extension's; or NULL */
    io_job *job;
} io_write_options;

/* A file in the making. Until io_commit, whatever was at its path stays as it is. */
typedef struct io_output io_output;

/* The layout's NoData marks the missing cells among those that are written. */
io_output *io_create(const char *path, const io_layout *layout, const io_write_options *options,
                     io_error *error);

/* Fails now if a missing cell would make the writing fail, to spare long work. */
bool io_expect_missing(io_output *output, io_error *error);

/* Within a band, rows must come in order. Strips of this many rows suit every format. */
#define IO_STRIP_ROWS 256
bool io_write(io_output *output, int64_t band, int64_t row, int64_t rows, const void *cells,
              io_error *error);

/* Windows may come in any order, unless the first has whole rows: then all must, and come in order.
 * A format that takes only such gets the others through a file of raw cells. */
#define IO_PANEL_COLS 1024 /* windows that begin at multiples of this suit every format */
bool io_write_window(io_output *output, const io_window *window, const void *cells,
                     io_error *error);

/* Has all windows pass through such a file, since they are too narrow for any format. */
void io_spool_windows(io_output *output);

/* The rows that it holds until they are all there; or 0. */
int64_t io_held_rows(const io_output *output);

bool io_share_path(const io_output *a, const io_output *b);

/* Completes the file on disk, so that little can fail in io_commit. */
bool io_finish(io_output *output, io_error *error);

/* Does that unless it is done, and moves the file into place. It sets some of the notes. */
#define IO_MAX_NOTES 3
bool io_commit(io_output *output, io_note notes[IO_MAX_NOTES], io_error *error);

/* Removes whatever was not committed. */
void io_release(io_output *output);

/* By the extension. */
bool io_has_extension(const char *path, const char *words); /* one of them, in any letter case */

/* The traits of a format. */
enum {
    IO_FOR_PICTURES = 1, /* its files are pictures to look at, unless they have a place */
    IO_OF_LEVELS = 2,    /* a gray result is drawn in it */
    IO_OF_ONE_BAND = 4,
    IO_OF_SOUND = 8,
    IO_ANIMATED = 16,
    IO_NEEDS_UTF8 = 32,      /* its reader takes no UTF-16 */
    IO_NEEDS_BARE_TEXT = 64, /* nor any byte order mark */
    IO_OF_ARRAYS = 128,      /* it holds axes in any order, and has no north */
    IO_OF_PAGES = 256,
    IO_WITH_ALPHA = 512
};

/* Whether the format that its extension names has one of the traits. */
bool io_path_is(const char *path, unsigned traits);

#endif
