/* Repeating a short call on a GPU without planning it again. A loop over frames makes the same
 * request for other arrays, and the checks and the plan would take longer than the kernel.
 *
 * A context keeps its last few requests that came to a single launch, which depended neither on the
 * cells nor on memory of the context. Such a launch is made again with the new arrays' addresses.
 */
#ifndef VC_CALL_REPEAT_H
#define VC_CALL_REPEAT_H
#include "call/operation.h"

#ifdef VC_HAVE_CUDA
/* Gives true if it has run the request, or has failed to. Else it may begin to record the call. */
bool vc_repeat_call(vicinal_context *context, const vicinal_request *request,
                    vicinal_status *status);

/* Keeps a call that has succeeded, if it was recorded and can be repeated. */
void vc_keep_call(const vc_call *call);
#else
#define vc_repeat_call(context, request, status) false
#define vc_keep_call(call) (void)0
#endif

#endif
