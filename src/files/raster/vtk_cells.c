/* The cells of a VTK array: numbers as text, or bytes after a header, in base64 or raw, and perhaps
 * compressed in blocks by zlib. */
#include "files/packed.h"
#include "files/raster/vtk.h"
#include "files/text/text.h"
#include "files/whole.h"

#include <stdlib.h>

/* Decodes in place, and returns the number of bytes. The text may be several runs, each with its
 * own padding. */
static int64_t decode_base64(char *text, int64_t size) {
    int8_t values[256];
    memset(values, -1, sizeof values);
    for (int i = 0; i < 64; i++) {
        values[(uint8_t)io_base64_digits[i]] = (int8_t)i;
    }
    int64_t count = 0;
    uint32_t held = 0;
    int bits = 0;
    for (int64_t i = 0; i < size && text[i] != '<'; i++) {
        const int8_t value = values[(uint8_t)text[i]];
        held = value >= 0 ? held << 6 | (uint32_t)value : held;
        bits = value >= 0 ? bits + 6 : text[i] == '=' ? 0 : bits;
        if (bits >= 8) {
            bits -= 8;
            text[count++] = (char)(held >> bits);
        }
    }
    return count;
}

/* Too large for any file if it lies beyond the end. */
static int64_t header_word(const io_vtk_coding *coding, const char *data, int64_t size,
                           int64_t index) {
    const uint64_t bits = index < size / coding->word
                              ? vc_read_bits(data + index * coding->word, coding->word)
                              : UINT64_MAX;
    const uint64_t word = coding->is_swapped ? vc_swap_bytes(bits, coding->word) : bits;
    return (int64_t)(word < 1ULL << 56 ? word : 1ULL << 56);
}

/* The header has the number of blocks, the plain sizes of a block and of a shorter last one, and
 * each block's stored size. This gives the plain size of all, or −1. Without `cells`, it only
 * checks that the blocks may hold so much. */
static int64_t unpack_blocks(const io_vtk_coding *coding, const char *data, int64_t size,
                             char *cells) {
    const int64_t blocks = header_word(coding, data, size, 0);
    const int64_t plain = header_word(coding, data, size, 1);
    const int64_t last = header_word(coding, data, size, 2);
    if (blocks > size / coding->word - 3) {
        return blocks ? -1 : 0;
    }
    io_packed block = {.bytes = data, .start = (3 + blocks) * coding->word};
    int64_t done = 0;
    for (int64_t i = 0; i < blocks; i++, block.start += block.size) {
        const int64_t count = i + 1 == blocks && last ? last : plain;
        bool is_complete = false;
        block.size = header_word(coding, data, size, 3 + i);
        if (block.size > size - block.start ||
            !(cells ? io_unpack(block, cells + done, count, &is_complete) == count && is_complete
                    : io_may_hold(block, (double)count, (double)count))) {
            return -1;
        }
        done += count;
    }
    return done;
}

/* Gives the bytes of the numbers, up to the first word that is none. Without `cells` it only
 * counts. */
static int64_t parse_numbers(const char *text, vicinal_type type, char *cells) {
    const int size = vc_type_size(type);
    for (int64_t bytes = 0;; bytes += size) {
        char *end = NULL;
        const uint64_t bits = vc_type_is_float(type)    ? vc_value_bits(strtod(text, &end), type)
                              : vc_type_is_signed(type) ? (uint64_t)strtoll(text, &end, 10)
                                                        : strtoull(text, &end, 10);
        if (end == text) {
            return text[strspn(text, " \t\r\n")] ? -1 : bytes;
        }
        if (cells) {
            vc_write_bits(cells + bytes, size, bits);
        }
        text = end;
    }
}

bool io_decode_vtk(const char *path, const io_vtk_coding *coding, char *stored, int64_t size,
                   int64_t count, io_vtk_array *array, io_error *error) {
    const int cell = vc_type_size(array->type);
    if (coding->is_text) {
        io_normalize_text(stored);
    }
    size = coding->is_base64 ? decode_base64(stored, size) : size;
    const int64_t bytes = coding->is_text         ? parse_numbers(stored, array->type, NULL)
                          : coding->is_compressed ? unpack_blocks(coding, stored, size, NULL)
                                                  : header_word(coding, stored, size, 0);
    const bool is_plain = !coding->is_text && !coding->is_compressed;
    if (bytes < 0 && coding->is_text) {
        return IO_FAIL(error, "the array %s of %s holds a word that is no %s", array->name, path,
                       io_vtk_types[array->type]);
    }
    if (bytes < 0 || (count >= 0 && bytes / cell < count) ||
        (is_plain && bytes > size - coding->word)) {
        return io_is_truncated(path, error);
    }
    if (count >= 0 && bytes / cell > count) {
        return IO_FAIL(error, "the array %s of %s holds more numbers than its extent has room for",
                       array->name, path);
    }
    array->bytes = bytes;
    if (!(array->cells = io_hold(path, bytes + 1, size, error))) {
        return false;
    }
    if (coding->is_text) {
        parse_numbers(stored, array->type, array->cells);
    } else if (is_plain) {
        memcpy(array->cells, stored + coding->word, (size_t)bytes);
    } else if (unpack_blocks(coding, stored, size, array->cells) != bytes) {
        return io_is_truncated(path, error);
    }
    for (int64_t at = 0; coding->is_swapped && !coding->is_text && at + cell <= bytes; at += cell) {
        vc_write_bits(array->cells + at, cell,
                      vc_swap_bytes(vc_read_bits(array->cells + at, cell), cell));
    }
    return true;
}
