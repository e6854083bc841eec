/* An operation's descriptor: all that the command, the bindings and the file layer know of it.
 *
 * A call fills the operation's struct of options by its table, has `plan` say what will be read and
 * written, and hands `run` the arrays as views of three axes, in as many parts as that takes. */
#ifndef VC_CALL_OPERATION_H
#define VC_CALL_OPERATION_H

#include "engine/grid.h"
#include "meaning/missing.h"

#include <vicinal/call.h>
#include <vicinal/signal.h>

#define VC_MOST_OPTION_BYTES 640 /* of an operation's struct */

typedef struct vc_operation vc_operation;
typedef struct vc_fold vc_fold;

/* Memory that lasts as long as a call. Most calls need no more than the room within. */
typedef struct vc_arena {
    void *blocks;
    size_t used;
    _Alignas(16) char room[1024];
} vc_arena;

typedef struct vc_call {
    vicinal_context *context;
    const vc_operation *operation;
    vicinal_request request;
    vicinal_plan *plan;
    bool is_describing; /* only then need a plan have its halos and the names of its results */
    bool is_in_pieces;
    vicinal_state *state; /* the request's, or else the call's own */
    void *options;        /* the operation's struct */

    int input_count; /* of grids */
    vc_settled_input inputs[VICINAL_MAX_INPUTS];
    int sample_axis; /* of an operation on lines; `plan` sets it */
    bool is_volume;  /* `plan` sets it if results depend on other layers too */
    int64_t period;  /* the columns once around the globe, if the others repeat them; else 0 */

    /* For the files of this folder. */
    vicinal_grid *outputs; /* copies of those that are grids; the others have no axes */
    const vc_fold *fold;
    uint64_t given; /* a bit for each row of the table of options */
    vc_arena arena;
} vc_call;

/* One part of a call's arrays. */
typedef struct vc_views {
    vicinal_view inputs[VICINAL_MAX_INPUTS];
    const vicinal_view *masks[VICINAL_MAX_INPUTS]; /* each may be NULL */
    vicinal_view outputs[VICINAL_MAX_OUTPUTS];
    int64_t first_layer;                             /* counted through the whole batch */
    int64_t input_layer, output_layer, whole_layers; /* the regions of a volume */
    vicinal_axis axis;                               /* of the samples */
    int64_t index, count;                            /* of the parts */

    /* For the files of this folder. */
    bool is_second_turn;
    vicinal_view mask_views[VICINAL_MAX_INPUTS];
} vc_views;

struct vc_operation {
    vicinal_operation about;
    const vicinal_option_info *options; /* ending in one with no name */
    size_t options_size;
    void (*set_defaults)(void *options);        /* they start as zeros; it may be NULL */
    bool (*is_zero_empty)(const void *options); /* as for vc_settle_input; or NULL */
    bool goes_by_position; /* the names of its input's axes give them no roles */
    bool takes_channels;   /* it has VC_CHANNEL_OPTION */

    /* It is called again after each survey. The plan starts with the input's shape and no halo. */
    vicinal_status (*plan)(vc_call *call);
    /* In a step of slabs there are no outputs, and in one that joins them the inputs are empty. */
    vicinal_status (*run)(vc_call *call, const vc_views *views);

    /* For an operation whose plan may need a survey. States are merged by OR unless it says how. */
    vicinal_status (*survey)(vc_call *call, const vc_views *views);
    void (*merge)(void *carried, const void *other);
};

/* All operations, and then NULL. The folder ops defines it. */
extern const vc_operation *const vc_operations[];

/* The ports that most operations have. */
extern const vicinal_port vc_grid_in, vc_grid_out;

/* Zeroed memory until the call ends; or NULL, with the error recorded. */
void *vc_call_allocate(vc_call *call, size_t count, size_t size);

/* What the surveys have found, in the form that the operation gives it. */
static inline void *vc_findings(const vc_call *call) { return call->state->carried; }

/* For `plan`. */

/* Adds a result that is a grid. If its NoData is none, it has no missing cells. */
vicinal_result *vc_plan_grid(vc_call *call, const char *name, vicinal_type type,
                             vicinal_number nodata);
void vc_plan_other(vc_call *call, const char *name, vicinal_kind kind);

/* Sets the halo along x, y or z, if the input has that axis. */
void vc_plan_reach(vc_call *call, vicinal_role role, int64_t reach, bool wraps);

/* The same for the rows and the columns under a border. */
void vc_plan_halo(vc_call *call, int64_t rows, int64_t cols, vicinal_border border, bool wraps_x);

/* Whether the east and west edges are joined. `wrap_x` is the option, or −1 if it is not given.
 * `longitude_step` is that of the columns if the caller has given it, and else 0. */
vicinal_status vc_plan_wrapping(vc_call *call, int32_t wrap_x, double longitude_step, bool *wraps);

/* Ends planning, since the input's reference system is needed and has not been read. */
vicinal_status vc_ask_for_system(vc_call *call);

/* For `run`. */

/* Begins step `index` of `count` equal ones within the part at hand, for the progress. */
void vc_call_step(const vc_call *call, const vc_views *views, int index, int count);

/* Whether the caller takes a mask for an output, or has given one. */
bool vc_takes_mask(const vc_call *call, int output);

/* The part of that mask which belongs to the views. It holds zeros unless it has been written. */
vicinal_status vc_output_mask(vc_call *call, const vc_views *views, int output, vicinal_view *mask);

/* Gives a table output its rows, and then its columns one by one. */
vicinal_table *vc_begin_table(const vc_call *call, int output, int64_t rows);
void vc_add_column(vicinal_table *table, const char *name, vicinal_type type, int64_t width,
                   const void *values);

/* Room for a few values of a table, which holds until the context's next call. */
vicinal_status vc_table_room(const vc_call *call, size_t bytes, void **room);

#endif
