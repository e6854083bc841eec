/* The harness that feeds the reference and each tuned path the same seeded input. */
#ifndef VC_ENGINE_SELFTEST_H
#define VC_ENGINE_SELFTEST_H

#include "base/random.h"
#include "engine/grid.h"
#include <vicinal/system.h>

/* One case. The harness makes the input; the operation draws its options, and runs. */
typedef struct vc_trial {
    vicinal_context *context;
    vicinal_view input;
    const vicinal_view *mask; /* or NULL */
    vicinal_number nodata;
    double typical;      /* a value that many cells are near */
    uint64_t seed;       /* for the options */
    const void *variant; /* the test's */
    const char *sought;  /* a method that no case has reached yet, to steer toward; or "" */

    /* The operation's `prepare` sets these. */
    vicinal_type output_types[VC_MAX_OUTPUTS];
    int output_count;
    int64_t output_rows, output_cols; /* if not those of the input */
    bool is_approximate;    /* each path is then verified, with the operation's own tolerance */
    int64_t channel_stride; /* if it has cut the input into channels */
    double reference_cost;  /* cells read for each result; it limits the cells compared, unless 0 */
    char options[160];      /* in words, for the report of a failure */
} vc_trial;

typedef struct vc_selftest {
    const char *name;
    vicinal_type usual_type; /* which half of the inputs then have, with no holes; or 0 */
    void (*prepare)(vc_trial *trial);
    vicinal_status (*run)(vicinal_context *context, const vc_trial *trial,
                          const vicinal_view *outputs);
    const void *variant; /* for tests that share their functions; or NULL */
    /* The names that `run` may pass to vc_note_method on each side, parted by blanks. The test
     * fails unless it reaches all of them, and no other. */
    const char *cpu_methods, *gpu_methods;
} vc_selftest;

VC_EXTERN vicinal_status vc_selftest_run(vicinal_context *context, const vc_selftest *test,
                                         uint64_t seed, int cases,
                                         vicinal_selftest_listener listener, void *user);

/* A block of seeded cells with awkward values and strides, for one trial. */
typedef struct vc_sample {
    vc_trial trial;
    vicinal_view mask;
    void *memory[2];
    const char *kind;
} vc_sample;

VC_EXTERN vicinal_status vc_sample_create(vicinal_context *context, vc_random *random,
                                          vicinal_type usual_type, vc_sample *sample);
VC_EXTERN void vc_sample_release(vicinal_context *context, vc_sample *sample);

/* Gives a sample's cells a shape of their own: a plane or a volume that the reference can afford.
 */
VC_EXTERN void vc_reshape_sample(vicinal_view *view, vc_random *random, int64_t most_cells);

/* The same, but always with several layers if it has several rows. */
VC_EXTERN void vc_reshape_as_volume(vc_trial *trial, int64_t most_cells);

/* The sample's mask in that shape, which it writes to `mask`; or NULL. */
VC_EXTERN const vicinal_view *vc_sample_mask(const vc_trial *trial, vicinal_view *mask);

/* Gives `view`, whose type and shape are set, new memory in a layout drawn at random. */
VC_EXTERN vicinal_status vc_sample_layout(vicinal_context *context, vc_random *random,
                                          vicinal_view *view, void **memory, size_t *bytes);

#endif
