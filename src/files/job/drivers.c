/* Which driver an operation has, and so which options its job takes. */
#include "files/ops/drivers.h"

static const io_driver *const drivers[] = {
    &io_habitat_driver,  &io_window_driver,      &io_gradient_driver, &io_sobel_driver,
    &io_canny_driver,    &io_apply_driver,       &io_envelope_driver, &io_bmode_driver,
    &io_nucleate_driver, &io_grow_driver,        &io_coarsen_driver,  &io_contours_driver,
    &io_simplify_driver, &io_grain_stats_driver, &io_evolve_driver,   &io_color_grains_driver,
    &io_label_driver,    &io_measure_driver,     &io_distance_driver, &io_fill_holes_driver,
    &io_sieve_driver,    &io_polygonize_driver,  &io_isolines_driver};

/* An operation from grids to grids needs no driver of its own. */
const io_driver *io_find_driver(const vicinal_operation *operation) {
    for (int i = 0; operation && i < VC_COUNT(drivers); i++) {
        if (strcmp(drivers[i]->operation, operation->name) == 0) {
            return drivers[i];
        }
    }
    if (!operation || !operation->inputs[0] || operation->inputs[0]->kind != VICINAL_KIND_GRID ||
        operation->outputs[0]->kind != VICINAL_KIND_GRID) {
        return NULL;
    }
    return operation->reading == VICINAL_READS_LINES ? &io_signal_driver : &io_raster_driver;
}

static const vicinal_option_info *file_option_at(const io_driver *driver, int index) {
    for (int group = 0; group < IO_MAX_GROUPS && driver->options[group]; group++) {
        for (const vicinal_option_info *row = driver->options[group]; row->name; row++) {
            if (index-- == 0) {
                return row;
            }
        }
    }
    return NULL;
}

static bool has_file_option(const io_driver *driver, const char *name) {
    const vicinal_option_info *row = NULL;
    for (int i = 0; (row = file_option_at(driver, i)) && strcmp(row->name, name) != 0;) {
        i++;
    }
    return row;
}

/* Where both have an option, the driver's row says what it means for files. */
const vicinal_option_info *vicinal_job_option_at(const char *name, int index) {
    const vicinal_operation *operation = vicinal_find_operation(name);
    const io_driver *driver = io_find_driver(operation);
    const vicinal_option_info *row = NULL;
    for (int i = 0; driver && (row = vicinal_option_at(operation, i)); i++) {
        if (!has_file_option(driver, row->name) && index-- == 0) {
            return row;
        }
    }
    return driver ? file_option_at(driver, index) : NULL;
}
