#ifndef VC_OPS_OBJECTS_MORPHOLOGY_MORPHOLOGY_H
#define VC_OPS_OBJECTS_MORPHOLOGY_MORPHOLOGY_H
#include "ops/objects/job.h"

/* vicinal_morphology, for a region of a volume's layers too. */
vicinal_status vc_morphology(vicinal_context *context, const vicinal_view *input,
                             const vicinal_view *out, vicinal_morphology_kind kind,
                             const vicinal_window *window, const vicinal_object_options *options,
                             vc_layer_region layers);

#endif
