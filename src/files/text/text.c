#include "files/text/text.h"

#include "files/whole.h"

#include <iconv.h>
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

/* It frees `wide`. */
static char *from_utf16(const char *path, char *wide, size_t *length, io_error *error) {
    size_t room = *length / 2 * 3;
    char *text = io_hold(path, (int64_t)room + 2, (int64_t)*length, error);
    char *from = wide;
    char *to = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool is_open = (intptr_t)converter != -1;
    if (text && (!is_open || iconv(converter, &from, length, &to, &room) == (size_t)-1)) {
        io_set_error(error, false, "cannot read %s: its UTF-16 fails at byte %td", path,
                     from - wide);
        free(text);
        to = text = NULL;
    }
    if (is_open) {
        iconv_close(converter);
    }
    free(wide);
    *length = text ? (size_t)(to - text) : 0;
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

void io_normalize_text(char *text) { memcpy(text + normalize(text, strlen(text)), "\n", 2); }

char *io_read_text(io_input *input, io_error *error) {
    char *text = io_read_utf8(input, error);
    if (text) {
        io_normalize_text(text);
    }
    return text;
}
