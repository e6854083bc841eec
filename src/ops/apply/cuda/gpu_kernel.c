/* Chooses and compiles the GPU kernel for a rule. A rule is "plain" if its PTX has no loop, no
 * fault and no memory of its own. It is then safe on any data and has a known cost, so it runs on
 * tiles in shared memory (tiles.cuh). Any other rule runs with a thread for each cell
 * (direct.cuh). */
#include "ops/apply/cuda/gpu.h"

#include <stdio.h>

#define DIRECT_THREADS 256
#define RESIDENT_THREADS 1024 /* on a multiprocessor, which leaves each 64 registers */
#define STATIC_SHARED (48 << 10)
#define MOST_INSTRUCTIONS 4000 /* of a thread's cells, which bounds the time to compile */
#define LEAST_TILED_ROWS 16
#define LEAST_TILED_COLS 32
#define SIDES_FOR_A_REACH 10 /* so that halos take at most a fifth of a tile's side */
#define MOST_FUSED 16
#define MOST_STRIPS 2

static vicinal_status find_program(vc_gpu *gpu, const vc_grid *grid, vc_frame frame,
                                   const char *defines, vc_program *program) {
    const vc_recipe recipe = {.context = vc_gpu_context(gpu),
                              .grid = grid,
                              .frame = frame,
                              .defines = defines,
                              .target = vc_gpu_limits(gpu)->architecture,
                              .toolchain = &vc_gpu_toolchain,
                              .owner = gpu,
                              .kept = vc_gpu_rules(gpu)};
    return vc_rule_program(&recipe, program);
}

int vc_rule_margin(const vc_grid *grid, int64_t steps) {
    const vc_rule_plan *plan = grid->plan;
    return (int)vc_round_up((steps - 1) * plan->radius_cols, 16 / vc_type_size(grid->source.type));
}

typedef struct tile_shape {
    int threads, cols;
    int down, across; /* a thread's cells */
    int strips;
} tile_shape;

static int rows_of(const tile_shape *s) {
    return s->threads / (s->cols / s->across) * s->down * s->strips;
}

static int64_t shared_bytes(const vc_grid *grid, const tile_shape *s) {
    const vc_rule_plan *plan = grid->plan;
    int64_t bytes = 0;
    for (int n = 0; n <= grid->other_count; n++) {
        const int size = vc_type_size(vc_rule_source_at(grid, n)->type);
        bytes += (rows_of(s) + 2 * plan->radius_rows) *
                 (s->cols * size + 2 * vc_round_up(plan->radius_cols * size, 16));
    }
    return bytes;
}

/* The largest tile that fits. Its `down` is 0 if none does. */
static tile_shape fit_shape(const vc_gpu *gpu, const vc_grid *grid, const vc_ptx_summary *summary,
                            bool fuses) {
    int size = 1;
    for (int n = 0; n <= grid->other_count; n++) {
        size = (int)vc_max(size, vc_type_size(vc_rule_source_at(grid, n)->type));
    }
    const int widest = (int)vc_max(size, vc_type_size(grid->targets[0].type));
    const int cells = (fuses || widest == 1 ? 32 : 16) / (widest == 8 ? 2 : 1);
    tile_shape s = {.threads = fuses ? 512 : 256,
                    .cols = size == 8 ? 64 : 128,
                    .across = size < 4 ? 4 / size : 1,
                    .strips = 1};
    const vc_gpu_capacity *limits = vc_gpu_limits(gpu);
    const int64_t room = vc_min((int64_t)limits->block_shared, STATIC_SHARED);
    s.down = (int)vc_min(cells, MOST_INSTRUCTIONS / vc_max(summary->instructions, 1)) / s.across;
    while (s.down > 0 && shared_bytes(grid, &s) > room) {
        s.down--;
    }
    /* Only byte cells gain from more strips, whose shared memory must not crowd out other
     * blocks. */
    const int64_t share =
        vc_min((int64_t)limits->multiprocessor_shared * s.threads / RESIDENT_THREADS, room);
    s.strips = fuses || widest > 1 ? 1 : MOST_STRIPS;
    while (s.strips > 1 && shared_bytes(grid, &s) > share) {
        s.strips--;
    }
    return s;
}

static int steps_within(const vc_grid *grid, const tile_shape *s) {
    const vc_rule_plan *plan = grid->plan;
    const int64_t part = SIDES_FOR_A_REACH;
    const int64_t down = plan->radius_rows ? rows_of(s) / part / plan->radius_rows : MOST_FUSED;
    const int64_t across = plan->radius_cols ? s->cols / part / plan->radius_cols : MOST_FUSED;
    return s->down ? (int)vc_min(1 + vc_min(down, across), MOST_FUSED) : 0;
}

vicinal_status vc_rule_choose_kernel(vc_gpu *gpu, const vc_grid *grid, bool goes_on,
                                     vc_rule_kernel *kernel) {
    vc_program program;
    VC_TRY(find_program(gpu, grid, VC_FRAME_PROBE, "", &program));
    const vc_ptx_summary *summary = &kernel->summary;
    *kernel = (vc_rule_kernel){program.summary, .threads = DIRECT_THREADS, .most_steps = 1};
    tile_shape s = {0};
    if (!summary->has_loops && !summary->may_fault && !summary->uses_memory &&
        grid->source.y.whole >= LEAST_TILED_ROWS && grid->source.x.whole >= LEAST_TILED_COLS) {
        s = fit_shape(gpu, grid, summary, true);
        kernel->most_steps = goes_on ? (int)vc_max(steps_within(grid, &s), 1) : 1;
        s = kernel->most_steps > 1 ? s : fit_shape(gpu, grid, summary, false);
    }
    char defines[256];
    if (s.down) {
        kernel->threads = s.threads;
        kernel->rows = rows_of(&s);
        kernel->cols = s.cols;
        kernel->strip_rows = kernel->rows / s.strips;
    }
    snprintf(defines, sizeof defines,
             "#define VC_THREADS %d\n#define VC_BLOCKS %d\n#define VC_FUSES %d\n"
             "#define VC_TILE_ROWS %d\n#define VC_TILE_COLS %d\n#define VC_DOWN %d\n"
             "#define VC_ACROSS %d\n",
             kernel->threads, RESIDENT_THREADS / kernel->threads, kernel->most_steps > 1,
             kernel->rows, kernel->cols, s.down, s.down ? s.across : 0);
    VC_TRY(find_program(gpu, grid, s.down ? VC_FRAME_TILES : VC_FRAME_DIRECT, defines, &program));
    kernel->entry = program.entry;
    return VICINAL_OK;
}
