/* Contours in files, with what a file says of them. They are read and written whole. */
#ifndef VC_FILES_VECTOR_SHAPES_H
#define VC_FILES_VECTOR_SHAPES_H

#include "files/raster.h"

typedef struct io_contour {
    int64_t next_hole; /* a polygon is a chain of contours, from its outer one; 0 ends it */
    int64_t parent;    /* of an outer contour: the outer contour around it, or −1 */
    int64_t layer;
    int64_t label; /* in CSV, a place in `words`; in GeoJSON, the feature from 1; 0 for none */
    bool is_open, is_hole;
} io_contour;

/* The grid under the contours in a PNG. */
typedef struct io_backdrop {
    const io_reader *reader;
    const void *cells;
    const uint8_t *mask;       /* or NULL */
    const io_palette *palette; /* or NULL for gray */
    double nodata;
} io_backdrop;

typedef enum io_origin { IO_TRACED, IO_FROM_CSV, IO_FROM_GEOJSON } io_origin;

/* It starts as zeros, and owns all its arrays but the backdrop's. */
typedef struct io_shapes {
    io_origin origin;
    int64_t count, length; /* of contours, and of points */
    io_contour *contours;
    int64_t *offsets; /* count + 1 of them */
    double (*points)[2];
    double frame[4]; /* what a drawing shows: the least x and y, and the greatest */
    bool is_y_up, has_layers, has_parents;
    io_note note; /* on how the file was read */

    /* For writing GeoJSON. */
    double (*measures)[VICINAL_MEASURES];
    double cell_area; /* if the contours follow the edges of cells; else 0 */

    io_backdrop backdrop; /* of traced contours */

    /* The rest is for this folder. */
    char *words;     /* strings one after another, of which the first is "" */
    int64_t *extras; /* for each point, a place in `words` such as ",12.5" for its Z; or NULL */
    char *text;      /* the GeoJSON that was read */
    struct io_edit *edits;
    int64_t words_length, edit_count;
    int64_t contour_room, offset_room, point_room, word_room, extra_room, edit_room;
} io_shapes;

/* Tells GeoJSON from CSV by the content. Whatever it returns, end with io_free_shapes. */
bool io_read_shapes(const char *path, const io_dialect *dialect, io_shapes *shapes,
                    io_error *error);
void io_free_shapes(io_shapes *shapes);

/* What the file calls a contour, such as "contour 'lake'" or "feature 3". */
void io_name_contour(const io_shapes *shapes, int64_t contour, char *name, size_t size);

/* Drops the points whose byte is 0. */
void io_keep_points(io_shapes *shapes, const uint8_t *kept);

typedef enum io_shape_format { IO_GEOJSON, IO_CONTOUR_CSV, IO_SVG, IO_OVERLAY } io_shape_format;

/* By the extension. */
bool io_choose_shape_format(const char *path, io_shape_format *format, io_error *error);

/* The layout to create an output with. `grid` is what is traced; or NULL, for shapes from a
 * file. */
io_layout io_shapes_layout(const io_shapes *shapes, io_shape_format format, const io_layout *grid);

/* For an output that `holds_shapes`. An overlay of a grid takes points in its columns and rows. */
bool io_write_shapes(io_output *output, const io_shapes *shapes, vicinal_progress progress,
                     void *user, io_error *error);

#endif
