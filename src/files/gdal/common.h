/* What reading and writing through GDAL share. */
#ifndef VC_FILES_GDAL_COMMON_H
#define VC_FILES_GDAL_COMMON_H

#include "files/gdal.h"
#include "files/gdal/functions.h"

/* The functions of io_gdal_layer. */
io_reader *io_gdal_open_reader(const char *path, const io_read_options *options, bool *is_known,
                               io_error *error);
bool io_gdal_start_writer(io_writer *writer, io_error *error);
bool io_gdal_write_sidecar(const io_writer *writer, io_error *error);
char *io_gdal_describe(const char *path);
bool io_gdal_any_source(const char *name, io_source_test *test, void *user);
FILE *io_gdal_unzip(const io_input *input, io_member_choice *choose, io_error *error);
char *io_gdal_name_system(const io_place *place);
void io_gdal_measure_projection(const io_place *place, vicinal_grid *grid, double *latitudes);
bool io_gdal_reproject(const io_place *from, const io_place *to, int count, double *x, double *y);
void io_gdal_read_system(const char *name, io_place *place);
void io_gdal_begin_unprojection(const io_place *place, vicinal_ruler *ruler);
void io_gdal_end_unprojection(const vicinal_ruler *ruler);
void io_gdal_close_system(const io_place *place);
void io_gdal_ome_sides(const char *description, io_stated_side sides[3]);

/* Describes a place by a dataset in memory, which has only the reference system. That may be NULL.
 * False when memory runs out. */
bool io_gdal_hold_system(OGRSpatialReferenceH system, io_place *place);

/* Between these two, GDAL fetches nothing for the calling thread. */
void io_gdal_go_offline(void);
void io_gdal_go_online(void);

/* Opens one raster in the classic view. Messages call it `path`. */
io_reader *io_gdal_open_raster(const char *name, const char *path, const io_read_options *options,
                               bool *is_known, io_error *error);

/* Adds the later pages of a TIFF file to its first, which it owns. */
io_reader *io_gdal_stack_pages(io_reader *first, const io_read_options *options, io_error *error);

/* Sets all that a reader tells of a picture, and of the classes and the units of a band. */
void io_gdal_describe_look(GDALDatasetH dataset, GDALRasterBandH band, io_reader *reader);

#define IO_JFIF_DENSITY 13 /* where a JPEG's header has its unit, and then two densities */

/* Writes up to `room` of the numbers in a text, which may be NULL, and gives how many it holds. */
int64_t io_gdal_parse_numbers(const char *text, vicinal_number *numbers, int64_t room);

/* Sizes the cache for one more input, to which so many bytes of it are useful. */
void io_gdal_size_cache(size_t budget, int64_t block_bytes, double useful);

/* Keeps the first failure that GDAL reports on this thread, between the two calls below. Some calls
 * tell of a failure in no other way. */
typedef struct io_gdal_watch {
    bool failed, has_warned;
    bool has_lost_tags; /* libtiff only warns of tags that lie beyond the end of the file */
    char message[600];
} io_gdal_watch;

void io_gdal_watch_begin(io_gdal_watch *watch);

/* False, with an error such as "cannot read PATH: cause", unless `ok` and nothing failed. */
bool io_gdal_watch_end(io_gdal_watch *watch, bool ok, const char *verb, const char *path,
                       io_error *error);

/* Opens a raster so that its values read as they are stored; or gives NULL. */
GDALDatasetH io_gdal_open(const char *name);

bool io_gdal_is_ascii_grid(GDALDriverH driver);

/* If an ASCII grid has words for missing cells, sets *cells to a dataset that reads them as NaN. */
bool io_gdal_open_words(const char *path, GDALDatasetH *cells, io_error *error);

/* GDT_Unknown for a type that this GDAL lacks. Before GDAL 3.7, int8 is a marked kind of byte. */
GDALDataType io_gdal_type(vicinal_type type);

/* False when the dataset's main file is shorter than its header says. */
bool io_gdal_is_whole(GDALDatasetH dataset, const char *path);

void io_gdal_describe_place(GDALDatasetH dataset, io_place *place);

#endif
