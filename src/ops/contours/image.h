/* The image of an operation that finds contours: checking it, and bringing it to where the work
 * runs. */
#ifndef VC_OPS_CONTOURS_IMAGE_H
#define VC_OPS_CONTOURS_IMAGE_H
#include "engine/grid.h"
#include "ops/contours/call.h"

/* The grid's first target gets only the image's box, which has no layers if the image is empty. */
vicinal_status vc_open_image(vicinal_context *context, vc_grid *grid, const vicinal_view *image,
                             const vicinal_view *mask, vicinal_number nodata);

/* The call whose plan is that grid. `cost` is in nanoseconds for a cell. */
vc_contour_call vc_call_on_image(const vc_grid *grid, double cost);

typedef vicinal_status vc_image_work(const vc_engine *engine, const vc_grid *grid,
                                     vc_result *result);

/* Calls `work` with all of the grid's source at the engine's place. */
vicinal_status vc_with_whole_image(const vc_engine *engine, const vc_grid *grid,
                                   vc_image_work *work, vc_result *result);

#endif
