/* A grid and what is known of it. A front end copies facts into this description, and the library
 * draws the conclusions: which cells are missing, how large a cell is, and which way north lies. */
#ifndef VICINAL_GRID_H
#define VICINAL_GRID_H

#include <vicinal/values.h>

#define VICINAL_MAX_AXES 64
#define VICINAL_MORE_NODATA 4

/* Without roles, axes are found by their standard names, units and names. Failing that, the last
 * two are y and x. The others are a batch. */
typedef enum vicinal_role {
    VICINAL_ROLE_UNSAID = 0,
    VICINAL_ROLE_X = 1,
    VICINAL_ROLE_Y = 2,
    VICINAL_ROLE_Z = 3,
    VICINAL_ROLE_SAMPLE = 4, /* along which a signal runs */
    VICINAL_ROLE_BATCH = 5   /* it never stands in for y or x */
} vicinal_role;

typedef enum vicinal_system {
    VICINAL_SYSTEM_NONE = 0,
    /* The grid has a reference system, whose facts are read only if a plan asks for them. */
    VICINAL_SYSTEM_UNREAD = 1,
    VICINAL_SYSTEM_GEOGRAPHIC = 2,
    VICINAL_SYSTEM_PROJECTED = 3
} vicinal_system;

/* It owns nothing that it points to. A field that is 0 or NULL states nothing. */
typedef struct vicinal_grid {
    size_t size;

    void *data; /* it may be NULL where a grid is only described */
    vicinal_type type;
    int32_t place;  /* VICINAL_HOST or VICINAL_CUDA(n) */
    uint64_t flags; /* VICINAL_SWAPPED, or 0 */

    /* Each of these arrays has an entry for each axis. */
    int64_t axis_count;
    const int64_t *shape;
    const int64_t *strides; /* in bytes; NULL for dense cells in C's order */
    /* For a region of a larger grid, as with a view: the index of its first cell, and the larger
     * grid's length. Everything below describes that whole grid. */
    const int64_t *origins, *wholes;
    const vicinal_role *roles;
    const char *const *names;
    const char *const *standard_names; /* CF's attribute axis, or else standard_name */
    const char *const *units;
    const double *const *centers; /* the coordinate of each cell along the axis, on the host */

    /* A byte for each cell, which lies where the cells lie and is nonzero where one is missing. An
     * output's mask must be dense. */
    void *mask;
    const int64_t *mask_strides;
    vicinal_number nodata; /* a call sets that of an output */
    vicinal_number more_nodata[VICINAL_MORE_NODATA];
    /* As in CF: they bound the stored values, unless they are reals beside packed integers. */
    vicinal_number valid_min, valid_max;
    double scale, offset; /* a cell means stored value · scale + offset, unless the scale is 0 */
    int32_t is_unscaled;  /* the stored values are wanted, so those two serve only the bounds */
    /* If a reader has applied the scale and the offset already: the type that it unpacked. */
    vicinal_type packed_type;
    int32_t holds_classes; /* the values are codes, as under a color table, and not amounts */

    vicinal_system system;
    double unit;                        /* of the system's axes, in degrees or in meters */
    double semi_major_axis, flattening; /* of its ellipsoid; by default those of WGS 84 */
    const double *transform;            /* six numbers, in GDAL's order */

    /* vicinal_measure_projection sets these. */
    double worst_scale; /* the length on the map of a meter of ground that is farthest from 1 */
    const double *latitudes; /* of each row of a cylindrical projection, in degrees */
    double longitude_step;   /* from each of its columns to the next */
    double worst_area_scale; /* as `worst_scale`, of a square meter */

    const char *label; /* what messages call the grid, such as its path */
} vicinal_grid;

/* Describes dense cells on the host, and nothing else. Pass sizeof(vicinal_grid) as `size`. */
VICINAL_API void vicinal_grid_init(vicinal_grid *grid, size_t size, const void *data,
                                   vicinal_type type, int64_t axis_count, const int64_t *shape);

/* What the library makes of a grid's axes. An axis that it lacks is −1. */
typedef struct vicinal_axes {
    int32_t y, x;               /* along which a window's rows and columns run */
    int32_t sample;             /* along which a signal runs, if a name says so */
    int32_t needs_channel_axis; /* its last axis has no name, and could hold colors */
    int32_t is_volume; /* for objects, by default; −1 if several axes could be its third */
    int32_t is_geographic;
    int32_t is_south_up; /* it is known to be a map, and its rows run north */
    /* Evenly spaced coordinates give a transform, in the units of the reference system. */
    int32_t has_transform;
    double transform[6];
} vicinal_axes;

VICINAL_API void vicinal_find_axes(const vicinal_grid *grid, vicinal_axes *axes);

/* The axis along which the layers run if the grid is taken as a volume, or −1 if it has none. */
VICINAL_API int32_t vicinal_find_layer_axis(const vicinal_grid *grid);

/* The sides of a grid's cells: lengths, or else degrees of latitude and longitude on an ellipsoid.
 */
typedef struct vicinal_spacing {
    double depth;         /* in a volume */
    double height, width; /* on a globe, the signed steps to the next row and column */
    int32_t is_on_globe;  /* then lengths are in meters */
    int32_t unused;
    double latitude;                    /* of the centers of the first row */
    double semi_major_axis, flattening; /* 0 for WGS 84 */
    const double *latitudes; /* of all rows, in place of `latitude` and `height`; or NULL */
} vicinal_spacing;

/* Turns points of a projection into degrees of longitude and latitude, in place. A point that is
 * not on the Earth becomes infinite. */
typedef void (*vicinal_unproject)(void *user, int64_t count, double *x, double *y);

/* Finds how a projected grid is distorted. The grid needs its `unit`. `latitudes` has room for a
 * number for each row, and the grid may point to it afterwards. */
VICINAL_API void vicinal_measure_projection(vicinal_grid *grid, vicinal_unproject unproject,
                                            void *user, double *latitudes);

/* Applies all that a grid states of its values, for a reader that passes the cells on by itself.
 * Both grids are dense and on the host. It sets the type and the one NoData of `settled`, and
 * writes its cells unless its `data` is NULL; a type of float64 stays. *differs tells whether those
 * cells can differ from the stored ones. */
VICINAL_API vicinal_status vicinal_settle(vicinal_context *context, const vicinal_grid *stored,
                                          vicinal_grid *settled, bool *differs);

#endif
