/* A table with a row for each point: the columns that mean something, and the state of reading. */
#ifndef VC_FILES_VECTOR_CSV_TABLE_H
#define VC_FILES_VECTOR_CSV_TABLE_H

#include "files/format.h"
#include "files/text/fields.h"
#include "files/vector/shapes.h"

#define IO_MOST_COLUMNS 1024

typedef enum io_column_role {
    IO_X_COLUMN,
    IO_Y_COLUMN,
    IO_LABEL_COLUMN,
    IO_LAYER_COLUMN,
    IO_Z_COLUMN,
    IO_M_COLUMN,
    IO_CLOSED_COLUMN,
    IO_SHELL_COLUMN,   /* the label of the outer ring of a ring's polygon */
    IO_FEATURE_COLUMN, /* a table that has it holds the features of a GIS */
    IO_HOLE_COLUMN,    /* these four are those of R's ggplot2 */
    IO_ORDER_COLUMN,
    IO_PIECE_COLUMN,
    IO_GROUP_COLUMN,
    IO_COLUMN_ROLES
} io_column_role;

typedef struct io_column {
    int64_t name;   /* a place in the shapes' words */
    bool is_quoted; /* in some row */
    bool varies;    /* within a feature */
} io_column;

typedef struct io_point_table {
    const char *path;
    const io_read_options *options;
    io_shapes *shapes;
    io_error *error;
    bool is_open;
    char separator;
    io_decimals decimals;
    int roles[IO_COLUMN_ROLES]; /* the column of each, or −1 */
    int width;       /* of the line of names, or else of the first row; 0 before either */
    int words_above; /* fields in the last title */
    bool has_names, has_gap;
    long long line;
    int64_t taken; /* lines that are neither blank nor comments */
    char *fields[IO_MOST_COLUMNS];
    bool is_in_quotes[IO_MOST_COLUMNS];
    int count; /* of fields, up to the last that is not empty */
    io_column columns[IO_MOST_COLUMNS];

    const char **firsts; /* the fields of each contour's first row; NULL for a missing value */
    double *orders;      /* of the points, if a column gives them */
    int64_t piece;       /* of the contour at hand, among those with its label */
    int64_t first_room, order_room;
} io_point_table;

/* A field of a contour's first row; "" if there is none. */
static inline const char *io_first_field(const io_point_table *t, int64_t contour,
                                         io_column_role role) {
    const char *field = t->roles[role] < 0 ? NULL : t->firsts[contour * t->width + t->roles[role]];
    return field ? field : "";
}

/* csv_read.c */

/* Parses CSV, and changes `text` in doing so. */
bool io_read_contour_csv(const io_input *input, bool is_open, char *text, io_shapes *shapes,
                         io_error *error);

/* Whether a column of this name would not be read back as a property. */
bool io_is_reserved_column(const char *name);

/* csv_rows.c */

/* Adds the point of the row at hand. */
bool io_take_point_row(io_point_table *table);

/* 1 or 0 for a field such as TRUE or 0, and else −1. */
int io_parse_truth(const char *field);

/* csv_features.c */

/* Makes features of the contours, once all rows are read. */
bool io_make_table_features(io_point_table *table);

/* csv_properties.c */

/* Gives those their properties. */
bool io_take_table_properties(io_point_table *table);

#endif
