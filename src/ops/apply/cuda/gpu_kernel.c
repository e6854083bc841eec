/* Chooses and compiles the GPU kernel for a rule. A rule is "plain" if its PTX has no loop, no
 * fault and no memory of its own. It is then safe on any data and has a known cost, so it runs on
 * tiles in shared memory (tiles.cuh, volume.cuh). Any other rule runs with a thread for each cell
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
#define VOLUME_THREADS 256
#define VOLUME_BLOCKS 2 /* on a multiprocessor, so that one computes while another waits */
#define VOLUME_CELLS 8  /* of a thread */
#define MOST_VOLUME_STEPS 3
#define RESERVED_SHARED 1024 /* by the system, for each block */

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
    return (int)vc_round_up((steps - 1) * plan->radius_cols,
                            plan->is_volume ? 1 : 16 / vc_type_size(grid->source.type));
}

typedef struct tile_shape {
    int threads, cols;
    int down, across; /* a thread's cells */
    int strips;
    int steps; /* of a launch */
} tile_shape;

static int rows_of(const tile_shape *s) {
    return s->threads / (s->cols / s->across) * s->down * s->strips;
}

/* The tiles in the rings of rings.cuh. A ring reaches from the layer that its first step has taken
 * in to the oldest that its last step reads. Those that take in sources hold one more, since no
 * barrier follows the last step. */
typedef struct rings {
    int first, second, kept;
} rings;

static rings count_rings(const vc_rule_plan *plan, int steps) {
    const int radius = (int)plan->radius_layers;
    return (rings){(steps + 1) / 2 * 2 * radius + 2, steps > 1 ? steps / 2 * 2 * radius + 1 : 0,
                   (steps + 1) * radius + 2};
}

static int64_t shared_bytes(const vc_grid *grid, const tile_shape *s) {
    const vc_rule_plan *plan = grid->plan;
    const rings r = count_rings(plan, s->steps);
    int64_t bytes = 0;
    for (int n = 0; n <= grid->other_count; n++) {
        const int size = vc_rule_source_size(grid, n);
        const int tiles = !plan->is_volume            ? 1
                          : plan->is_updated >> n & 1 ? r.first + r.second
                                                      : r.kept;
        const int64_t pad = vc_round_up(plan->radius_cols * size, plan->is_volume ? 1 : 16);
        bytes += tiles *
                 vc_round_up((rows_of(s) + 2 * plan->radius_rows) * (s->cols * size + 2 * pad), 16);
    }
    return bytes;
}

static int widest_source(const vc_grid *grid) {
    int size = 1;
    for (int n = 0; n <= grid->other_count; n++) {
        size = (int)vc_max(size, vc_rule_source_size(grid, n));
    }
    return size;
}

/* The most rows of cells for a thread that is to hold `cells` results. */
static int most_down(const vc_ptx_summary *summary, int cells, int across) {
    return (int)vc_min(cells, MOST_INSTRUCTIONS / vc_max(summary->instructions, 1)) / across;
}

/* The largest tile that fits. Its `down` is 0 if none does. */
static tile_shape fit_shape(const vc_gpu *gpu, const vc_grid *grid, const vc_ptx_summary *summary,
                            bool fuses) {
    const vc_rule_plan *plan = grid->plan;
    const int size = widest_source(grid);
    const int widest = (int)vc_max(size, vc_rule_field_bytes(plan) / plan->field_count);
    const int cells = (fuses || widest == 1 ? 32 : 16) / (widest == 8 ? 2 : 1) / plan->field_count;
    tile_shape s = {.threads = fuses ? 512 : 256,
                    .cols = size == 8 ? 64 : 128,
                    .across = size < 4 ? 4 / size : 1,
                    .strips = 1,
                    .steps = 1};
    const vc_gpu_capacity *limits = vc_gpu_limits(gpu);
    const int64_t room = vc_min((int64_t)limits->block_shared, STATIC_SHARED);
    s.down = most_down(summary, cells, s.across);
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

static tile_shape fit_plane(const vc_gpu *gpu, const vc_grid *grid, const vc_ptx_summary *summary,
                            bool goes_on) {
    tile_shape s = fit_shape(gpu, grid, summary, true);
    s.steps = goes_on ? steps_within(grid, &s) : 1;
    return s.steps > 1 ? s : fit_shape(gpu, grid, summary, false);
}

/* Whether 32 bits hold the offsets of the cells within a layer, of the sources and of the states.
 */
static bool has_short_layers(const vc_grid *grid) {
    bool are_short = (double)grid->source.y.length * (double)grid->source.x.length < 0x1p30;
    for (int n = 0; n <= grid->other_count; n++) {
        const vc_source *s = vc_rule_source_at(grid, n);
        const double span = fabs((double)s->cells.row_stride) * (double)s->y.length +
                            fabs((double)s->cells.col_stride) * (double)s->x.length;
        are_short &= span / vc_type_size(s->type) < INT32_MAX;
    }
    return are_short;
}

/* The tile whose rings fit, and that takes the most steps for each layer that it loads. */
static tile_shape fit_volume(const vc_gpu *gpu, const vc_grid *grid, const vc_ptx_summary *summary,
                             bool goes_on) {
    const vc_rule_plan *plan = grid->plan;
    const vc_gpu_capacity *limits = vc_gpu_limits(gpu);
    const int64_t room =
        vc_min((int64_t)limits->block_shared,
               (int64_t)limits->multiprocessor_shared / VOLUME_BLOCKS - RESERVED_SHARED);
    const int size = widest_source(grid);
    const int words = (grid->other_count + 1) * (size == 8 ? 2 : 1);
    tile_shape s = {
        .threads = VOLUME_THREADS, .cols = words == 1 ? 64 : 32, .across = 1, .strips = 1};
    tile_shape best = {0};
    double most = 0;
    for (s.down = most_down(summary, (int)vc_ceil_div(VOLUME_CELLS, words), 1);
         s.down > 0 && has_short_layers(grid); s.down--) {
        const int affordable = most_down(summary, INT32_MAX, s.down);
        const int limit =
            goes_on ? (int)vc_min(vc_min(steps_within(grid, &s), affordable), MOST_VOLUME_STEPS)
                    : 1;
        for (s.steps = 1; s.steps <= limit && shared_bytes(grid, &s) <= room; s.steps++) {
            const int64_t loaded = rows_of(&s) + 2 * plan->radius_rows;
            const double gain =
                (double)(s.steps * (loaded - 2 * s.steps * plan->radius_rows)) / (double)loaded;
            best = gain > most ? s : best;
            most = fmax(most, gain);
        }
    }
    return best;
}

vicinal_status vc_rule_choose_kernel(vc_gpu *gpu, const vc_grid *grid, bool goes_on,
                                     vc_rule_kernel *kernel) {
    const vc_rule_plan *plan = grid->plan;
    vc_program program;
    VC_TRY(find_program(gpu, grid, VC_FRAME_PROBE, "#define VC_PROBES\n", &program));
    const vc_ptx_summary *summary = &kernel->summary;
    *kernel = (vc_rule_kernel){program.summary, .threads = DIRECT_THREADS, .most_steps = 1};
    tile_shape s = {0};
    if (!summary->has_loops && !summary->may_fault && !summary->uses_memory &&
        grid->source.y.whole >= LEAST_TILED_ROWS && grid->source.x.whole >= LEAST_TILED_COLS) {
        s = (plan->is_volume ? fit_volume : fit_plane)(gpu, grid, summary, goes_on);
    }
    if (s.down) {
        kernel->threads = s.threads;
        kernel->rows = rows_of(&s);
        kernel->cols = s.cols;
        kernel->strip_rows = kernel->rows / s.strips;
        kernel->most_steps = s.steps;
        kernel->shared = plan->is_volume ? (size_t)shared_bytes(grid, &s) : 0;
    }
    const size_t fitting =
        vc_gpu_limits(gpu)->multiprocessor_shared / (kernel->shared + RESERVED_SHARED);
    kernel->resident = (int)vc_clamp((int64_t)fitting, 1,
                                     kernel->shared ? VOLUME_BLOCKS + (s.steps == 1)
                                                    : RESIDENT_THREADS / kernel->threads);
    const rings r = count_rings(plan, kernel->most_steps);
    char defines[400];
    snprintf(defines, sizeof defines,
             "#define VC_THREADS %d\n#define VC_BLOCKS %d\n#define VC_FUSES %d\n"
             "#define VC_TILE_ROWS %d\n#define VC_TILE_COLS %d\n#define VC_DOWN %d\n"
             "#define VC_ACROSS %d\n#define VC_STEPS %d\n#define VC_RING %d\n"
             "#define VC_SECOND_RING %d\n#define VC_KEPT_RING %d\n",
             kernel->threads, kernel->resident, kernel->most_steps > 1, kernel->rows, kernel->cols,
             s.down, s.down ? s.across : 0, kernel->most_steps, r.first, r.second, r.kept);
    const vc_frame frame = !s.down           ? VC_FRAME_DIRECT
                           : plan->is_volume ? VC_FRAME_VOLUME
                                             : VC_FRAME_TILES;
    VC_TRY(find_program(gpu, grid, frame, defines, &program));
    kernel->entry = program.entry;
    return kernel->shared > STATIC_SHARED ? vc_rule_allow_shared(gpu, kernel) : VICINAL_OK;
}
