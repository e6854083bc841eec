/* A program is a rule that has been compiled within a frame and loaded. A frame is the code from
 * embedded/ that calls the rule on one path. */
#ifndef VC_OPS_APPLY_PROGRAM_H
#define VC_OPS_APPLY_PROGRAM_H

#include "ops/apply/plan.h"

typedef enum vc_frame {
    VC_FRAME_CELL,  /* the reference */
    VC_FRAME_ROWS,  /* the CPU */
    VC_FRAME_PROBE, /* this and the rest are for a GPU */
    VC_FRAME_DIRECT,
    VC_FRAME_TILES,
    VC_FRAME_VOLUME
} vc_frame;

/* What the PTX of the probe kernel (embedded/probe.cuh) shows of a rule. */
typedef struct vc_ptx_summary {
    int32_t instructions, doubles; /* the second counts those in float64 */
    bool has_loops, may_fault;
    bool uses_memory; /* of its own, such as a table */
    bool may_refuse;  /* it may return a value that the result cannot take */
} vc_ptx_summary;

typedef struct vc_program {
    void *module, *entry;
    vc_ptx_summary summary;
} vc_program;

typedef struct vc_recipe vc_recipe;

/* A compiler, and the loader of what it makes. */
typedef struct vc_toolchain {
    /* Appends this compiler's identity for the cache's key, or fails if there is no compiler. */
    vicinal_status (*identify)(const vc_recipe *recipe, vc_builder *identity);
    vicinal_status (*compile)(const vc_recipe *recipe, const char *code, vc_builder *product);
    vicinal_status (*load)(const vc_recipe *recipe, const vc_builder *product, vc_program *program);
    void (*unload)(void *owner, const vc_program *program);
} vc_toolchain;

struct vc_recipe {
    vicinal_context *context;
    const vc_grid *grid; /* for its types and its plan */
    vc_frame frame;
    const char *defines; /* that the frame needs */
    int target;          /* a SIMD level, or a GPU's architecture such as 90 */
    const vc_toolchain *toolchain;
    void *owner;   /* the GPU, if any */
    vc_kept *kept; /* where the owner keeps its programs */
};

/* Finds a program among those loaded or in the disk cache, or compiles it. It stays loaded until
 * many others have been asked for. */
vicinal_status vc_rule_program(const vc_recipe *recipe, vc_program *program);

/* compose.c. The code is `head`, the frame, and `tail`. */
void vc_compose_head(const vc_recipe *recipe, vc_builder *head);
void vc_compose_frame(const vc_recipe *recipe, vc_builder *code);
void vc_compose_tail(const vc_recipe *recipe, vc_builder *tail);

extern const vc_toolchain vc_host_toolchain, vc_gpu_toolchain;

#endif
