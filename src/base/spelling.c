/* Marking the options in a message, and spelling them as flags or as keywords. */
#include "base/spelling.h"

#include "base/os.h"

#include <stdio.h>
#include <strings.h>

#define MOST_BYTES 2048
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzT0123456789_-"
#define VALUE_LETTERS NAME_LETTERS "+"

void vc_format_message(char *message, size_t size, const char *format, va_list arguments) {
    char marked[MOST_BYTES];
    size_t used = 0;
    for (const char *at = format; *at && used + 1 < sizeof marked; at++) {
        const bool is_option = at[0] == '-' && at[1] == '-' && at[2] > ' ' && at[2] != '-';
        marked[used++] = *(is_option ? VC_OPTION_MARK : at);
        at += is_option;
    }
    marked[used] = '\0';
    vsnprintf(message, size, marked, arguments);
}

static bool is_word(const char *value, int length, const char *word) {
    return (size_t)length == strlen(word) && strncmp(value, word, (size_t)length) == 0;
}

/* Writes the option that begins at `text`, and gives the text after it. */
static const char *spell_option(const char *text, bool as_flags, char *to, size_t room) {
    const int length = (int)strspn(text, NAME_LETTERS);
    const char *value = text + length + (text[length] == '=');
    const int digits = text[length] == '=' ? (int)strspn(value, VALUE_LETTERS) : 0;
    const bool is_switch = is_word(value, digits, "True");
    const char *quote = as_flags || is_switch || *value <= '9' ? "" : "\"";
    char name[64];
    snprintf(name, sizeof name, "%.*s", length, text);
    for (char *at = name; *at; at++) {
        *at = (char)(*at != '-' && *at != '_' ? *at : as_flags ? '-' : '_');
    }
    if (digits == 0 || (is_switch && as_flags)) {
        snprintf(to, room, "%s%s", as_flags ? "--" : "", name);
        return digits ? value + digits : text + length;
    }
    snprintf(to, room, "%s%s%c%s%.*s%s", as_flags ? "--" : "", name, as_flags ? ' ' : '=', quote,
             digits, value, quote);
    return value + digits;
}

void vc_respell(char *message, size_t size, bool as_flags) {
    char spelled[MOST_BYTES];
    size_t used = 0;
    for (const char *at = message; *at && used + 1 < sizeof spelled;) {
        if (*at == *VC_OPTION_MARK) {
            at = spell_option(at + 1, as_flags, spelled + used, sizeof spelled - used);
            used += strlen(spelled + used);
        } else {
            spelled[used++] = *at++;
        }
    }
    snprintf(message, size, "%.*s", (int)used, spelled);
}

const char *vc_spell_number(vicinal_number number, char *text, size_t size) {
    VC_USE_C_LOCALE;
    if (number.kind == VICINAL_NUMBER_INTEGER) {
        snprintf(text, size, "%lld", (long long)number.as.integer);
    } else if (number.kind == VICINAL_NUMBER_UNSIGNED) {
        snprintf(text, size, "%llu", (unsigned long long)number.as.unsigned_integer);
    } else {
        snprintf(text, size, "%.15g", number.as.real);
        if (vc_strtod(text, NULL) != number.as.real) {
            snprintf(text, size, "%.17g", number.as.real);
        }
    }
    return text;
}

/* The bytes of the UTF-8 character at `text`, or 0 if it is not one. */
static int character_length(const unsigned char *text) {
    const int length = text[0] < 0x80   ? 1
                       : text[0] < 0xc2 ? 0
                       : text[0] < 0xe0 ? 2
                       : text[0] < 0xf0 ? 3
                       : text[0] < 0xf5 ? 4
                                        : 0;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 0;
        }
    }
    /* Not spelled too long, nor half of a pair of UTF-16, nor past the last character. */
    const int lead = length > 2 ? text[0] << 8 | text[1] : 0xe0a0;
    return lead < 0xe0a0 || (lead >= 0xeda0 && lead < 0xee00) ||
                   (lead >= 0xf000 && lead < 0xf090) || lead >= 0xf490
               ? 0
               : length;
}

void vc_quote_json(const char *text, char *to) {
    *to++ = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const int length = character_length(at);
        if (length == 0 || *at < ' ' || *at == '"' || *at == '\\') {
            to += snprintf(to, sizeof "\\u0000", "\\u%04x", *at++);
        } else {
            memcpy(to, at, (size_t)length);
            to += length;
            at += length;
        }
    }
    memcpy(to, "\"", 2);
}

bool vc_is_among(const char *word, const char *words) {
    for (size_t length = 0; word && words && *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length && length == strlen(word) && strncasecmp(words, word, length) == 0) {
            return true;
        }
    }
    return false;
}
