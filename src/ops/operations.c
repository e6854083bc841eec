/* The list of all operations. */
#include "call/operation.h"

extern const vc_operation vc_habitat_operation, vc_focal_operation, vc_window_operation,
    vc_gradient_operation, vc_sobel_operation, vc_canny_operation, vc_hilbert_operation,
    vc_envelope_operation, vc_demodulate_operation, vc_bmode_operation, vc_passband_operation,
    vc_scan_convert_operation, vc_nucleate_operation, vc_grow_operation, vc_coarsen_operation,
    vc_grain_stats_operation, vc_color_grains_operation, vc_find_contours_operation,
    vc_simplify_operation, vc_evolve_operation, vc_polygonize_operation, vc_isolines_operation,
    vc_apply_operation, vc_label_operation, vc_measure_operation, vc_distance_operation,
    vc_erode_operation, vc_dilate_operation, vc_opening_operation, vc_closing_operation,
    vc_fill_holes_operation, vc_sieve_operation;

const vc_operation *const vc_operations[] = {
    &vc_habitat_operation,     &vc_focal_operation,        &vc_window_operation,
    &vc_gradient_operation,    &vc_sobel_operation,        &vc_canny_operation,
    &vc_hilbert_operation,     &vc_envelope_operation,     &vc_demodulate_operation,
    &vc_bmode_operation,       &vc_passband_operation,     &vc_scan_convert_operation,
    &vc_nucleate_operation,    &vc_grow_operation,         &vc_coarsen_operation,
    &vc_grain_stats_operation, &vc_color_grains_operation, &vc_find_contours_operation,
    &vc_simplify_operation,    &vc_evolve_operation,       &vc_polygonize_operation,
    &vc_isolines_operation,    &vc_apply_operation,        &vc_label_operation,
    &vc_measure_operation,     &vc_distance_operation,     &vc_erode_operation,
    &vc_dilate_operation,      &vc_opening_operation,      &vc_closing_operation,
    &vc_fill_holes_operation,  &vc_sieve_operation,        NULL};
