/* For the selftests of the operations on contours. A result has no fixed shape, so the harness
 * compares a digest of each of its arrays. */
#ifndef VC_OPS_CONTOURS_DIGEST_H
#define VC_OPS_CONTOURS_DIGEST_H
#include "engine/selftest.h"

#include <vicinal/contours.h>

typedef struct vc_digest {
    vicinal_context *context;
    vicinal_contours contours;
    bool parts_pairs;
    char *memory;
    int64_t array_bytes;
} vc_digest;

/* Sets a trial's outputs. */
void vc_prepare_digest(vc_trial *trial);

/* Gives a result for a call, whose status then goes to vc_end_digest. */
vicinal_contours *vc_begin_digest(vc_digest *digest, vicinal_context *context, uint64_t seed);
vicinal_status vc_end_digest(vc_digest *digest, vicinal_status status, const vicinal_view *outputs);

#endif
