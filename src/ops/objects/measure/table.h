/* From merged entries to the rows of a table. */
#ifndef VC_OPS_OBJECTS_MEASURE_TABLE_H
#define VC_OPS_OBJECTS_MEASURE_TABLE_H
#include "ops/objects/measure/sections.h"

/* Its lists have an entry for each of the table's axes, in their order. */
typedef struct vc_object_row {
    int64_t layer;
    uint32_t label;
    uint8_t on_edge, unused[3];
    int64_t cells, neighbors;
    double area, perimeter, centroid[3];
    int64_t bbox[6];
    double lengths[3], angle; /* the longest first, and the shortest last */
    double x, y;
    double sum, mean, std, min, max;
} vc_object_row;

typedef struct vc_tabulation vc_tabulation;

/* What a table has beside the usual columns, and how its input lies. */
typedef struct vc_table_form {
    int axes;     /* 0 for the usual ones of a plane or a volume */
    int order[3]; /* the field's axis for each of those */
    bool is_batch;
    bool has_only_extremes; /* of the values, which are classes */
    bool lacks_lengths;     /* on a map that keeps only areas */
    bool is_mirrored;       /* as it is seen, so that angles change their sign */

    /* Either of these places the centroids. */
    const double *transform;
    const double *centers[2]; /* of the rows and of the columns */

    /* For one part of a batch: takes its rows, in place of vc_make_columns. Or NULL. */
    vicinal_status (*gather)(void *user, const vc_tabulation *t, vicinal_table *table);
    void *user;
} vc_table_form;

struct vc_tabulation {
    vicinal_context *context;
    vc_table_form form;
    int64_t sides[3];
    bool wraps[3], has_moments;
    vicinal_spacing spacing;
    vicinal_type value_type; /* or 0 */

    const vicinal_slabs *slabs; /* that take the rows as they come; or NULL */
    vc_object_row *rows;        /* for the caller to release */
    int64_t count, room;
};

/* Adds a row for each object of one plane or volume. */
vicinal_status vc_tabulate(vc_tabulation *t, const vc_sections *sections, int64_t layer);

/* The rows so far as columns, which lie in the context. */
vicinal_status vc_make_columns(const vc_tabulation *t, vicinal_table *table);

/* Finds the cuts from the coverage. They lie in a store on the host. */
vicinal_status vc_find_cuts(const vc_tabulation *t, const vc_sections *sections, vc_cut **cuts,
                            int64_t *count);

/* shapes.c */
void vc_describe_shape(const vc_tabulation *t, vc_weight_units units, const vc_shape_entry *shape,
                       vc_object_row *row);

/* values.c: the entries of one object, in order. */
#define VC_MOST_BINS 180
void vc_describe_values(const vc_value_entry *entries, int count, vicinal_type type,
                        vc_object_row *row);

#endif
