/* The table of grains, and the series of their means. A state may have one label in several pieces,
 * and the tables of a simulation take each of those as a grain. */
#include "base/elementary.h"
#include "files/ops/drivers.h"
#include "files/ops/grains/results.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_COLUMNS 11

static int count_columns(const char *heading) {
    int count = 1;
    for (; *heading; heading++) {
        count += *heading == ',';
    }
    return count;
}

int io_stats_heading(const io_results *r, char heading[IO_HEADING_SIZE]) {
    snprintf(heading, IO_HEADING_SIZE, "label,size,centroid_x,centroid_y%s,neighbors%s%s",
             r->labels->layout.axes > 2 ? ",centroid_z" : "",
             io_has_orientations(&r->tables) ? ",qw,qx,qy,qz" : "",
             r->tables.stored_energy.values ? ",stored_energy" : "");
    return count_columns(heading);
}

/* A series begins before the library has refused a label without an entry. */
static double entry_of(const io_by_label *table, uint32_t label, int width, int index) {
    return label < table->count ? table->values[(int64_t)label * width + index] : NAN;
}

/* Writes a grain's orientation and stored energy, as far as the run has them. */
static void put_entries(const io_grain_tables *tables, uint32_t label, double *row) {
    if (tables->are_random) {
        vicinal_random_orientation(tables->seed, label, row);
    }
    for (int i = 0; tables->orientations.values && i < 4; i++) {
        row[i] = entry_of(&tables->orientations, label, 4, i);
    }
    if (tables->stored_energy.values) {
        row[io_has_orientations(tables) ? 4 : 0] = entry_of(&tables->stored_energy, label, 1, 0);
    }
}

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
    const int last = r->labels->layout.axes > 2 ? 5 : 4; /* of the columns that all tables have */
    bool ok = grains;
    for (int64_t i = 0; ok && i < table->rows; i++) {
        const int64_t own = (uint32_t)grains[i];
        const double *centroid = (const double *)table->columns[2].values + 3 * own;
        double row[MOST_COLUMNS] = {(double)(grains[i] >> 32), (double)sizes[own], centroid[2],
                                    centroid[1], centroid[0]};
        row[last] = (double)neighbors[own];
        if (r->stats) {
            put_entries(&r->tables, (uint32_t)(grains[i] >> 32), row + last + 1);
        }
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

typedef bool table_user(io_results *r, const vicinal_table *table, const uint32_t *pieces);

/* Measures the labels or their pieces, and hands the table to `use`. */
static bool measure(io_results *r, bool lists_pieces, table_user *use) {
    io_job *job = r->job;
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
                    io_record_for(job, &io_grain_stats_driver) && use(r, &table, pieces);
    free(pieces);
    return ok;
}

bool io_write_stats(io_results *r) {
    return measure(r, r->stats && r->job->driver != &io_grain_stats_driver, write_rows);
}

int io_series_heading(const io_results *r, char heading[IO_HEADING_SIZE]) {
    snprintf(heading, IO_HEADING_SIZE, "%s,grains,filled,mean_%s,mean_diameter,mean_neighbors%s",
             r->job->driver == &io_grow_driver ? "step" : "sweep",
             r->series.is_volume ? "volume" : "area",
             r->tables.stored_energy.values ? ",mean_stored_energy" : "");
    return count_columns(heading);
}

/* A volume with a side of 1 is a plane. A spacing that a file leaves out is that along x. */
bool io_begin_series(io_results *r) {
    const io_layout *grid = &r->labels->layout;
    const double *transform = grid->place.transform;
    const double *sides = io_cell_sides(grid);
    const int flat_axis = grid->bands == 1 ? 2 : grid->rows == 1 ? 1 : grid->cols == 1 ? 0 : -1;
    r->series.is_volume = flat_axis < 0;
    r->series.cell = 1;
    if (sides == grid->look.sides && sides[0] != 0 &&
        ((sides[1] == 0 && flat_axis != 1) || (sides[2] == 0 && flat_axis != 2))) {
        return IO_MISUSE(&r->job->error, "%s states only some sides of its cells: pass --cell-size",
                         r->job->input);
    }
    if (sides[0] != 0) {
        for (int i = 0; i < 3; i++) {
            r->series.cell *= i == flat_axis ? 1 : fabs(sides[sides[i] != 0 ? i : 0]);
        }
    } else if (!grid->place.has_transform) {
        io_remark(r->job, false, "the series is in cells; --cell-size gives it a unit of length");
    } else if (flat_axis == 2 && !(grid->place.unit > 0) && !grid->place.is_geographic) {
        r->series.cell = fabs(transform[1] * transform[5] - transform[2] * transform[4]);
    } else {
        return IO_MISUSE(&r->job->error,
                         "a series needs one size for all cells, which the georeferencing of %s "
                         "does not settle: pass --cell-size",
                         r->job->input);
    }
    return true;
}

/* Of a positive number, by Newton's method, since the last bits of cbrt differ between systems. */
static double cube_root(double value) {
    int exponent = 0;
    frexp(value, &exponent);
    double root = ldexp(1, exponent / 3);
    for (int i = 0; i < 8; i++) {
        root -= (root - value / (root * root)) / 3;
    }
    return root;
}

static bool add_means(io_results *r, const vicinal_table *table, const uint32_t *pieces) {
    io_series *series = &r->series;
    const io_by_label *stored = &r->tables.stored_energy;
    const int64_t *sizes = table->columns[1].values;
    const int64_t *neighbors = table->columns[3].values;
    uint64_t *grains = stored->values ? list_grains(r, table, pieces) : NULL;
    double cells = 0;
    double diameters = 0;
    double contacts = 0;
    double energy = 0;
    for (int64_t i = 0; i < table->rows; i++) {
        const double size = (double)sizes[i] * series->cell;
        cells += (double)sizes[i];
        diameters += series->is_volume ? cube_root(6 / VC_PI * size) : sqrt(4 / VC_PI * size);
        contacts += (double)neighbors[i];
        if (grains) {
            energy += (double)sizes[(uint32_t)grains[i]] *
                      entry_of(stored, (uint32_t)(grains[i] >> 32), 1, 0);
        }
    }
    const bool ok = grains || !stored->values;
    free(grains);
    const double count = (double)table->rows;
    const double row[] = {(double)series->step,
                          count,
                          cells / (double)(io_label_count(r->labels) - r->labels->missing),
                          cells / count * series->cell,
                          diameters / count,
                          contacts / count,
                          energy / cells};
    return ok && io_write(series->output, 0, series->rows++, 1, row, &r->job->error);
}

bool io_add_series_row(io_results *r, int64_t step) {
    r->series.step = step;
    return measure(r, true, add_means);
}
