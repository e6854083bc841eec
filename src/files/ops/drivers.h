/* The drivers, each of which reads and writes the files of one operation or of a kind of them. */
#ifndef VC_FILES_OPS_DRIVERS_H
#define VC_FILES_OPS_DRIVERS_H

#include "files/job/job.h"

extern const io_driver io_raster_driver, io_signal_driver;

extern const io_driver io_habitat_driver, io_window_driver, io_gradient_driver, io_sobel_driver,
    io_canny_driver, io_apply_driver, io_envelope_driver, io_bmode_driver, io_nucleate_driver,
    io_grow_driver, io_coarsen_driver, io_grain_stats_driver, io_color_grains_driver,
    io_contours_driver, io_polygonize_driver, io_isolines_driver, io_simplify_driver,
    io_evolve_driver, io_label_driver, io_measure_driver, io_distance_driver, io_fill_holes_driver,
    io_sieve_driver;

/* For a job that has features in place of an input. */
extern const io_driver io_features_driver;

#endif
