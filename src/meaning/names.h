/* What the names and units of axes say. */
#ifndef VC_MEANING_NAMES_H
#define VC_MEANING_NAMES_H
#include "meaning/axes.h"

#define VC_NORTH "lat latitude degrees_north degree_north degrees_n degree_n degreesn degreen"
#define VC_EAST "lon longitude degrees_east degree_east degrees_e degree_e degreese degreee"

/* Whether a grid with its roles is a volume unless the caller says otherwise: 1 or 0, or −1 if it
 * has several axes that could be the third. An axis with a name of its own must name a height. */
int vc_is_volume(const vicinal_grid *grid);

bool vc_is_time(const vicinal_grid *grid, int axis);

/* Unless a grid has roles or lacks names, these give it those that they find, in `room`. */
void vc_find_spatial_roles(vicinal_grid *grid, vicinal_role room[VICINAL_MAX_AXES]);
void vc_find_sample_role(vicinal_grid *grid, vicinal_role room[VICINAL_MAX_AXES]);

/* Whether a grid ends in an axis that is as short as one of colors, and that has no role. */
bool vc_may_hold_colors(const vicinal_grid *grid);

/* Makes an axis, which counts from the last if it is negative, a batch. */
vicinal_status vc_set_channel_axis(vicinal_context *context, vicinal_grid *grid,
                                   vicinal_role room[VICINAL_MAX_AXES], int64_t axis);

#endif
