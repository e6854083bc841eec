/* Rewrites a rule's text, token by token. It drops the comments, puts the conversion of convert.h
 * around each value that is returned, and lets loops be cancelled. It also finds the mistakes that
 * a compiler would blame on the code around the rule. */
#include "ops/apply/source.h"

#include <ctype.h>
#include <vicinal/rule.h>

#define MOST_BYTES (1 << 20)
#define MOST_DEPTH 200
#define GLANCE 200 /* characters */

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"
#define BLANKS " \t\r\n"

/* Lists of words, each with a blank on both sides. */
static const char statements[] = " break case continue do else for goto if return switch while ";
static const char declarations[] =
    " asm auto bool char const default defined double enum extern false float inline int long "
    "register restrict short signed sizeof static struct true typedef typeof union unsigned void "
    "volatile int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t ";
static const char language[] = " at valid rand01 row col step RADIUS NODATA ";
static const char only_cpp[] =
    " alignas alignof and and_eq bitand bitor catch char8_t char16_t char32_t class compl concept "
    "const_cast constexpr decltype delete dynamic_cast explicit export friend mutable namespace "
    "new "
    "noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast "
    "requires static_cast template this throw try typeid typename using virtual xor xor_eq ";
static const char headers[] =
    " <float.h> <limits.h> <math.h> <stdbool.h> <stddef.h> <stdint.h> <stdlib.h> <string.h> ";

static bool is_among(const char *words, const char *word, size_t length) {
    char padded[VC_RULE_NAME_SIZE + 3] = " ";
    if (length > VC_RULE_NAME_SIZE) {
        return false;
    }
    memcpy(padded + 1, word, length);
    padded[length + 1] = ' ';
    return strstr(words, padded) != NULL;
}

void vc_append_name(vc_builder *builder, const char *name, size_t length) {
    vc_append(builder, is_among(only_cpp, name, length) ? "vc_user_" : "");
    vc_append_bytes(builder, name, length);
}

vicinal_status vc_rule_check_name(vicinal_context *context, const char *what, const char *name) {
    const size_t length = name ? strlen(name) : 0;
    if (!length || !strchr(LETTERS, *name) || name[strspn(name, LETTERS DIGITS)]) {
        return VC_BAD_ARGUMENT(context, "the %s name '%.80s' is not a C identifier", what,
                               name ? name : "");
    }
    if (length > VC_RULE_NAME_SIZE) {
        return VC_BAD_ARGUMENT(context, "the %s name '%.80s' is longer than %d characters", what,
                               name, VC_RULE_NAME_SIZE);
    }
    if (is_among(statements, name, length) || is_among(declarations, name, length) ||
        is_among(language, name, length) || strncmp(name, "vc_", 3) == 0 ||
        strncmp(name, "VC_", 3) == 0 ||
        (name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z')))) {
        return VC_BAD_ARGUMENT(context, "the %s name '%s' is reserved in a rule", what, name);
    }
    return VICINAL_OK;
}

typedef struct level {
    char bracket;
    int line;
    bool is_returning;
    int semicolons_to_turn; /* in a for statement's head: those left until VC_TURN */
} level;

typedef enum loop_kind { NO_LOOP, WHILE_LOOP, FOR_LOOP } loop_kind;

typedef struct reader {
    vicinal_context *context;
    vc_rule_text *text;
    const char *at;
    int line, last_line; /* the second is that of the token before */
    char last_sign;      /* the first character of the token before */
    bool has_return, is_after_turn;
    loop_kind opening; /* the loop that the previous word began, if it needs a VC_TURN */
    int directive;     /* the depth at which the directive at hand began, or 0 */
    int depth;
    level levels[MOST_DEPTH + 1];
} reader;

static size_t line_end(const char *at) {
    return at[0] == '\r' && at[1] == '\n' ? 2 : at[0] == '\r' || at[0] == '\n';
}

static void end_return(reader *r) {
    vc_append(&r->text->body, r->levels[r->depth].is_returning ? " VC_CLOSE " : "");
    r->levels[r->depth].is_returning = false;
}

static void end_directive(reader *r) {
    if (r->directive) {
        end_return(r);
        r->depth = r->directive - 1;
        r->directive = 0;
    }
}

static vicinal_status skip_comment(reader *r) {
    const char *end = strstr(r->at + 2, "*/");
    if (!end) {
        return vc_rule_blame(r->context, r->text, r->line, "this comment never ends");
    }
    vc_append(&r->text->body, " ");
    for (; r->at < end + 2; r->at++) {
        if (line_end(r->at) == 1) {
            vc_append(&r->text->body, r->directive ? "\\\n" : "\n");
            r->line++;
        }
    }
    return VICINAL_OK;
}

static vicinal_status skip_space(reader *r) {
    for (;;) {
        const bool is_spliced = r->at[0] == '\\' && line_end(r->at + 1);
        if (is_spliced || line_end(r->at)) {
            if (!is_spliced) {
                end_directive(r);
            }
            vc_append(&r->text->body, is_spliced ? "\\\n" : "\n");
            r->at += is_spliced + line_end(r->at + is_spliced);
            r->line++;
        } else if (r->at[0] && strchr(" \t\f\v", r->at[0])) {
            vc_append(&r->text->body, " ");
            r->at += strspn(r->at, " \t\f\v");
        } else if (r->at[0] == '/' && r->at[1] == '/') {
            r->at += strcspn(r->at, "\r\n");
        } else if (r->at[0] == '/' && r->at[1] == '*') {
            VC_TRY(skip_comment(r));
        } else {
            return VICINAL_OK;
        }
    }
}

static vicinal_status open_level(reader *r) {
    if (r->depth == MOST_DEPTH) {
        return vc_rule_blame(r->context, r->text, r->line, "brackets nest more than %d deep",
                             MOST_DEPTH);
    }
    r->levels[++r->depth] = (level){*r->at, r->line, false, 0};
    return VICINAL_OK;
}

static vicinal_status refuse_open_return(const reader *r) {
    return r->levels[r->depth].is_returning
               ? vc_rule_blame(r->context, r->text, r->last_line, "a ';' is missing after return")
               : VICINAL_OK;
}

static vicinal_status refuse_open_bracket(const reader *r) {
    const level *open = &r->levels[r->depth];
    return vc_rule_blame(r->context, r->text, open->line, "this '%c' is never closed",
                         open->bracket);
}

static vicinal_status close_level(reader *r) {
    const char opening = (char)(*r->at == ')' ? '(' : *r->at == ']' ? '[' : '{');
    if (r->directive) { /* a macro need not be balanced */
        end_return(r);
        r->depth -= r->depth > r->directive;
        return VICINAL_OK;
    }
    if (r->depth > 0 && r->levels[r->depth].bracket == opening) {
        VC_TRY(refuse_open_return(r));
        r->depth--;
        return VICINAL_OK;
    }
    return r->depth == 0 || r->levels[r->depth].bracket == '{'
               ? vc_rule_blame(r->context, r->text, r->line, "this '%c' closes nothing", *r->at)
               : refuse_open_bracket(r);
}

/* An #include is dropped, since the frame already provides the standard headers. Any other header
 * is refused, because it could not be the same on a GPU. */
static vicinal_status take_directive(reader *r) {
    const char *word = r->at + 1 + strspn(r->at + 1, " \t");
    if (strncmp(word, "include", 7) == 0) {
        const char *file = word + 7 + strspn(word + 7, " \t");
        const size_t length = strcspn(file, " \t\r\n/");
        r->at = file + length;
        return is_among(headers, file, length)
                   ? VICINAL_OK
                   : vc_rule_blame(r->context, r->text, r->line, "a rule can include only%.*s",
                                   (int)sizeof headers - 2, headers);
    }
    VC_TRY(open_level(r));
    r->directive = r->depth;
    vc_append_bytes(&r->text->body, r->at++, 1);
    return VICINAL_OK;
}

/* Whether a for statement has a condition, as far as its first GLANCE characters show. */
static bool has_condition(const char *head) {
    for (int i = 0; i < GLANCE && !strchr(";/{", *head); i++) {
        head++;
    }
    return *head == ';' && isalpha((unsigned char)head[1 + strspn(head + 1, " ")]);
}

/* Whether a for statement's condition begins with the name that its last clause changes. Such loops
 * nearly always end, and are left as they are for the compiler to unroll. */
static bool is_counted(const char *head) {
    const char *first = memchr(head, ';', strnlen(head, GLANCE));
    const char *second = first ? memchr(first + 1, ';', strnlen(first + 1, GLANCE)) : NULL;
    if (!second) {
        return false;
    }
    const char *tested = first + 1 + strspn(first + 1, BLANKS "(");
    const char *changed = second + 1 + strspn(second + 1, BLANKS "+-");
    const size_t length = strspn(tested, LETTERS DIGITS);
    return length && strspn(changed, LETTERS DIGITS) == length &&
           strncmp(tested, changed, length) == 0;
}

static bool is_equality(const char *sign) {
    return (*sign == '=' || *sign == '!') && sign[1] == '=';
}

/* Whether the word that was just read stands beside == or !=. */
static bool is_compared(const reader *r) {
    const vc_builder *body = &r->text->body;
    size_t end = body->size;
    while (end > 0 && strchr(BLANKS, body->data[end - 1])) {
        end--;
    }
    return is_equality(r->at + strspn(r->at, BLANKS)) ||
           (end >= 2 && is_equality(body->data + end - 2));
}

static vicinal_status take_nodata(reader *r) {
    vc_rule_text *text = r->text;
    const bool is_said = !is_compared(r);
    if (text->kind == VC_TEXT_HELPERS) {
        return vc_rule_blame(r->context, text, r->line, "only the rule itself can name NODATA");
    }
    if (text->kind == VC_TEXT_ASSIGNS && !is_said) {
        return vc_rule_blame(
            r->context, text, r->line,
            "with --updates, NODATA can only be assigned: test a cell with NAME_valid");
    }
    vc_append(&text->body, is_said ? "NODATA" : "VC_COMPARED_NODATA");
    text->says_nodata |= is_said;
    text->nodata_line = text->nodata_line ? text->nodata_line : r->line;
    return VICINAL_OK;
}

/* Called after the word `return`. */
static vicinal_status take_return(reader *r) {
    vc_rule_text *text = r->text;
    const bool has_value = r->at[strspn(r->at, BLANKS)] != ';';
    if (text->kind == VC_TEXT_HELPERS) {
        return r->directive
                   ? vc_rule_blame(
                         r->context, text, r->line,
                         "a macro that returns must be defined where it is used: in the rule")
                   : VICINAL_OK;
    }
    if (has_value == (text->kind == VC_TEXT_ASSIGNS)) {
        return vc_rule_blame(r->context, text, r->line, "%s",
                             has_value
                                 ? "a rule with updates returns no value, but assigns next_NAME"
                                 : "return needs the cell's new value");
    }
    vc_append(&text->body, has_value ? " VC_OPEN " : " 0");
    r->has_return = true;
    r->levels[r->depth].is_returning = has_value;
    return VICINAL_OK;
}

/* A helper function has no cell of its own. */
static vicinal_status check_helper_word(const reader *r, const char *word, size_t length) {
    return !r->directive && is_among(" at valid rand01 ", word, length) &&
                   r->at[strspn(r->at, BLANKS)] == '('
               ? vc_rule_blame(r->context, r->text, r->line,
                               "a helper cannot call %.*s: call it in the rule, and pass the value",
                               (int)length, word)
               : VICINAL_OK;
}

static vicinal_status take_word(reader *r) {
    vc_rule_text *text = r->text;
    const char *word = r->at;
    const size_t length = strspn(word, LETTERS DIGITS);
    r->at += length;
    VC_TRY(is_among(statements, word, length) ? refuse_open_return(r) : VICINAL_OK);
    if (is_among(" NODATA ", word, length)) {
        return take_nodata(r);
    }
    if (text->kind == VC_TEXT_HELPERS) {
        VC_TRY(check_helper_word(r, word, length));
        if (is_among(" inline ", word, length)) { /* without `static`, C would define no function */
            return VICINAL_OK;
        }
    }
    if (is_among(" for ", word, length)) {
        vc_append(&text->body, has_condition(r->at) ? "VC_LOOP " : "");
        r->opening = is_counted(r->at) ? NO_LOOP : FOR_LOOP;
        text->has_loops = true;
    } else if (is_among(" while ", word, length)) {
        r->opening = WHILE_LOOP;
        text->has_loops = true;
    } else if (is_among(" goto ", word, length)) {
        vc_append(&text->body, "if (VC_TURN, 0) {} else ");
        text->has_loops = text->is_fragile = true;
    }
    text->has_branches |= is_among(" if switch ", word, length);
    vc_append_name(&text->body, word, length);
    return is_among(" return ", word, length) ? take_return(r) : VICINAL_OK;
}

static size_t quoted_length(const char *at) {
    size_t length = 1;
    while (at[length] && at[length] != at[0] && !line_end(at + length)) {
        length += 1 + (at[length] == '\\' && at[length + 1] && !line_end(at + length + 1));
    }
    return length + (at[length] == at[0]);
}

/* Called after each punctuation mark. VC_TURN goes before a while's condition, and before a for's
 * last clause. */
static void add_turn(reader *r, char sign, loop_kind opening) {
    int *left = &r->levels[r->depth].semicolons_to_turn;
    if (sign == '(' && opening == FOR_LOOP) {
        *left = 2;
    } else if ((sign == '(' && opening == WHILE_LOOP) || (sign == ';' && *left && --*left == 0)) {
        r->is_after_turn = r->text->is_fragile = true;
        vc_append(&r->text->body, "VC_TURN");
    }
}

static vicinal_status take_token(reader *r) {
    const char first = *r->at;
    const loop_kind opening = r->opening;
    size_t length = 1;
    vc_append(&r->text->body, r->is_after_turn && first != ')' ? ", " : "");
    r->is_after_turn = false;
    r->opening = NO_LOOP;
    if (strchr(LETTERS DIGITS, first)) {
        return take_word(r);
    }
    if (first == '#' && !r->directive) {
        return take_directive(r);
    }
    if (first == '"' || first == '\'') {
        length = quoted_length(r->at);
    } else if (strchr("([{", first)) {
        VC_TRY(open_level(r));
        r->text->is_fragile |= first == '[';
    } else if (strchr(")]}", first)) {
        VC_TRY(close_level(r));
    } else if (first == ';') {
        end_return(r);
    } else if ((unsigned char)first > '~') {
        return vc_rule_blame(r->context, r->text, r->line,
                             "outside comments, only ASCII characters may be used");
    }
    vc_append_bytes(&r->text->body, r->at, length);
    r->at += length;
    const bool opens_function =
        r->text->kind == VC_TEXT_HELPERS && first == '{' && r->last_sign == ')' && r->depth == 1;
    vc_append(&r->text->body, opens_function ? " VC_LOOP_LOCALS " : "");
    r->text->has_branches |= strchr("?&|", first) != NULL;
    add_turn(r, first, opening);
    return VICINAL_OK;
}

bool vicinal_rule_names(const char *source, const char *word) {
    if (!source || !word || !strstr(source, word)) {
        return false;
    }
    for (const char *at = source; *at;) {
        const size_t length = strspn(at, LETTERS DIGITS);
        if (length && length == strlen(word) && strncmp(at, word, length) == 0) {
            return true;
        }
        if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : "";
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
        } else {
            at += length ? length : *at == '"' || *at == '\'' ? quoted_length(at) : 1;
        }
    }
    return false;
}

bool vc_rule_may_use(const char *source, const char *helpers, const char *word) {
    return vicinal_rule_names(source, word) || strstr(source, "##") ||
           (helpers && (vicinal_rule_names(helpers, word) || strstr(helpers, "##")));
}

vicinal_status vc_rule_read(vicinal_context *context, const char *given, vc_text_kind kind,
                            vc_rule_text *text) {
    *text = (vc_rule_text){.kind = kind, .body = {.context = context}};
    if (!given || strnlen(given, MOST_BYTES + 1) > MOST_BYTES) {
        return VC_BAD_ARGUMENT(context, "%s must be a text of at most %d bytes",
                               kind == VC_TEXT_HELPERS ? "helpers" : "source", MOST_BYTES);
    }
    text->given = given + (strncmp(given, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    reader r = {.context = context, .text = text, .at = text->given, .line = 1};
    vc_append(&text->body, "");
    VC_TRY(skip_space(&r));
    for (; *r.at; text->tokens++) {
        const char sign = *r.at;
        VC_TRY(take_token(&r));
        r.last_sign = sign;
        r.last_line = r.line;
        VC_TRY(skip_space(&r));
    }
    end_directive(&r);
    VC_TRY(refuse_open_return(&r));
    VC_TRY(r.depth > 0 ? refuse_open_bracket(&r) : VICINAL_OK);
    if (kind == VC_TEXT_RETURNS && !r.has_return) {
        return VC_BAD_ARGUMENT(
            context,
            "the rule has no return: it must return the cell's new "
            "value, as in 'return at(0, 0) + 1;', unless --updates lists inputs to assign");
    }
    return vc_built(&text->body);
}

vicinal_status vc_rule_add_helpers(vicinal_context *context, const char *given,
                                   vc_rule_text *helpers, vc_rule_text *rule) {
    VC_TRY(vc_rule_read(context, given, VC_TEXT_HELPERS, helpers));
    rule->helpers = helpers;
    rule->tokens += helpers->tokens;
    rule->has_loops |= helpers->has_loops;
    rule->has_branches |= helpers->has_branches;
    rule->is_fragile |= helpers->is_fragile;
    return VICINAL_OK;
}
