/* The definition of labels: each member that has none yet starts an object, which is flooded. */
#include "ops/objects/label/runs.h"

#define POLLED_CELLS 4096

static void locate(const vc_field *f, int64_t cell, int32_t at[3]) {
    for (int axis = VC_X; axis >= 0; cell /= f->sides[axis--]) {
        at[axis] = (int32_t)(cell % f->sides[axis]);
    }
}

/* Labels the members that join a cell, and pushes them. */
static int64_t spread(const vc_field *f, int64_t cell, uint32_t *labels, int64_t *stack,
                      int64_t height) {
    int32_t at[3];
    locate(f, cell, at);
    for (int way = 0; way < 27; way++) {
        const int steps[3] = {way / 9 - 1, way / 3 % 3 - 1, way % 3 - 1};
        const int32_t z = vc_field_step(f, VC_Z, at[VC_Z] + steps[VC_Z]);
        const int32_t y = vc_field_step(f, VC_Y, at[VC_Y] + steps[VC_Y]);
        const int32_t x = vc_field_step(f, VC_X, at[VC_X] + steps[VC_X]);
        const int64_t other = ((int64_t)z * f->sides[VC_Y] + y) * f->sides[VC_X] + x;
        if ((z | y | x) >= 0 && !!steps[0] + !!steps[1] + !!steps[2] <= f->rank && !labels[other] &&
            vc_is_member(f, z, y, x) &&
            (!f->members.by_value ||
             vc_field_key(f, z, y, x) == vc_field_key(f, at[0], at[1], at[2]))) {
            labels[other] = labels[cell];
            stack[height++] = other;
        }
    }
    return height;
}

static vicinal_status flood(const vc_object_job *job, uint32_t *labels, int64_t *stack,
                            uint32_t *count) {
    const vc_field *f = &job->field;
    const int64_t cells = vc_field_cells(f);
    for (int64_t cell = 0, work = 0; cell < cells; cell++) {
        int32_t at[3];
        locate(f, cell, at);
        int64_t height = !labels[cell] && vc_is_member(f, at[VC_Z], at[VC_Y], at[VC_X]);
        if (height) {
            VC_TRY(++*count < UINT32_MAX ? VICINAL_OK : vc_refuse_count(job->context));
            labels[stack[0] = cell] = *count;
        }
        do {
            height = height ? spread(f, stack[height - 1], labels, stack, height - 1) : 0;
            VC_TRY(++work % POLLED_CELLS
                       ? VICINAL_OK
                       : vc_poll(job->context, (double)work / (2.0 * (double)cells)));
        } while (height);
    }
    return VICINAL_OK;
}

vicinal_status vc_label_reference(const vc_object_job *job, const vc_target *target,
                                  uint32_t *count) {
    const vc_field *f = &job->field;
    const size_t cells = (size_t)vc_field_cells(f);
    int64_t *stack = vc_allocate(job->context, cells * (sizeof *stack + sizeof(uint32_t)));
    if (!stack) {
        return VICINAL_ERROR_MEMORY;
    }
    uint32_t *labels = memset(stack + cells, 0, cells * sizeof *labels);
    uint32_t objects = 0;
    const vicinal_status status = flood(job, labels, stack, &objects);
    for (int64_t row = 0; row < target->box.layers * target->box.rows; row++) {
        const vc_box b = vc_box_piece(&target->box, 1, 1, target->box.cols, row);
        for (int64_t x = b.col; x < b.col + b.cols; x++) {
            vc_write_bits(vc_target_at(target, b.layer, b.row, x), 4,
                          labels[(b.layer * f->sides[VC_Y] + b.row) * f->sides[VC_X] + x]);
        }
    }
    if (count) {
        *count = objects;
    }
    vc_release(job->context, stack);
    return status;
}
