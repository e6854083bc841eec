/* The codes of classes, which are no amounts. */
#ifndef VC_MEANING_CLASSES_H
#define VC_MEANING_CLASSES_H
#include "meaning/missing.h"

/* Fails unless the valid ones of these cells of an input are all 0 and 1. `advice` says what to do
 * instead. `mask` may be NULL. */
vicinal_status vc_refuse_codes(vicinal_context *context, const vc_settled_input *input,
                               const vicinal_view *cells, const vicinal_view *mask,
                               const char *advice);

#endif
