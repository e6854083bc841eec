/* Detecting a truncated WAV file by the lengths of its RIFF chunks. libsndfile would silently
 * shorten the sound. */
#include "files/format.h"

#include <string.h>

#define HEAD_BYTES 8 /* of a chunk: its name and its length */

static uint64_t read_number(const unsigned char *bytes, int count, bool is_big_endian) {
    uint64_t number = 0;
    for (int i = 0; i < count; i++) {
        number = number << 8 | bytes[is_big_endian ? i : count - 1 - i];
    }
    return number;
}

/* A recorder that could not seek back leaves a length near the largest 32-bit number, signed or
 * unsigned. */
static bool is_placeholder(uint64_t length) {
    return (length & INT32_MAX) >= 0x7fff0000 || length == 0x80000000;
}

bool io_riff_is_whole(const io_input *input) {
    FILE *file = input->file;
    unsigned char head[HEAD_BYTES + 16] = {0};
    if (vc_read_at(file, 0, head, 4) != 4 || memcmp(head, "fLaC", 4) == 0) {
        return true;
    }
    const bool is_big_endian = memcmp(head, "RIFX", 4) == 0;
    uint64_t wide_length = 0; /* of the samples, as RF64 states it */
    for (int64_t at = 12; vc_read_at(file, at, head, sizeof head) >= HEAD_BYTES;) {
        const uint64_t length = read_number(head + 4, 4, is_big_endian);
        at += HEAD_BYTES;
        if (memcmp(head, "ds64", 4) == 0) {
            wide_length = read_number(head + HEAD_BYTES + 8, 8, false);
        } else if (memcmp(head, "data", 4) == 0) {
            const uint64_t stated = is_placeholder(length) ? wide_length : length;
            return stated <= (uint64_t)(input->size - at);
        }
        at += (int64_t)(length + length % 2);
    }
    return true; /* the library reports a file with no samples */
}
