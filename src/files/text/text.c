/* Reading a whole text file as UTF-8, and normalizing its line ends and lookalike characters. */
#include "files/text/text.h"

#include "files/whole.h"

#include <stdlib.h>
#include <string.h>

static size_t normalize(char *text, size_t length) {
    static const char *const twins[][2] = {{"\r\n", "\n"},       {"\r", "\n"},
                                           {"\xef\xbb\xbf", ""}, {"\xe2\x88\x92", "-"},
                                           {"\xc2\xa0", " "},    {"\x1a", ""}};
    size_t used = 0;
    for (size_t i = 0; i < length;) {
        size_t twin = 0;
        const size_t count = (signed char)text[i] < ' ' ? sizeof twins / sizeof *twins : 0;
        while (twin < count && strncmp(text + i, twins[twin][0], strlen(twins[twin][0])) != 0) {
            twin++;
        }
        if (twin == count) {
            text[used++] = text[i++];
            continue;
        }
        i += strlen(twins[twin][0]);
        if (twins[twin][1][0]) {
            text[used++] = twins[twin][1][0];
        }
    }
    return used;
}

bool io_is_utf16(const void *head) {
    return memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0;
}

/* The 16-bit unit at byte `at`, in the byte order that the text's mark states. */
static uint32_t unit_at(const char *wide, size_t at) {
    const bool is_big_endian = wide[0] == '\xfe';
    return (uint32_t)(uint8_t)wide[at + !is_big_endian] << 8 | (uint8_t)wide[at + is_big_endian];
}

/* Returns the bytes of the character at byte `at`, or 0 for a lone surrogate or a cut unit. */
static size_t decode_utf16(const char *wide, size_t at, size_t length, uint32_t *code) {
    if (length - at < 2) {
        return 0;
    }
    *code = unit_at(wide, at);
    if (*code < 0xd800 || *code > 0xdfff) {
        return 2;
    }
    if (*code >= 0xdc00 || length - at < 4 || unit_at(wide, at + 2) >> 10 != 0xdc00 >> 10) {
        return 0;
    }
    *code = 0x10000 + ((*code & 0x3ff) << 10 | (unit_at(wide, at + 2) & 0x3ff));
    return 4;
}

/* Returns the bytes that it wrote. */
static size_t encode_utf8(uint32_t code, char *to) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    to[0] = (char)(leads[trailing] | code >> 6 * trailing);
    for (int i = 1; i <= trailing; i++) {
        to[i] = (char)(0x80 | (code >> 6 * (trailing - i) & 0x3f));
    }
    return (size_t)trailing + 1;
}

/* It frees `wide`, which begins with a byte order mark. */
static char *from_utf16(const char *path, char *wide, size_t *length, io_error *error) {
    char *text = io_hold(path, (int64_t)(*length / 2 * 3) + 2, (int64_t)*length, error);
    size_t used = 0;
    for (size_t at = 2; text && at < *length;) {
        uint32_t code = 0;
        const size_t bytes = decode_utf16(wide, at, *length, &code);
        if (bytes) {
            used += encode_utf8(code, text + used);
            at += bytes;
        } else {
            io_set_error(error, false, "cannot read %s: its UTF-16 fails at byte %zu", path, at);
            free(text);
            text = NULL;
        }
    }
    free(wide);
    *length = text ? used : 0;
    return text;
}

char *io_read_utf8(io_input *input, io_error *error) {
    char *text = io_hold(input->path, input->size + 2, 0, error);
    size_t length = text ? fread(text, 1, (size_t)input->size, input->file) : 0;
    if (length >= 2 && io_is_utf16(text)) {
        text = from_utf16(input->path, text, &length, error);
    }
    if (!text) {
        return NULL;
    }
    if (ferror(input->file)) {
        io_cannot_read(input->path, error);
    } else if (memchr(text, '\0', length)) {
        io_set_error(error, false, "%s begins as text, but holds zero bytes", input->path);
    } else {
        return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? memmove(text, text + 3, length - 2) : text;
    }
    free(text);
    return NULL;
}

void io_normalize_text(char *text) { text[normalize(text, strlen(text))] = '\0'; }

void io_normalize_file(char *text) { memcpy(text + normalize(text, strlen(text)), "\n", 2); }

char *io_read_text(io_input *input, io_error *error) {
    char *text = io_read_utf8(input, error);
    if (text) {
        io_normalize_file(text);
    }
    return text;
}
