/* Nuclei from a table of coordinates, counted in cells from 0. Its columns go by their names, or
 * else are x, y, for a volume z, and then optionally the label. */
#include "files/ops/grains/labels.h"

#include "base/portable.h"

#include <stdlib.h>

enum { X, Y, Z, LABEL, FIELDS };

static const char *const names[FIELDS] = {"x col column centroid_x", "y row centroid_y",
                                          "z layer slice centroid_z", "label grain"};

bool io_names_coordinates(const io_reader *table) {
    return io_find_column(table, names[X]) >= 0 && io_find_column(table, names[Y]) >= 0;
}

/* −1 for a field that has none. */
static bool find_columns(io_job *job, const io_reader *table, const io_layout *grid,
                         int64_t columns[FIELDS]) {
    const int64_t axes = grid->bands > 1 ? 3 : 2;
    const int64_t count = table->layout.cols;
    const bool are_named = io_names_coordinates(table);
    for (int i = 0; i < FIELDS; i++) {
        columns[i] = are_named                    ? io_find_column(table, names[i])
                     : i < axes                   ? i
                     : i == LABEL && count > axes ? axes
                                                  : -1;
    }
    const bool has_other_names = count > 1 && table->names[0][0] && table->names[1][0];
    if (table->layout.bands != 1 ||
        (are_named ? axes == 3 && columns[Z] < 0
                   : has_other_names || count < axes || count > axes + 1)) {
        return IO_MISUSE(&job->error,
                         "with --size, %s must list nuclei in columns named %s and optionally "
                         "label, or in that order with no names; for a grid, leave out --size",
                         table->path, axes == 3 ? "x, y and z" : "x and y");
    }
    return true;
}

static bool place_nucleus(io_job *job, const char *path, int64_t number,
                          const double fields[FIELDS], io_labels *labels) {
    const int64_t sides[3] = {labels->layout.cols, labels->layout.rows, labels->layout.bands};
    int64_t cell = 0;
    for (int axis = Z; axis >= X; axis--) {
        if (!(fields[axis] >= -0.5 && fields[axis] < (double)sides[axis])) {
            return IO_MISUSE(&job->error, "%s, nucleus %lld: %c is %g, but must be from 0 to %lld",
                             path, (long long)number, "xyz"[axis], fields[axis],
                             (long long)sides[axis] - 1);
        }
        cell = cell * sides[axis] + vc_min((int64_t)(fields[axis] + 0.5), sides[axis] - 1);
    }
    const double label = fields[LABEL];
    if (!(label >= 1 && label <= UINT32_MAX && label == floor(label))) {
        return IO_MISUSE(
            &job->error,
            "%s, nucleus %lld: the label is %g, but must be a whole number from 1 to %u", path,
            (long long)number, label, UINT32_MAX);
    }
    if (labels->cells[cell] && labels->cells[cell] != label) {
        return IO_MISUSE(&job->error, "%s, nucleus %lld: grain %u is on that cell already", path,
                         (long long)number, labels->cells[cell]);
    }
    labels->cells[cell] = (uint32_t)label;
    return true;
}

bool io_place_nuclei(io_job *job, io_reader *table, io_labels *labels) {
    int64_t columns[FIELDS];
    if (!find_columns(job, table, &labels->layout, columns)) {
        return false;
    }
    double *cells = io_calloc(job, table->layout.cols, sizeof *cells);
    bool ok = cells;
    for (int64_t row = 0, number = 1; ok && row < table->layout.rows; row++) {
        double fields[FIELDS] = {0, 0, 0, (double)number};
        ok = io_read_rows(table, 0, row, 1, cells, NULL, &job->error);
        for (int i = 0; ok && i < FIELDS; i++) {
            fields[i] = columns[i] < 0 ? fields[i] : io_cell_value(table, cells, columns[i]);
        }
        if (ok && !(isnan(fields[X]) && isnan(fields[Y]))) {
            ok = place_nucleus(job, table->path, number++, fields, labels);
        }
    }
    free(cells);
    return ok;
}
