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
/* The same for names that are parted by blanks, among which a dash is a gap. `value` points to an
 * enum, and gets the name's position. */
VC_EXTERN vicinal_status vc_parse_choice(vicinal_context *context, const char *argument,
                                         const char *choices, const char *text, void *value);

/* The reverse. False for a value that has no name. */
VC_EXTERN bool vc_name_choice(const char *choices, int value, char *text, size_t size);

/* As vicinal_parse_length, for an area such as "5ha", which becomes square meters. */
VC_EXTERN vicinal_status vc_parse_area(vicinal_context *context, const char *name, const char *text,
                                       double *area, bool *is_ground);

#define VC_BORDERS "shrink constant nearest reflect mirror wrap skip"

#endif
