/* The sides that an image or a stack states for its cells. */
#ifndef VC_FILES_JOB_VOXEL_SIZE_H
#define VC_FILES_JOB_VOXEL_SIZE_H
#include "files/job/job.h"

/* Sets the sides in the layout's look, if the file states them with a unit. */
void io_find_sides(io_job *job, io_layout *layout);

/* Passes the last `count` sides as the option cell_size, each times `factor`. They are listed from
 * the last axis back. It passes nothing if the user has given a size, or if a side is 0. */
bool io_pass_sides(io_job *job, const double sides[3], size_t count, double factor);

#endif
