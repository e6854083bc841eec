#ifndef VC_OPS_HABITAT_HABITAT_H
#define VC_OPS_HABITAT_HABITAT_H
#include "engine/grid.h"

#include <vicinal/habitat.h>

/* vicinal_habitat, for a region of a volume's layers too. */
vicinal_status vc_habitat(vicinal_context *context, const vicinal_view *input,
                          const vicinal_view *output, const vicinal_window *window,
                          vicinal_amount threshold, const vicinal_habitat_options *options,
                          vc_layer_region layers);

#endif
