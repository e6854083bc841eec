/* The files of polygonize. Each strip of rows gets its polygons from one call, and is as tall as
 * the budget allows for the borders that it has. */
#include "files/job/budget.h"
#include "files/ops/contours/finding.h"
#include "files/ops/drivers.h"
#include "files/ops/polygons/pieces.h"

#include <stdlib.h>

/* The most that a strip takes: for a cell, for an edge between unlike cells, and for a cell with
 * such edges above it and on its left, where up to two rings start. */
#define CELL_BYTES 12
#define EDGE_BYTES 40
#define BEND_BYTES 220
#define MOST_BYTES (CELL_BYTES + 2 * EDGE_BYTES + BEND_BYTES)

#define FINDING_SHARE 0.25 /* of the progress; the rest is writing */

typedef struct striping {
    io_finding *finding;
    io_polygon_spool spool;
    io_seams seams;
    int64_t rows, cols, size; /* of a cell */
    int64_t first, end;       /* the rows that have been read */
} striping;

static inline void count_borders(const char *cells, const char *above, int64_t cols, int size,
                                 int64_t counts[2]) {
    int32_t edges = 0;
    int32_t bends = 0;
    for (int64_t x = 1; x < cols; x++) {
        const uint64_t own = vc_read_bits(cells + x * size, size);
        const bool has_left = own != vc_read_bits(cells + (x - 1) * size, size);
        const bool has_top = own != vc_read_bits(above + x * size, size);
        edges += has_left + has_top;
        bends += has_left & has_top;
    }
    counts[0] += edges;
    counts[1] += bends;
}

/* `row` counts among those that have been read. Each edge of a first row or of a mask may be a
 * bend.
 */
static double bytes_of_row(const striping *s, int64_t row, bool is_first) {
    const char *cells = s->finding->cells + row * s->cols * s->size;
    const char *mask = (const char *)s->finding->invalid;
    const char *above = is_first ? cells : cells - s->cols * s->size;
    int64_t counts[2] = {2, 1};
    int64_t masked[2] = {0, 0};
    s->size == 1   ? count_borders(cells, above, s->cols, 1, counts)
    : s->size == 2 ? count_borders(cells, above, s->cols, 2, counts)
    : s->size == 4 ? count_borders(cells, above, s->cols, 4, counts)
                   : count_borders(cells, above, s->cols, 8, counts);
    if (mask) {
        count_borders(mask + row * s->cols, mask + (row - !is_first) * s->cols, s->cols, 1, masked);
    }
    return (double)(s->cols * CELL_BYTES + (counts[0] + masked[0]) * EDGE_BYTES +
                    (counts[is_first ? 0 : 1] + masked[0]) * BEND_BYTES);
}

static bool find_strip(striping *s, int64_t layer, int64_t top, int64_t bottom) {
    io_finding *f = s->finding;
    io_job *job = f->task.job;
    const int64_t before = (top - s->first) * s->cols;
    const double step = FINDING_SHARE / (double)(f->input.stream.all.layers * s->rows);
    vicinal_grid *grid =
        io_cut_part(&f->image, &f->described, &(vc_box){0, 0, 0, 1, bottom - top, s->cols},
                    f->cells + before * s->size, f->invalid ? f->invalid + before : NULL);
    vicinal_contours found = io_new_result(job);
    grid->origins = grid->wholes = NULL;
    io_step(job, job->to, step * (double)(layer * s->rows + bottom));
    const bool ok =
        io_find(job, grid, &found) && io_spool_strip(&s->spool, layer, (int32_t)top) &&
        io_add_strip(&s->seams, &found, (int32_t)top, (int32_t)bottom, bottom == s->rows);
    s->spool.value_type = found.value_type;
    io_free_result(&found);
    return ok;
}

/* Cuts the rows that have been read into strips. */
static bool find_strips(striping *s, int64_t layer, double budget) {
    bool ok = true;
    for (int64_t top = s->first, bottom = top; ok && top < s->end; top = bottom) {
        double bytes = bytes_of_row(s, bottom++ - s->first, true);
        while (bottom < s->end && (bytes += bytes_of_row(s, bottom - s->first, false)) <= budget) {
            bottom++;
        }
        ok = find_strip(s, layer, top, bottom);
    }
    return ok;
}

/* An eighth of the budget holds rows, and half of it the work on a strip. */
static bool stream(io_finding *f) {
    io_job *job = f->task.job;
    io_reader *reader = f->input.reader;
    const char *ways = io_passed(job, "connectivity").text;
    const vicinal_number number = io_passed(job, "connectivity").number;
    striping s = {f, .spool.task = &f->task, .rows = reader->layout.rows,
                  .cols = reader->layout.cols, .size = vc_type_size(reader->layout.type)};
    const int64_t fitting = (int64_t)job->memory / 8 / (s.cols * (s.size + 1));
    const int64_t held = vc_clamp(
        fitting < IO_STRIP_ROWS ? fitting : fitting / IO_STRIP_ROWS * IO_STRIP_ROWS, 1, s.rows);
    s.seams = (io_seams){&s.spool, (int32_t)s.cols,
                         .joins_corners =
                             ways ? strtol(ways, NULL, 10) == 8 : io_number_value(number) == 8};
    bool ok = io_afford(job, (double)s.cols * MOST_BYTES, "a whole row") &&
              (f->cells = io_calloc(job, held * s.cols, (size_t)s.size)) &&
              (!reader->has_mask || (f->invalid = io_calloc(job, held * s.cols, 1)));
    io_step(job, 0, 0);
    for (int64_t layer = 0; layer < f->input.stream.all.layers; layer++) {
        for (s.first = 0; ok && s.first < s.rows; s.first = s.end) {
            s.end = vc_min(s.first + held, s.rows);
            ok = io_read_rows(reader, f->input.first_band + layer, s.first, s.end - s.first,
                              f->cells, f->invalid, &job->error) &&
                 find_strips(&s, layer, (double)job->memory / 2);
        }
    }
    io_close_seams(&s.seams);
    ok = ok && io_write_spooled(&s.spool, fmin((double)job->memory / 8, 1 << 24));
    io_close_spool(&s.spool);
    return ok;
}

/* A picture is drawn over all the cells. */
static bool run(io_job *job) {
    io_finding f;
    bool ok = io_finding_open(job, &f, IO_AS_STORED);
    if (ok && (f.task.pen.format->is_picture || io_box_cells(&f.input.stream.all) == 0)) {
        ok = io_finding_read(&f, CELL_BYTES) && io_find_features(&f);
    } else {
        ok = ok && io_finding_place(&f, false) && stream(&f);
    }
    return io_finding_end(&f, ok);
}

const io_driver io_polygonize_driver = {"polygonize", .options = {IO_FINDING_GROUPS}, .run = run};
