#include "io/text.h"

#include <stdlib.h>
#include <string.h>

static size_t narrow_utf16(unsigned char *text, size_t length) {
    const bool is_little = text[0] == 0xff;
    size_t used = 0;
    for (size_t i = 2; i + 1 < length; i += 2) {
        const unsigned unit = text[i + !is_little] | (unsigned)text[i + is_little] << 8;
        text[used++] = unit < 0x80      ? (unsigned char)unit
                       : unit == 0x2212 ? '-'
                       : unit == 0xa0   ? ' '
                                        : '?';
    }
    return used;
}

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

char *io_read_text(io_input *input, io_error *error) {
    char *text = io_allocate((size_t)input->size + 2, error);
    if (!text) {
        return NULL;
    }
    size_t length = fread(text, 1, (size_t)input->size, input->file);
    if (length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        length = narrow_utf16((unsigned char *)text, length);
        text[length] = '\0';
    }
    length = normalize(text, length);
    if (ferror(input->file)) {
        io_cannot_read(input->path, error);
    } else if (memchr(text, '\0', length)) {
        io_set_error(error, false, "%s begins as text, but holds zero bytes", input->path);
    } else {
        text[length] = '\n';
        text[length + 1] = '\0';
        return text;
    }
    free(text);
    return NULL;
}
