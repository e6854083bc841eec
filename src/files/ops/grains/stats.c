/* The table of grains. A state may have one label in several pieces, and the table of a simulation
 * lists each of those as a grain. */
#include "files/ops/drivers.h"
#include "files/ops/grains/results.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Each entry has a grain's label above its row of the table. */
static uint64_t *list_grains(const io_results *r, const vicinal_table *table,
                             const uint32_t *pieces) {
    const uint32_t *labels = table->columns[0].values;
    uint64_t *grains = io_calloc(r->job, table->rows, sizeof *grains);
    for (int64_t row = 0, cell = 0; grains && row < table->rows; row++) {
        while (pieces && pieces[cell] != labels[row]) {
            cell++;
        }
        grains[row] =
            (uint64_t)(pieces ? r->labels->cells[cell] : labels[row]) << 32 | (uint64_t)row;
    }
    if (grains) {
        qsort(grains, (size_t)table->rows, sizeof *grains, ascending);
    }
    return grains;
}

static bool write_rows(io_results *r, const vicinal_table *table, const uint32_t *pieces) {
    const int64_t *sizes = table->columns[1].values;
    const int64_t *neighbors = table->columns[3].values;
    uint64_t *grains = list_grains(r, table, pieces);
    bool ok = grains;
    for (int64_t i = 0; ok && i < table->rows; i++) {
        const int64_t own = (uint32_t)grains[i];
        const double *centroid = (const double *)table->columns[2].values + 3 * own;
        double row[6] = {(double)(grains[i] >> 32), (double)sizes[own], centroid[2], centroid[1],
                         centroid[0]};
        row[io_stats_columns(r) - 1] = (double)neighbors[own];
        r->grains += i == 0 || grains[i] >> 32 != grains[i - 1] >> 32;
        r->filled += sizes[own];
        ok = !r->stats || io_write(r->stats, 0, i, 1, row, &r->job->error);
    }
    free(grains);
    return ok;
}

static bool number_pieces(const io_results *r, vicinal_grid *labels, vicinal_grid *pieces) {
    const bool is_periodic = vc_is_among(io_option(r->job, "boundary"), "periodic");
    const bool is_frozen = vc_is_among(io_option(r->job, "boundary"), "frozen");
    const vicinal_option options[] = {
        {"boundary", .text = is_periodic ? "periodic" : NULL},
        is_frozen ? (vicinal_option){"wrap_x", .text = "false"} : io_passed(r->job, "wrap_x"),
        {"background", .text = r->labels->zero == VICINAL_ZERO_GRAIN ? "none" : NULL},
        {"volume", .text = "true"}};
    return io_call_aside(r->job, "label", labels, (vicinal_data){.grid = pieces}, options,
                         VC_COUNT(options));
}

bool io_write_stats(io_results *r) {
    io_job *job = r->job;
    const bool lists_pieces = r->stats && job->driver != &io_grain_stats_driver;
    const vicinal_option options[] = {io_passed(job, "boundary"), io_passed(job, "wrap_x"),
                                      lists_pieces ? (vicinal_option){.name = "zero"}
                                                   : io_passed(job, "zero")};
    uint32_t *pieces =
        lists_pieces ? io_calloc(job, io_label_count(r->labels), sizeof *pieces) : NULL;
    io_part all;
    vicinal_grid *labels = io_labels_part(&all, r->labels, 0, r->labels->layout.bands);
    vicinal_grid measured = *labels;
    vicinal_table table;
    if (lists_pieces) {
        measured.data = pieces;
        measured.mask = NULL;
    }
    const bool ok = (!lists_pieces || (pieces && number_pieces(r, labels, &measured))) &&
                    io_call_aside(job, "grain_stats", &measured, (vicinal_data){.table = &table},
                                  options, VC_COUNT(options)) &&
                    io_record_for(job, &io_grain_stats_driver) && write_rows(r, &table, pieces);
    free(pieces);
    return ok;
}
