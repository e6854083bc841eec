/* Running any operation by its name, on whole grids or piece by piece. */
#ifndef VICINAL_CALL_H
#define VICINAL_CALL_H

#include <vicinal/contours.h>
#include <vicinal/grid.h>
#include <vicinal/operation.h>

/* An option, or an item of a list. Set one of its four forms; with none, it keeps its default. */
typedef struct vicinal_option vicinal_option;
struct vicinal_option {
    const char *name;
    const char *text; /* the items of a list are parted by commas */
    vicinal_number number;
    const vicinal_option *items;
    size_t item_count;
    const vicinal_view *array; /* dense, on the host, of bool or float64 */
};

#define VICINAL_MAX_COLUMNS 32

typedef struct vicinal_column {
    const char *name;
    vicinal_type type;
    int64_t width; /* the values for each row */
    const void *values;
} vicinal_column;

/* A call fills it. The values lie on the host, and are valid until the context's next call. */
typedef struct vicinal_table {
    int64_t rows, column_count;
    vicinal_column columns[VICINAL_MAX_COLUMNS];
} vicinal_table;

/* An input or an output, of which the pointer of its kind is set. An input of contours may have a
 * grid too, which needs no cells, to describe their place. If that has a transform, the points are
 * in its cells. If not, they are in the units of its reference system, and its centers span them.
 */
typedef struct vicinal_data {
    const char *name; /* by which a user's rule reads an input; else it is not needed */
    vicinal_grid *grid;
    vicinal_table *table;
    vicinal_contours *contours;
} vicinal_data;

#define VICINAL_MAX_INPUTS 16
#define VICINAL_MAX_OUTPUTS 64

/* What a result's values share with the input's. Each of these includes those before it. */
typedef enum vicinal_likeness {
    VICINAL_KEEPS_NOTHING = 0,
    VICINAL_KEEPS_UNITS = 1,
    VICINAL_KEEPS_RANGE = 2, /* they lie between the input's, so a picture stays one */
    VICINAL_KEEPS_VALUES = 3 /* they are the input's own, so its classes and colors still apply */
} vicinal_likeness;

typedef struct vicinal_result {
    char name[64]; /* such as "gx" or "mean_r500m" */
    vicinal_kind kind;
    vicinal_type type;
    vicinal_number nodata; /* which marks its missing cells, and no valid one; or none */
    int32_t may_be_missing;
    vicinal_likeness likeness;
    int32_t needs_mask; /* set for `supply` alone */
    int32_t unused;
} vicinal_result;

typedef enum vicinal_need {
    VICINAL_NEEDS_NOTHING = 0,
    VICINAL_NEEDS_SYSTEM = 1, /* read the first input's reference system, and describe again */
    VICINAL_NEEDS_SURVEY = 2, /* survey the input, and describe again */
    VICINAL_NEEDS_SURVEY_IF_CUT = 3 /* the same, unless one call gets all of the input */
} vicinal_need;

/* What a call will read and write. Later releases may add fields at the end. */
typedef struct vicinal_plan {
    vicinal_need need;
    /* A result depends on nothing but the cells in its reach, and so not on where it lies. */
    int32_t is_local;
    int32_t minds_edges; /* but it also depends on whether that reach passes an edge of the grid */
    vicinal_number nodata; /* of the first input, from its own and the option's */

    int32_t y_axis, x_axis; /* of the first input, or −1 */

    /* For each axis of the first input. */
    int64_t reach[VICINAL_MAX_AXES];    /* the halo that the rows of its region need */
    uint8_t wraps[VICINAL_MAX_AXES];    /* the halo comes from the far side at an edge */
    uint8_t is_whole[VICINAL_MAX_AXES]; /* it cannot be cut */
    int64_t steps[VICINAL_MAX_AXES];    /* result n lies at cell n · step; 0 if at no cell */
    double scratch;                     /* bytes for each cell of a line or plane that is whole */

    /* Of each output that is a grid, as a whole. */
    int64_t axis_count, shape[VICINAL_MAX_AXES];
    double pixel, origin[2]; /* of a picture whose steps are 0: its first row and column */

    int64_t window_cells; /* of habitat and of a drawn window; on a globe, in the first row */
    int32_t is_geodesic;
    int32_t result_count;
    vicinal_result results[VICINAL_MAX_OUTPUTS];

    /* Unless `slab_steps` is 0, that one of the whole axes can be cut after all: see vicinal_slabs.
     */
    int32_t slab_axis, slab_steps;
} vicinal_plan;

/* What the pieces of one input share from pass to pass. It starts as zeros, and may be copied. */
typedef struct vicinal_state {
    int32_t passes;       /* the surveys that are over */
    int32_t is_settled;   /* the survey at hand needs no further piece */
    int32_t lacks_nodata; /* a call has met a missing result that it could not mark */
    int32_t unused;
    uint64_t carried[126];
} vicinal_state;

enum {
    /* Missing integers are to be shown by a mask, which `supply` gives once there are any. */
    VICINAL_TAKES_MASKS = 1,
    /* The results keep the type and the NoData that were described, whatever the cells hold. */
    VICINAL_KEEPS_PLAN = 2,
    /* All results get one type and one NoData, as the bands of a file must. */
    VICINAL_JOINS_RESULTS = 4
};

#define VICINAL_MAX_NOTES 8

/* Work in slabs, for results that may depend on any cell of a plane or a volume. The caller cuts
 * one such grid along the plan's `slab_axis`, and gives each slab its halo. Then it takes the
 * plan's `slab_steps` by vicinal_slab_step: an even one for each slab, in any order, and an odd one
 * once, with the input only described. Last, it computes each slab by vicinal_call, unless the
 * result is a table. The steps leave one another numbered notes, which the caller keeps. */
typedef struct vicinal_slabs {
    int64_t count;
    int64_t index, first, length; /* of the slab at hand, without its halo */
    int32_t step;
    int32_t unused;

    /* These return false when they fail. The first appends to a note, and is not called for it
     * again once it has been called for another. The last takes the next rows of a table. */
    bool (*write)(void *user, int64_t slab, int note, const void *bytes, size_t size);
    bool (*read)(void *user, int64_t slab, int note, int64_t offset, void *bytes, size_t size);
    bool (*take_rows)(void *user, const vicinal_table *rows);
    void *user;
} vicinal_slabs;

typedef struct vicinal_request vicinal_request;
struct vicinal_request {
    size_t size; /* sizeof(vicinal_request) */
    const char *operation;
    const vicinal_data *inputs;
    size_t input_count;
    const vicinal_option *options;
    size_t option_count;
    const vicinal_data *outputs; /* in the order of the plan's results */
    size_t output_count;

    /* The rest may stay 0. */
    vicinal_state *state; /* for work in pieces */
    uint32_t flags;
    vicinal_type output_type; /* serves as `dtype`; by default that of the first output */
    /* Sets the outputs of a copy of the request once they are planned, and again if a result needs
     * another type or a mask of zeros. It returns false when it cannot. */
    bool (*supply)(void *user, const vicinal_plan *plan, vicinal_request *request);
    void *user;
    const vicinal_slabs *slabs;
};

/* Checks a request, and plans it without reading a cell or needing an output. The plan is valid
 * until the context describes another. */
VICINAL_API vicinal_status vicinal_describe(vicinal_context *context,
                                            const vicinal_request *request,
                                            const vicinal_plan **plan);

/* Computes the outputs, each of which may be a region. A missing result that no value can mark
 * gives VICINAL_ERROR_ROOM. With a `state`, describe again then, and start over by the new plan. */
VICINAL_API vicinal_status vicinal_call(vicinal_context *context, const vicinal_request *request);

/* Adds what one piece of the input shows to the request's state. The pieces of a survey need no
 * halo, and may come in any order. */
VICINAL_API vicinal_status vicinal_survey(vicinal_context *context, const vicinal_request *request);

/* Takes the step that the request's `slabs` name. It needs no output. */
VICINAL_API vicinal_status vicinal_slab_step(vicinal_context *context,
                                             const vicinal_request *request);

/* Adds a state that has surveyed other pieces. */
VICINAL_API void vicinal_merge_states(const vicinal_operation *operation, vicinal_state *state,
                                      const vicinal_state *other);

/* Call it when a survey has seen all pieces, or is settled. */
VICINAL_API void vicinal_end_survey(vicinal_state *state);

#endif
