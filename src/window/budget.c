/* Checks the working memory that a window needs against the budget and the machine. */
#include "window/budget.h"

#include "base/os.h"

/* This much is allowed under any budget, so that a tiny one still serves an ordinary window with
 * the smallest tiles. */
#define ALWAYS_ALLOWED ((size_t)32 << 20)

vicinal_status vc_window_afford(vicinal_context *context, size_t bytes) {
    if (bytes <= ALWAYS_ALLOWED) {
        return VICINAL_OK;
    }
    const double megabytes = ceil((double)bytes / 0x1p20);
    const double usable = vc_usable_memory();
    if ((double)bytes > usable) {
        return VC_FAIL(context, VICINAL_ERROR_MEMORY,
                       "out of memory: this window needs %.0fM of working memory, and the process "
                       "may use %.0fM: use a smaller window",
                       megabytes, floor(usable / 0x1p20));
    }
    return !context->memory || bytes <= context->memory
               ? VICINAL_OK
               : VC_BAD_ARGUMENT(context,
                                 "this window needs %.0fM of working memory: make memory %.0f "
                                 "times as large, or use a smaller window",
                                 megabytes, ceil((double)bytes / (double)context->memory));
}
