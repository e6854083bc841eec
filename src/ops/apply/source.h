/* The text of a user's rule: rewriting it for the compilers, and reporting mistakes by line. */
#ifndef VC_OPS_APPLY_SOURCE_H
#define VC_OPS_APPLY_SOURCE_H

#include "ops/apply/builder.h"

#define VC_RULE_NAME_SIZE 64 /* the most characters in the name of an input or a parameter */

typedef enum vc_text_kind {
    VC_TEXT_RETURNS, /* a rule that returns its value */
    VC_TEXT_ASSIGNS, /* a rule with updates */
    VC_TEXT_HELPERS
} vc_text_kind;

typedef struct vc_rule_text {
    vc_text_kind kind;
    const struct vc_rule_text
        *helpers; /* or NULL. They count in `tokens` and the three flags after it. */
    const char *given;
    vc_builder body; /* the same lines, in a form that both C and C++ compile */
    int64_t tokens;
    bool has_loops, has_branches;
    bool is_fragile;  /* it has arrays, or loops that may never end */
    int nodata_line;  /* where it first names NODATA, or 0 */
    bool says_nodata; /* it uses NODATA other than in a comparison */
} vc_rule_text;

/* Release `body` afterwards, whatever it returns. */
vicinal_status vc_rule_read(vicinal_context *context, const char *given, vc_text_kind kind,
                            vc_rule_text *text);

/* Reads `helpers` in the same way, and joins them to a rule. */
vicinal_status vc_rule_add_helpers(vicinal_context *context, const char *given,
                                   vc_rule_text *helpers, vc_rule_text *rule);

/* Whether a rule or its helpers name a word, or paste tokens, which could form any. The last two
 * may be NULL. */
bool vc_rule_may_use(const char *source, const char *helpers, const char *word);

/* `what` is "parameter" or "input". */
vicinal_status vc_rule_check_name(vicinal_context *context, const char *what, const char *name);

/* A user's name as the body spells it. */
void vc_append_name(vc_builder *builder, const char *name, size_t length);

/* Records a mistake on a line, which it quotes. A negative line is one of the helpers'. */
vicinal_status vc_rule_blame(vicinal_context *context, const vc_rule_text *text, int line,
                             const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Records the first error of a compiler's log. The status is VICINAL_ERROR_ARGUMENT if the rule is
 * at fault, and else VICINAL_ERROR_COMPILER. */
vicinal_status vc_rule_diagnose(vicinal_context *context, const vc_rule_text *text,
                                const char *compiler, const char *log);

#endif
