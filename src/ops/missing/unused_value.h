/* The search for an integer that no valid cell holds. Host and device share it. */
#ifndef VC_OPS_MISSING_UNUSED_VALUE_H
#define VC_OPS_MISSING_UNUSED_VALUE_H

#include "engine/grid.h"
#include <vicinal/focal.h>

/* Candidates count down from a type's greatest value, or with a sign up from its least. */
VC_INLINE uint64_t vc_candidate_number(uint64_t bits, vicinal_type type) {
    const uint64_t greatest = vc_type_max(type);
    return vc_type_is_signed(type) ? bits ^ (greatest + 1) : greatest - bits;
}

/* The cells to look at, and the caller's marks for the candidates among them. */
typedef struct vc_spare_search {
    vc_source source;
    int64_t layers;
    uint8_t *seen; /* on the host */
} vc_spare_search;

/* A vc_gpu_job, whose argument is a search of cells on that GPU. */
VC_EXTERN vicinal_status vc_spare_cuda(struct vc_gpu *gpu, const void *search);

#endif
