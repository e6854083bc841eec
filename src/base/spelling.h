/* Values and options as text. A message's format names an option as the command does, such as
 * --cell-size, or with a value as --missing=spread. The reader then sees it either as a flag
 * (--missing spread) or as a keyword (missing="spread"). Only the format is searched, so users'
 * text stays as it is. */
#ifndef VC_BASE_SPELLING_H
#define VC_BASE_SPELLING_H

#include "base/portable.h"

#include <stdarg.h>
#include <vicinal/values.h>

/* Like vsnprintf, but each -- that begins an option in `format` becomes a mark for vc_respell. */
VC_EXTERN void vc_format_message(char *message, size_t size, const char *format, va_list arguments);

/* Spells the marked options in place. */
VC_EXTERN void vc_respell(char *message, size_t size, bool as_flags);

/* The mark, for the name of an option that is passed to a format as text. */
#define VC_OPTION_MARK "\x01"

/* Writes a number so that it reads back the same, and gives `text`. */
VC_EXTERN const char *vc_spell_number(vicinal_number number, char *text, size_t size);

/* Writes a JSON string with its quotes, for which `to` needs 6 bytes for each of `text` and 3 more.
 * A byte that is not UTF-8 is taken for Latin-1. */
VC_EXTERN void vc_quote_json(const char *text, char *to);

/* Whether it is one of the blank-separated words, in any letter case. Either may be NULL. */
bool vc_is_among(const char *word, const char *words);

#endif
