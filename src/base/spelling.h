/* Options in messages. A message's format names an option as the command does, such as --cell-size,
 * or with a value as --missing=spread. The reader then sees it either as a flag (--missing spread)
 * or as a keyword (missing="spread"). Only the format is searched, so users' text stays as it is.
 */
#ifndef VC_BASE_SPELLING_H
#define VC_BASE_SPELLING_H

#include "base/portable.h"

#include <stdarg.h>

/* Like vsnprintf, but each -- that begins an option in `format` becomes a mark for vc_respell. */
VC_EXTERN void vc_format_message(char *message, size_t size, const char *format, va_list arguments);

/* Spells the marked options in place. */
VC_EXTERN void vc_respell(char *message, size_t size, bool as_flags);

/* The mark, for the name of an option that is passed to a format as text. */
#define VC_OPTION_MARK "\x01"

#endif
