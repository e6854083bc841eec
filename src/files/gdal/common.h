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
char *io_gdal_name_system(const io_place *place);
double io_gdal_measure_scale(const io_place *place, const vicinal_grid *grid);
bool io_gdal_reproject(const io_place *from, const io_place *to, int count, double *x, double *y);

/* Sizes the cache for one more input, to which so many bytes of it are useful. */
void io_gdal_size_cache(size_t budget, int64_t block_bytes, double useful);

/* Keeps the first failure that GDAL reports on this thread, between the two calls below. Some calls
 * tell of a failure in no other way. */
typedef struct io_gdal_watch {
    bool failed;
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
