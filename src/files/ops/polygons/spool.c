#include "files/ops/polygons/spool.h"

#include "base/os_files.h"
#include "files/ops/contours/finding.h"
#include "files/transpose.h"

#include <stdlib.h>

/* What writing a batch takes. */
#define POINT_BYTES 48
#define RING_BYTES 400

/* A strip's features lie in a chain of blocks. */
typedef struct block_place {
    int64_t offset, words; /* no words end the chain */
} block_place;

typedef struct io_spooled_strip {
    int64_t layer;
    int32_t top;
    block_place last;
} io_spooled_strip;

io_ring_word *io_more_words(io_ring_words *words, int64_t count, io_error *error) {
    if (!io_grow(&words->at, &words->room, words->count + count + 1, sizeof *words->at, error)) {
        return NULL;
    }
    words->count += count;
    return words->at + words->count - count;
}

bool io_copy_ring(io_ring_words *words, const vicinal_contours *batch, int64_t ring, int32_t top,
                  io_error *error) {
    const int64_t *offsets = batch->offsets;
    const io_corner *points = (const io_corner *)batch->x + offsets[ring];
    const int32_t count = (int32_t)(offsets[ring + 1] - offsets[ring]);
    io_ring_word *to = io_more_words(words, 1 + (int64_t)count, error);
    for (int32_t i = -1; to && i < count; i++) {
        to[i + 1] = i < 0 ? (io_ring_word){.ring = {count, batch->parent[ring] >= 0}}
                          : (io_ring_word){.point = {points[i].x, points[i].y + top}};
    }
    return to;
}

static io_corner first_point(const io_ring_word *feature) {
    return feature[IO_FEATURE_WORDS + 1].point;
}

/* Among the strips of the last layer. */
static io_spooled_strip *strip_of(const io_polygon_spool *s, const io_ring_word *feature) {
    io_spooled_strip *strip = &s->strips[s->strip_count - 1];
    while (strip->top > first_point(feature).y) {
        strip--;
    }
    return strip;
}

/* A block begins with the place of the one before. */
static bool file_finished(io_polygon_spool *s) {
    io_job *job = s->task->job;
    const io_ring_word *words = s->finished.at;
    bool ok = s->file || (s->file = io_open_staging(job->input, &job->error));
    for (int64_t first = 0, end = 0; ok && first < s->finished.count; first = end) {
        io_spooled_strip *strip = strip_of(s, words + first);
        while (end < s->finished.count && strip_of(s, words + end) == strip) {
            end += words[end + 1].count;
        }
        const size_t bytes = (size_t)(end - first) * sizeof *words;
        ok = (vc_write_at(s->file, s->end, &strip->last, sizeof strip->last) &&
              vc_write_at(s->file, s->end + (int64_t)sizeof strip->last, words + first, bytes)) ||
             io_cannot_stage(job->input, &job->error);
        strip->last = (block_place){s->end, end - first};
        s->end += (int64_t)(sizeof strip->last + bytes);
    }
    free(s->finished.at);
    s->finished = (io_ring_words){0};
    return ok;
}

bool io_spool_strip(io_polygon_spool *s, int64_t layer, int32_t top) {
    if ((s->strip_count && !file_finished(s)) ||
        !io_grow(&s->strips, &s->strip_room, s->strip_count + 1, sizeof *s->strips,
                 &s->task->job->error)) {
        return false;
    }
    s->strips[s->strip_count++] = (io_spooled_strip){.layer = layer, .top = top};
    return true;
}

static bool read_strip(io_polygon_spool *s, block_place place) {
    io_job *job = s->task->job;
    while (place.words) {
        const int64_t start = place.offset;
        const int64_t bytes = place.words * (int64_t)sizeof(io_ring_word);
        io_ring_word *to = io_more_words(&s->finished, place.words, &job->error);
        if (!to) {
            return false;
        }
        if (vc_read_at(s->file, start + (int64_t)sizeof place, to, (size_t)bytes) != bytes ||
            vc_read_at(s->file, start, &place, sizeof place) != sizeof place) {
            return io_cannot_stage(job->input, &job->error);
        }
    }
    return true;
}

static int compare_features(const void *a, const void *b) {
    return io_compare_corners(first_point(*(const io_ring_word *const *)a),
                              first_point(*(const io_ring_word *const *)b));
}

/* Adds a feature's rings to a batch, or only counts them if that has no arrays. */
static void add_rings(vicinal_contours *batch, const io_ring_word *feature, int64_t number,
                      int64_t layer) {
    const size_t size = vicinal_type_size(batch->value_type);
    int64_t outer = 0;
    for (const io_ring_word *ring = feature + IO_FEATURE_WORDS; ring < feature + feature[1].count;
         ring += 1 + ring->ring.points, batch->count++) {
        const int64_t first = batch->length;
        batch->length += ring->ring.points;
        if (batch->x) {
            memcpy((io_corner *)batch->x + first, ring + 1,
                   (size_t)ring->ring.points * sizeof *ring);
            memcpy((char *)batch->value + (size_t)batch->count * size, feature->value, size);
            ((int64_t *)batch->offsets)[batch->count + 1] = batch->length;
            outer = ring->ring.is_hole ? outer : batch->count;
            batch->parent[batch->count] = ring->ring.is_hole ? outer : -1;
            batch->feature[batch->count] = number;
            batch->layer[batch->count] = layer;
        }
    }
}

/* Writes the first of some features, as many as take `bytes`, and gives how many; or −1. */
static int64_t write_batch(const io_polygon_spool *s, const io_ring_word *const *features,
                           int64_t count, int64_t layer, double bytes) {
    vicinal_contours batch = io_new_result(s->task->job);
    int64_t taken = 0;
    batch.value_type = s->value_type;
    batch.are_polygons = true;
    while (taken < count &&
           (double)(batch.length * POINT_BYTES + batch.count * RING_BYTES) < bytes) {
        add_rings(&batch, features[taken++], 0, 0);
    }
    bool ok = batch.reserve(batch.user, &batch);
    batch.count = batch.length = 0;
    for (int64_t i = 0; ok && i < taken; i++) {
        add_rings(&batch, features[i], i, layer);
    }
    ok = ok && io_write_features(s->task, &batch, NULL);
    io_free_result(&batch);
    return ok ? taken : -1;
}

/* The words that have been written measure the progress. */
static bool write_finished(io_polygon_spool *s, int64_t layer, double bytes, double word_share) {
    io_job *job = s->task->job;
    const io_ring_word **features = NULL;
    int64_t count = 0;
    int64_t room = 0;
    bool ok = true;
    for (int64_t at = 0; ok && at < s->finished.count; at += s->finished.at[at + 1].count) {
        if ((ok = io_grow(&features, &room, count + 1, sizeof(void *), &job->error))) {
            features[count++] = s->finished.at + at;
        }
    }
    if (ok && count && s->file) {
        qsort((void *)features, (size_t)count, sizeof(void *), compare_features);
    }
    const double from = job->to;
    const double share = word_share * (double)s->finished.count / (double)(count + 1);
    for (int64_t done = 0, taken = 0; ok && done < count; done += taken) {
        io_step(job, from + share * (double)done, from + share * (double)done);
        ok = (taken = write_batch(s, features + done, count - done, layer, bytes)) > 0;
    }
    io_step(job, from + share * (double)count, from + share * (double)count);
    free((void *)features);
    s->finished.count = 0;
    return ok;
}

bool io_write_spooled(io_polygon_spool *s, double bytes) {
    io_shapes_task *task = s->task;
    bool ok = !s->file || file_finished(s);
    const double words = (double)s->end / sizeof(io_ring_word) + (double)s->finished.count;
    const double word_share = (1 - task->job->to) / (words + 1);
    task->pen.more_types |= s->has_several_parts ? 1U << IO_MULTI_POLYGON : 0;
    for (int64_t i = 0; ok && i < s->strip_count; i++) {
        ok = read_strip(s, s->strips[i].last) &&
             write_finished(s, s->strips[i].layer, bytes, word_share);
    }
    return ok && (words > 0 || write_batch(s, NULL, 0, 0, bytes) == 0);
}

void io_close_spool(io_polygon_spool *s) {
    if (s->file) {
        fclose(s->file);
    }
    free(s->finished.at);
    free(s->strips);
}
