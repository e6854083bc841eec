/* The text of a user's rule: rewriting it for the compilers, and reporting mistakes by line. */
#ifndef VC_OPS_APPLY_SOURCE_H
#define VC_OPS_APPLY_SOURCE_H

#include "ops/apply/builder.h"

#define VC_RULE_NAME_SIZE 64 /* the most characters in the name of an input or a parameter */

typedef struct vc_rule_text {
    const char *given;
    vc_builder body; /* the same lines, in a form that both C and C++ compile */
    int64_t tokens;
    bool has_loops, has_branches;
    bool is_fragile;  /* it has arrays, or loops that may never end */
    int nodata_line;  /* where it first names NODATA, or 0 */
    bool says_nodata; /* it uses NODATA other than in a comparison */
} vc_rule_text;

/* Release `body` afterwards, whatever it returns. */
vicinal_status vc_rule_read(vicinal_context *context, const char *given, vc_rule_text *text);

/* `what` is "parameter" or "input". */
vicinal_status vc_rule_check_name(vicinal_context *context, const char *what, const char *name);

/* A user's name as the body spells it. */
void vc_append_name(vc_builder *builder, const char *name, size_t length);

/* Records a mistake on a line, which it quotes. */
vicinal_status vc_rule_blame(vicinal_context *context, const vc_rule_text *text, int line,
                             const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Records the first error of a compiler's log. The status is VICINAL_ERROR_ARGUMENT if the rule is
 * at fault, and else VICINAL_ERROR_COMPILER. */
vicinal_status vc_rule_diagnose(vicinal_context *context, const vc_rule_text *text,
                                const char *compiler, const char *log);

#endif
