/* Stretches of a field's rows as bitmaps, on the CPU. For simd_*.c files only. */
#ifndef VC_OPS_OBJECTS_ROWS_H
#define VC_OPS_OBJECTS_ROWS_H
#include "base/rows.h"
#include "base/simd_bits.h"
#include "ops/objects/field.h"

/* Of the field's source, or of another input that lies like it. `buffer` is as for vc_source_row.
 */
VC_INLINE vc_row vc_field_row(const vc_field *f, const vc_source *source, int32_t z, int32_t y,
                              int32_t x, int64_t count, char *buffer) {
    return vc_source_row(source, vc_field_index(f, VC_Z, z), f->firsts[VC_Y] + y,
                         f->firsts[VC_X] + x, count, buffer);
}

/* Sets a bit for each member among `count` cells from (z, y, x), and unless `missing` is NULL one
 * for each missing cell. The rest of the last word is 0. */
void VC_THIS_LEVEL(vc_mark_members)(const vc_field *f, int32_t z, int32_t y, int32_t x,
                                    int64_t count, char *buffer, uint64_t *members,
                                    uint64_t *missing);

#endif
