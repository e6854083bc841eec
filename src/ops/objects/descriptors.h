/* What the descriptors of the operations on objects share. */
#ifndef VC_OPS_OBJECTS_DESCRIPTORS_H
#define VC_OPS_OBJECTS_DESCRIPTORS_H
#include "call/windows.h"
#include "ops/objects/job.h"

typedef struct vc_object_call {
    vicinal_object_options options;
    vc_window_options windows; /* its spacing and its wrap_x serve all */
    vc_windows made;
    const vicinal_option *classes, *background, *limit; /* the last is a size or a distance */
    int64_t connectivity;
    int32_t volume; /* −1 unless it is given */
    int32_t nearest, as_values;
    vicinal_type dtype;
    bool lacks_lengths;
    struct vc_object_row *rows; /* that the parts so far have measured */
    int64_t row_count, row_room;
} vc_object_call;

#define VC_VOLUME_OPTION                                                                           \
    {                                                                                              \
        VC_OPTION(SWITCH, vc_object_call, volume, "volume", NULL,                                  \
                  "take the layers, pages or bands as one volume, or else as a batch of planes"),  \
            .flags = VICINAL_OPTION_NEGATABLE                                                      \
    }
#define VC_CLASSES_OPTION(words)                                                                   \
    {                                                                                              \
        VC_OPTION(ANY, vc_object_call, classes, "classes", "A,B,...", words "; 41-43 is a range"), \
            .flags = VICINAL_OPTION_LIST                                                           \
    }
#define VC_BOUNDARY_OPTION                                                                         \
    {                                                                                              \
        VC_OPTION(CHOICE, vc_object_call, options.boundary, "boundary", "B",                       \
                  "open (default), or periodic to join opposite edges"),                           \
            .choices = "open periodic"                                                             \
    }
#define VC_OBJECT_WRAP_OPTION VC_WRAP_OPTION(vc_object_call, windows.wrap_x)

/* The rows with which each table but that of morphology ends. */
#define VC_OBJECT_OPTIONS                                                                          \
    VC_VOLUME_OPTION,                                                                              \
        VC_SPACING_OPTIONS(vc_object_call, windows.spacing, "[D,]H[,W]",                           \
                           "a cell's sides, in meters or in any one unit"),                        \
        VC_CHANNEL_OPTION, VC_NODATA_OPTION, {                                                     \
        0                                                                                          \
    }

#define VC_OBJECT_DESCRIPTOR(table)                                                                \
    .options = (table), .options_size = sizeof(vc_object_call),                                    \
    .set_defaults = vc_set_object_defaults, .takes_channels = true

void vc_set_object_defaults(void *room);

/* Settles whether the input is a volume, its boundary and its classes. */
vicinal_status vc_plan_objects(vc_call *call);

typedef enum vc_spacing_need {
    VC_NEEDS_AREAS = 1, /* a map that keeps only those will do */
    VC_NEEDS_GROUND = 2 /* a grid that is not placed will not */
} vc_spacing_need;

/* Sets the options' spacing. `what` needs it, in messages. */
vicinal_status vc_plan_spacing(vc_call *call, const char *what, unsigned needs);

/* Lets the caller cut the axis with this role into slabs. `scratch` is in bytes for each cell. */
void vc_plan_slabs(vc_call *call, vicinal_role role, int steps, int halo, double scratch);

/* Adds a result of the input's own cells, which are missing where those are. */
vicinal_status vc_plan_own_cells(vc_call *call);

/* Gives the options the part's mask, and the rest of what the library's functions take. */
vc_object_setting vc_begin_part(const vc_call *call, const vc_views *views);

/* The first output, or NULL in a step of slabs. */
static inline const vicinal_view *vc_first_output(const vc_call *call, const vc_views *views) {
    return call->request.output_count ? views->outputs : NULL;
}

/* Ends a run that has written such a result, whose missing cells may need a mask. */
vicinal_status vc_pass_mask(vc_call *call, const vc_views *views);

#endif
