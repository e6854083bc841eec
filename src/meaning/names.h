/* What the names and units of axes say. */
#ifndef VC_MEANING_NAMES_H
#define VC_MEANING_NAMES_H
#include "meaning/axes.h"

#define VC_NORTH "lat latitude degrees_north degree_north degrees_n degree_n degreesn degreen"
#define VC_EAST "lon longitude degrees_east degree_east degrees_e degree_e degreese degreee"

/* Unless a grid has roles or lacks names, these give it those that they find, in `room`. */
void vc_find_spatial_roles(vicinal_grid *grid, vicinal_role room[VICINAL_MAX_AXES]);
void vc_find_sample_role(vicinal_grid *grid, vicinal_role room[VICINAL_MAX_AXES]);

#endif
