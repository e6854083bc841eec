/* Scanning the squares of an image for all levels at once. A word of 64 squares is compared only
 * with the levels that its cells span, and few of its squares need a closer look. */
#include "base/rows.h"
#include "base/simd_bits.h"
#include "ops/polygons/cpu.h"

#define WORD 64
#define LANES (VC_VECTOR / 8)
#define SPANNED (WORD + 8) /* the cells of a row, from the halo on, that cover a word's */

typedef struct word_range {
    double least, most;
    bool has_holes;
} word_range;

VC_INLINE void convert(double *restrict heights, const char *restrict cells, int64_t count,
                       const vc_source *source, vicinal_type type) {
    const int size = vc_type_size(type);
    const uint64_t mask = source->nodata_mask;
    const uint64_t nodata = source->nodata_bits;
    for (int64_t x = 0; x < count; x++) {
        const uint64_t bits = vc_read_bits(cells + x * size, size);
        const double height = vc_height_of(bits, type);
        heights[x] = vc_bits_are_nodata(bits, size, mask, nodata) ? NAN : height;
    }
}

/* The row starts one cell before `left`, and has NaN outside the image. */
static void load_row(const vc_source *source, const vc_box *box, int64_t y, double *heights,
                     char *buffer) {
    const int64_t length = vc_round_up(box->cols, WORD) + SPANNED - WORD;
    const int64_t begin = box->col == 0;
    const int64_t end =
        y < 0 || y >= source->y.whole ? begin : vc_min(length, source->x.whole - box->col + 1);
    heights[0] = NAN;
    if (end > begin) {
        const vc_row row =
            vc_source_row(source, box->layer, y, box->col - 1 + begin, end - begin, buffer);
#define CONVERT(type) convert(heights + begin, row.cells, end - begin, source, type)
        VC_WITH_TYPE(source->type, CONVERT)
#undef CONVERT
        for (int64_t x = begin; row.mask && x < end; x++) {
            heights[x] = row.mask[x - begin] ? NAN : heights[x];
        }
    }
    for (int64_t x = end; x < length; x++) {
        heights[x] = NAN;
    }
}

/* A comparison with NaN fails, which leaves the second operand. */
VC_INLINE word_range range_of(const double *heights) {
    const vc_f64s zero = {0};
    vc_f64s least = zero + INFINITY;
    vc_f64s most = zero - INFINITY;
    vc_vector holes = {0};
    VC_UNROLL for (int x = 0; x < SPANNED; x += LANES) {
        const vc_f64s own = (vc_f64s)vc_load(heights + x);
        least = vc_least_doubles(own, least);
        most = vc_greatest_doubles(own, most);
        holes |= (vc_vector)(own != own); // NOLINT(misc-redundant-expression): true of NaN
    }
    return (word_range){-vc_greatest_lane(-least)[0], vc_greatest_lane(most)[0],
                        vc_has_bits(holes)};
}

VC_INLINE uint64_t bits_above(const double *heights, double level) {
    uint64_t bits = 0;
    VC_UNROLL for (int x = 0; x < WORD; x += LANES) {
        bits |= vc_lane_bits((vc_vector)((vc_f64s)vc_load(heights + x) > level), 8) << x;
    }
    return bits;
}

/* `cell` is the square's first. */
VC_INLINE unsigned starts_at(const double *cell, double level, uint32_t line, int32_t x) {
    const double *below = cell + VC_HEIGHT_PITCH;
    const double around[VC_HEADINGS] = {cell[0], cell[1], below[1], below[0]};
    const unsigned edges =
        (unsigned)isunordered(cell[-1], below[-1]) << VC_TO_EAST |
        (unsigned)isunordered(cell[-VC_HEIGHT_PITCH], cell[1 - VC_HEIGHT_PITCH]) << VC_TO_SOUTH |
        (unsigned)isunordered(cell[2], below[2]) << VC_TO_WEST |
        (unsigned)isunordered(below[VC_HEIGHT_PITCH], below[VC_HEIGHT_PITCH + 1]) << VC_TO_NORTH;
    return isunordered(around[0], around[1]) || isunordered(around[2], around[3])
               ? 0
               : vc_square_starts(around, level, line, x, edges);
}

/* An upper left bend cuts off a square's lower right cell. */
VC_INLINE void scan_word(const vc_outline_scan *scan, const double *cells, double level,
                         uint32_t line, int32_t left, bool has_holes) {
    const uint64_t first = bits_above(cells, level);
    const uint64_t below = bits_above(cells + VC_HEIGHT_PITCH, level);
    const uint64_t second = first >> 1 | (uint64_t)(cells[WORD] > level) << (WORD - 1);
    const uint64_t last = below >> 1 | (uint64_t)(cells[VC_HEIGHT_PITCH + WORD] > level)
                                           << (WORD - 1);
    const uint64_t crossed = (first ^ second) | (second ^ last) | (last ^ below);
    const uint64_t bent = (last ^ second) & (last ^ below);
    uint32_t *cursor = vc_stretch_cursor(scan->o, line, left);
    for (uint64_t found =
             crossed & (has_holes || line % VC_STRAND_GRID == 0 ? UINT64_MAX : bent | 1);
         found; found &= found - 1) {
        const int at = vc_lowest_bit(found);
        const unsigned starts = starts_at(cells + at, level, line, left + at);
        if (scan->lists) {
            vc_list_strands(scan->o->keys + *cursor, line, left + at, starts);
        }
        *cursor += (uint32_t)vc_count_bits(starts);
    }
}

_Static_assert(VC_STRAND_GRID == WORD, "the grid meets each word in its first square");

void VC_THIS_LEVEL(vc_scan_squares)(const void *argument, int64_t index, vc_worker *worker) {
    const vc_outline_scan *scan = argument;
    const vc_outlines *o = scan->o;
    const vc_box box = vc_box_piece(&scan->sites, 1, VC_SCANNED_ROWS, VC_STRETCH, index);
    vc_height_scratch *scratch = (vc_height_scratch *)worker->scratch;
    word_range ranges[VC_SCANNED_ROWS + 3][VC_STRETCH / WORD];
    const int64_t words = vc_ceil_div(box.cols, WORD);
    for (int64_t row = 0; row < box.rows + 3; row++) {
        load_row(&o->source, &box, box.row + row - 1, scratch->heights[row], scratch->row);
        for (int64_t word = 0; word < words; word++) {
            ranges[row][word] = range_of(scratch->heights[row] + word * WORD);
        }
        for (int64_t word = 0; row >= 3 && word < words; word++) {
            const word_range upper = ranges[row - 2][word];
            const word_range lower = ranges[row - 1][word];
            const double most = upper.most > lower.most ? upper.most : lower.most;
            const bool has_holes = ranges[row - 3][word].has_holes | upper.has_holes |
                                   lower.has_holes | ranges[row][word].has_holes;
            for (uint32_t i =
                     vc_first_level(o, upper.least < lower.least ? upper.least : lower.least);
                 i < o->level_count && o->levels[i].height < most; i++) {
                scan_word(scan, scratch->heights[row - 2] + 1 + word * WORD, o->levels[i].height,
                          vc_line_of(o, box.layer, i, (int32_t)(box.row + row - 3)),
                          (int32_t)(box.col + word * WORD), has_holes);
            }
        }
        if (vc_worker_cancelled(worker)) {
            return;
        }
    }
}
