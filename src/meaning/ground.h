/* Where a grid lies on the ground: how large its cells are, which way its axes run, and whether it
 * goes around the globe. Coordinates win over a transform, and an axis's own units over those of
 * the reference system. */
#ifndef VC_MEANING_GROUND_H
#define VC_MEANING_GROUND_H

#include "meaning/axes.h"

#define VC_WGS84_AXIS 6378137.0
#define VC_WGS84_FLATTENING (1 / 298.257223563)

/* How far coordinates may lie from even steps, in cells. Files often hold them as float32. */
#define VC_UNEVENNESS 0.02

/* The step from each value to the next; or 0 if they are not evenly spaced, or fewer than two.
 * Longitudes may jump by 360°. */
double vc_even_step(const double *values, int64_t count, bool are_longitudes);

/* The step between neighbors that is nearest to 0; or 0 unless all steps have one sign. */
double vc_least_step(const double *values, int64_t count);

/* Finds the cells for a ground distance, or refuses it. `distance` names that in messages. With
 * `takes_map`, the coordinates serve as meters, however the projection distorts them. The grid's
 * reference system must have been read. */
vicinal_status vc_find_ground_cells(vicinal_context *context, const vicinal_grid *grid,
                                    const char *distance, bool takes_map, vicinal_spacing *cells);

/* Two of its refusals. The first gives VICINAL_OK without `takes_map`. */
vicinal_status vc_refuse_map_on_globe(vicinal_context *context, const vicinal_grid *grid,
                                      bool takes_map);
vicinal_status vc_refuse_distortion(vicinal_context *context, const vicinal_grid *grid,
                                    const char *distance);

/* Whether a projection's scale is too far from 1 for its own meters to serve. */
bool vc_is_distorted(double scale);

/* The meters in a unit of the transform that vicinal_find_axes gives; 0 if they are not known. */
double vc_meters_in_map_unit(const vicinal_grid *grid);

/* Adds the depth of a volume's cells to what that has found. */
vicinal_status vc_find_depth(vicinal_context *context, const vicinal_grid *grid,
                             const char *distance, vicinal_spacing *cells);

/* Whether a grid says anything of where its cells lie on the ground, or of their size. */
bool vc_is_placed(const vicinal_grid *grid);

/* Whether only areas are true on its projection. Its reference system must have been read. */
bool vc_keeps_only_areas(const vicinal_grid *grid);

/* Which way the axes of a map run. Both are false for a grid that is not known to be one. */
typedef struct vc_heading {
    bool is_known, is_south_up, is_east_first;
} vc_heading;

vc_heading vc_find_heading(const vicinal_grid *grid);

/* How many of these columns go once around the globe, if the others only repeat the first ones;
 * else 0. */
int64_t vc_columns_around(int64_t cols, double longitude_step);

/* The same for a grid's columns, if they are longitudes. Where only an unread reference system
 * could tell, it sets *needs_system instead. */
int64_t vc_goes_around(const vicinal_grid *grid, bool *needs_system);

#endif
