/* Looking up the names of choices. */
#ifndef VC_ENGINE_TEXT_H
#define VC_ENGINE_TEXT_H

#include "base/portable.h"
#include <vicinal/context.h>

/* The index of `text` among `names`, which may have NULL gaps, or -1. */
VC_EXTERN int vc_find_name(const char *const *names, int count, const char *text);

/* The same, with an error that blames `argument` and lists the choices. */
VC_EXTERN vicinal_status vc_parse_name(vicinal_context *context, const char *argument,
                                       const char *const *names, int count, const char *text,
                                       int *index);
/* The same for an array of the names of an enum's values, and a pointer to such a value. */
#define VC_PARSE_ENUM(context, argument, names, text, value)                                       \
    vc_parse_name(context, argument, names, VC_COUNT(names), text, (int *)(value))

#endif
