/* Scanning the corners of labeled cells. */
#include "base/simd_bits.h"
#include "ops/polygons/cpu.h"

#define WORD 64 /* corners */

/* Most words of a map with large regions lie within one. */
VC_INLINE bool is_plain(const uint32_t *labels, int64_t pitch) {
    return labels[-1] == labels[-pitch - 1] &&
           (vc_value_matches(labels, labels[-1], 4) &
            vc_value_matches(labels - pitch, labels[-1], 4)) == UINT64_MAX;
}

/* No walk comes to a plain word. Only its first code is written, as a mark for the listing. It
 * gives the strands, and adds the corners where any ring turns to `bends`. */
static uint32_t find_codes(const vc_outlines *o, uint32_t line, int32_t first, int32_t end,
                           int64_t *bends) {
    const int64_t pitch = o->parts.pitch;
    const uint32_t *restrict labels = o->parts.labels + line * pitch;
    uint16_t *restrict corners = o->corners + line * pitch;
    uint32_t count = 0;
    uint32_t bent = 0;
    uint32_t newest = 0;
    for (int32_t x = first; x < end; x++) {
        newest = labels[x - pitch] > newest ? labels[x - pitch] : newest;
    }
    for (int32_t left = first; left < end; left += WORD) {
        if (left + WORD <= end && is_plain(labels + left, pitch)) {
            corners[left] = UINT16_MAX;
            continue;
        }
        for (int32_t x = left; x < (int32_t)vc_min(left + WORD, end); x++) {
            const uint32_t code = vc_corner_code(labels + x, pitch, line, x, newest);
            const uint32_t pairs = (code >> VC_TURN_BITS & 5) + (code >> (VC_TURN_BITS + 1) & 5);
            corners[x] = (uint16_t)code;
            count += (pairs & 3) + (pairs >> 2);
            bent += (uint8_t)code != 0;
        }
    }
    *bends += bent;
    return count;
}

static uint32_t list_strands(const vc_outlines *o, uint32_t line, int32_t first, int32_t end,
                             uint32_t next) {
    const uint16_t *corners = o->corners + line * o->parts.pitch;
    for (int32_t left = first; left < end; left += WORD) {
        uint64_t found = 0;
        for (int at = 0; corners[left] != UINT16_MAX && at < 2 * WORD; at += VC_VECTOR) {
            const vc_vector codes = vc_load((const char *)(corners + left) + at);
            found |= vc_lane_bits(vc_exceeds(codes, vc_in_all_lanes(UINT8_MAX, 2), 2), 2) << at / 2;
        }
        for (found &= UINT64_MAX >> (WORD - vc_min(end - left, WORD)); found; found &= found - 1) {
            const int32_t x = left + vc_lowest_bit(found);
            const unsigned starts = corners[x] >> VC_TURN_BITS;
            vc_list_strands(o->keys + next, line, x, starts);
            next += (uint32_t)vc_count_bits(starts);
        }
    }
    return next;
}

void VC_THIS_LEVEL(vc_scan_corners)(const void *argument, int64_t index, vc_worker *worker) {
    (void)worker;
    const vc_outline_scan *scan = argument;
    const vc_outlines *o = scan->o;
    const vc_box box = vc_box_piece(&scan->sites, 1, VC_SCANNED_ROWS, VC_STRETCH, index);
    const int32_t end = (int32_t)(box.col + box.cols);
    int64_t bends = 0;
    for (int64_t y = box.row; y < box.row + box.rows; y++) {
        const uint32_t line = (uint32_t)(box.layer * o->parts.layer_lines + y);
        uint32_t *cursor = vc_stretch_cursor(o, line, box.col);
        *cursor = scan->lists ? list_strands(o, line, (int32_t)box.col, end, *cursor)
                              : find_codes(o, line, (int32_t)box.col, end, &bends);
    }
    vc_atomic_add(scan->log_length, VC_HEADINGS * (vc_counter)bends);
}
