/* Features in memory: their contours, their properties, and what a file says of them. */
#ifndef VC_FILES_VECTOR_SHAPES_H
#define VC_FILES_VECTOR_SHAPES_H

#include "files/raster.h"

/* Numbered as in WKB. */
typedef enum io_geometry_type {
    IO_NO_GEOMETRY,
    IO_POINT,
    IO_LINE,
    IO_POLYGON,
    IO_MULTI_POINT,
    IO_MULTI_LINE,
    IO_MULTI_POLYGON,
    IO_COLLECTION
} io_geometry_type;

#define IO_TO_MULTI (IO_MULTI_POINT - IO_POINT)

/* How a part stands to a MultiPoint, a MultiLineString or a MultiPolygon. */
enum { IO_STANDS_ALONE, IO_BEGINS_MULTI, IO_CONTINUES_MULTI };

/* A part of a geometry is a point, a line, or a polygon's outer ring followed by its holes. */
typedef struct io_contour {
    int64_t feature;
    int64_t next; /* in its feature, or −1 */
    int64_t layer;
    int64_t label; /* a place in `words`, or 0 */
    uint8_t type;  /* of its part */
    uint8_t multi;
    bool is_hole;
} io_contour;

typedef struct io_feature {
    int64_t first;       /* contour, or −1 */
    int64_t first_value; /* its values end where the next feature's begin */
    int64_t number;      /* that its file or its batch gives it */
    int64_t label;       /* a place in `words`, or 0 */
    uint8_t type;
    bool has_z, has_m;
} io_feature;

typedef enum io_value_kind {
    IO_NULL,
    IO_BOOLEAN,
    IO_INTEGER,
    IO_REAL,
    IO_TEXT,
    IO_JSON /* a list, an object or a very long number, as JSON spells it */
} io_value_kind;

typedef struct io_value {
    int32_t field;
    io_value_kind kind;
    union {
        int64_t integer;
        double real;
        int64_t word; /* a place in `words` */
    } as;
} io_value;

typedef enum io_measure { IO_NO_MEASURE, IO_AREA, IO_LENGTH } io_measure;

typedef struct io_field {
    int64_t name;       /* a place in `words` */
    io_value_kind kind; /* that can hold all its values */
    io_measure measure; /* of the geometry, which it follows */
    bool is_planar;     /* that is in the units of the coordinates, whatever those are */
    bool is_implied;    /* a table of points needs no column for it */
    bool is_long;       /* an integer of it may need 64 bits */
    bool is_key;        /* the primary key of the file that was read */
    bool is_binary;     /* its values are bytes, in hexadecimal */
    void *definition;   /* GDAL's, or NULL */
} io_field;

/* The grid under the contours in a PNG. */
typedef struct io_backdrop {
    const io_reader *reader; /* or NULL for none */
    const void *cells;
    const uint8_t *mask;       /* or NULL */
    const io_palette *palette; /* or NULL for gray */
    double nodata;
} io_backdrop;

typedef enum io_origin { IO_TRACED, IO_FROM_CSV, IO_FROM_GEOJSON, IO_FROM_GDAL } io_origin;

#define IO_SHAPE_NOTES 8

/* It starts as zeros, and owns all its arrays but the backdrop's. */
typedef struct io_shapes {
    io_origin origin;
    int64_t count, length; /* of contours, and of points */
    io_contour *contours;
    int64_t *offsets; /* count + 1 of them */
    double (*points)[2];
    double (*heights)[2];  /* Z and M of each point, NaN for none; or NULL */
    double (*closings)[2]; /* the same where each ring returns to its first point; or NULL */
    double (*measures)[VICINAL_MEASURES]; /* of each contour in the plane, for writing */

    int64_t feature_count, field_count, value_count;
    io_feature *features;
    io_field *fields;
    io_value *values;

    double frame[4]; /* what a drawing shows: the least x and y, and the greatest */
    bool is_y_up, has_layers, has_z, has_m;
    bool are_polygons;    /* its rings are those of a GIS, and not outlines through pixels */
    bool is_lon_lat;      /* its file implies WGS 84, if the coordinates can be that */
    const char *system;   /* the reference system as its source spells it, or NULL */
    io_place place;       /* which has a transform only for traced contours */
    io_backdrop backdrop; /* of traced contours */
    io_note notes[IO_SHAPE_NOTES]; /* on how the file was read */

    /* Of a file that GDAL has read, and that stays open. `files` lists those that it consists of.
     */
    struct {
        void *dataset, *layer;
        const char *name; /* of the layer, unless it is only that of the file */
        io_reader files;
    } source;

    /* The rest is for this folder. */
    char *words;     /* strings one after another, of which the first is "" */
    int64_t *extras; /* for each point, a place in `words` such as ",12.5" for its Z; or NULL */
    char *text;      /* the GeoJSON that was read */
    char *named_system;
    struct io_edit *edits;
    int64_t words_length, edit_count;
    int64_t contour_room, offset_room, point_room, word_room, extra_room, edit_room;
    int64_t height_room, closing_room, feature_room, field_room, value_room;
} io_shapes;

/* read.c */

typedef struct io_shape_options {
    io_dialect dialect;
    bool is_open;      /* the contours of a table are, unless it says otherwise */
    const char *layer; /* of a file with several, or NULL */
    io_job *job;
} io_shape_options;

/* Tells the format by the content. Whatever it returns, end with io_free_shapes. */
bool io_read_shapes(const char *path, const io_shape_options *options, io_shapes *shapes,
                    io_error *error);

/* shapes.c */

/* Leaves no feature and no word, and keeps all that is known of the whole file. */
bool io_clear_shapes(io_shapes *shapes, io_error *error);
void io_free_shapes(io_shapes *shapes);

/* A contour joins the feature that was added last, if there is one, and a point the last contour.
 */
bool io_add_feature(io_shapes *shapes, io_feature feature, io_error *error);
bool io_add_contour(io_shapes *shapes, io_contour contour, io_error *error);
bool io_add_point(io_shapes *shapes, double x, double y, io_error *error);

/* For the last point, if it or any point before it has a Z or an M. */
bool io_add_heights(io_shapes *shapes, double z, double m, io_error *error);

/* Adds a string to `words`, and gives its place. If *place is not 0, the last string grows. */
bool io_add_word(io_shapes *shapes, const char *word, int64_t *place, io_error *error);

/* A ring's last position repeats its first, and is not a point of the contour. */
void io_drop_closing_point(io_shapes *shapes);

/* Drops the points whose byte is 0. */
void io_keep_points(io_shapes *shapes, const uint8_t *kept);

/* What the file calls a contour, such as "contour 'lake'" or "feature 3". */
void io_name_contour(const io_shapes *shapes, int64_t contour, char *name, size_t size);

static inline int64_t io_point_count(const io_shapes *shapes, int64_t contour) {
    return shapes->offsets[contour + 1] - shapes->offsets[contour];
}

static inline bool io_is_ring(const io_shapes *shapes, int64_t contour) {
    return shapes->contours[contour].type == IO_POLYGON;
}

/* A note that is still free, or else the last. */
io_note *io_next_note(io_note notes[IO_SHAPE_NOTES]);

/* geometry.c */

/* Makes features of contours that have none. `shells` has the outer ring of each hole, and for any
 * other contour its own number. Those with one of the `keys`, which may be NULL, are one feature.
 */
bool io_join_contours(io_shapes *shapes, const int64_t *shells, const int64_t *keys,
                      io_error *error);

/* Gives such features their types. A ring of one or two points becomes a point or a line, and it
 * gives the number of those. */
int64_t io_settle_types(io_shapes *shapes);

typedef struct io_geometry {
    io_geometry_type type;
    int64_t first, end; /* its first contour and the one after its last; each may be −1 */
    int64_t count;      /* of a polygon's rings, or of the members of several */
} io_geometry;

io_geometry io_geometry_at(const io_shapes *shapes, io_geometry_type type, int64_t first);

/* The member of a geometry that begins with this contour. */
io_geometry io_member_at(const io_shapes *shapes, const io_geometry *whole, int64_t first);

/* The points of a line or a ring as formats list them. A line needs 2 and a ring 4, so the first is
 * repeated as often as that takes. */
typedef struct io_positions {
    int64_t first, count, total;
    bool is_reversed;
} io_positions;

typedef enum io_winding { IO_AS_WOUND, IO_COUNTERCLOCKWISE, IO_CLOCKWISE } io_winding;

/* `winding` is that of outer rings with y up, and needs the shapes' measures. */
io_positions io_positions_of(const io_shapes *shapes, int64_t contour, io_winding winding);

static inline int64_t io_position(const io_positions *p, int64_t i) {
    return p->first + (i == 0 || i >= p->count ? 0 : p->is_reversed ? p->count - i : i);
}

/* properties.c */

/* The field of this name, or −1. */
int32_t io_find_field(const io_shapes *shapes, const char *name);

/* The same, but it adds one if there is none; −1 only when that fails. */
int32_t io_need_field(io_shapes *shapes, const char *name, io_error *error);

/* The kind that can hold the values of two kinds. */
io_value_kind io_common_kind(io_value_kind a, io_value_kind b);

/* Values join the feature that was last added or begun. `text` is for the kinds that have a word.
 */
bool io_add_value(io_shapes *shapes, io_value value, const char *text, io_error *error);

static inline void io_begin_values(io_shapes *shapes, int64_t feature) {
    shapes->features[feature].first_value = shapes->value_count;
}

static inline int64_t io_values_end(const io_shapes *shapes, int64_t feature) {
    return feature + 1 < shapes->feature_count ? shapes->features[feature + 1].first_value
                                               : shapes->value_count;
}

static inline const char *io_field_name(const io_shapes *shapes, int64_t field) {
    return shapes->words + shapes->fields[field].name;
}

/* The fields area, perimeter and length, of which each is −1 if it is not to be added. */
typedef struct io_measure_fields {
    int32_t area, perimeter, length;
} io_measure_fields;

/* Adds those that rings or lines need, unless their names are taken. */
bool io_add_measure_fields(io_shapes *shapes, bool has_rings, bool has_lines,
                           io_measure_fields *fields, io_error *error);

/* Adds the values that are to hold a feature's measures. */
bool io_add_measures(io_shapes *shapes, int64_t feature, const io_measure_fields *fields,
                     io_error *error);

/* Adds a name to a list in a message, or an ellipsis when it has no more room. */
#define IO_LIST_SIZE 90
void io_list_name(char list[IO_LIST_SIZE], const char *name);

#endif
