/* All that the rest of this library asks of GDAL, which is loaded when it is first needed. */
#ifndef VC_FILES_GDAL_H
#define VC_FILES_GDAL_H

#include "files/vector/pen.h"

#include <vicinal/ruler.h>

/* It gets the folder that the source is relative to: "", or one that ends in a slash. */
typedef bool io_source_test(const char *source, const char *folder, void *user);

typedef const char *io_member_choice(const io_input *input, char *const *names, io_error *error);

#define IO_UNIT_SIZE 32

typedef struct io_stated_side {
    double length; /* or 0 */
    char unit[IO_UNIT_SIZE];
} io_stated_side;

typedef struct io_gdal_layer {
    const char *(*version)(void); /* NULL without GDAL */
    /* Sets *is_known when GDAL recognizes the file, even if it then cannot open it. */
    io_reader *(*open)(const char *path, const io_read_options *options, bool *is_known,
                       io_error *error);
    bool (*start)(io_writer *writer, io_error *error);
    /* Gives a finished picture its place, in a sidecar file. */
    bool (*write_sidecar)(const io_writer *writer, io_error *error);
    /* All that GDAL tells of a raster, or NULL. The caller frees it. */
    char *(*describe)(const char *path);
    /* Whether `test` holds for a source of the VRT that `name` names; false for anything else. */
    bool (*any_source)(const char *name, io_source_test *test, void *user);
    /* Copies a member of a zip archive into a temporary file. `choose` gets all their names, which
     * end in NULL, and gives one, or NULL with the error set. */
    FILE *(*unzip)(const io_input *input, io_member_choice *choose, io_error *error);

    /* Whether the extension is that of a vector format which GDAL reads, or writes. */
    bool (*names_features)(const char *path, bool to_write);
    /* The shapes' place gets a dataset of its own, if they have a reference system. */
    bool (*read_features)(const char *path, const io_shape_options *options, io_shapes *shapes,
                          io_error *error);
    void (*close_features)(io_shapes *shapes);
    const io_shape_format *feature_format;
    /* Gives a place the reference system of a name or of WKT, if GDAL knows it. */
    void (*read_system)(const char *name, io_place *place);

    /* The rest are for places that GDAL has read. */

    /* The reference system as a URN, or else as WKT, or NULL. The caller frees it. */
    char *(*name_system)(const io_place *place);
    /* As vicinal_measure_projection. */
    void (*measure_projection)(const io_place *place, vicinal_grid *grid, double *latitudes);
    /* Moves points in place. A grid that names no reference system is taken to have the other's. */
    bool (*reproject)(const io_place *from, const io_place *to, int count, double *x, double *y);
    /* Sets the ruler's `unproject` and `user`, if it can. Then the second must follow. */
    void (*begin_unprojection)(const io_place *place, vicinal_ruler *ruler);
    void (*end_unprojection)(const vicinal_ruler *ruler);
    /* For a place that has a dataset of its own. */
    void (*close_system)(const io_place *place);

    /* For a stack that GDAL has read: the sides of a voxel along X, Y and Z that its description
     * states in OME's form. */
    void (*ome_sides)(const char *description, io_stated_side sides[3]);
} io_gdal_layer;

/* Readies the calling thread for GDAL. If there is none, the layer refuses or does nothing. */
const io_gdal_layer *io_gdal(void);

/* Undoes what that has set for the thread, and after the last thread for the process. */
void io_leave_gdal(void);

/* gdal/load.c. NULL if no GDAL is found. */
const io_gdal_layer *io_enter_gdal(void);

#endif
