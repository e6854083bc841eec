/* Printing numbers with the fewest digits that read back the same, and JSON strings. */
#include "files/text/print.h"

#include "base/cell.h"
#include "base/os_stdio.h"
#include "base/spelling.h"

#include <stdlib.h>

void io_print_cell(FILE *file, uint64_t bits, vicinal_type type) {
    const double value = vc_bits_value(bits, type);
    if (type == VICINAL_UINT64 || type == VICINAL_INT64) { /* a double would round them */
        fprintf(file, type == VICINAL_INT64 ? "%lld" : "%llu", (long long)bits);
        return;
    }
    if (!vc_type_is_float(type) || isnan(value)) {
        fprintf(file, "%.0f", isnan(value) ? NAN : value);
        return;
    }
    char text[40];
    for (int digits = type == VICINAL_FLOAT32 ? 7 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (vc_value_bits(strtod(text, NULL), type) == bits) {
            break;
        }
    }
    fputs(text, file);
}

/* Steele and White's method: it writes digits of rest / 2^bits until they differ from it by less
 * than half a unit of `rest`. Rounding the last digit up cannot carry, since fewer digits would
 * then have sufficed. */
static char *put_fraction(char *to, unsigned __int128 rest, int bits) {
    const unsigned __int128 one = (unsigned __int128)1 << bits;
    for (unsigned __int128 unit = 10;; unit *= 10) {
        rest *= 10;
        const int digit = (int)(rest >> bits);
        rest &= one - 1;
        if (2 * rest < unit || 2 * (one - rest) < unit) {
            *to++ = (char)('0' + digit + (2 * rest > one));
            return to;
        }
        *to++ = (char)('0' + digit);
    }
}

void io_print_number(FILE *file, double value) {
    const double size = fabs(value);
    if (value == 0) {
        vc_put_text(signbit(value) ? "-0.0" : "0", file); /* JSON's -0 is read as an integer */
        return;
    }
    if (!(size >= 1e-5 && size < 0x1p53)) {
        io_print_cell(file, vc_double_bits(value), VICINAL_FLOAT64);
        return;
    }
    char text[48];
    char *end = text + 20;
    char *start = end;
    uint64_t whole = (uint64_t)size;
    const double fraction = size - (double)whole;
    do {
        *--start = (char)('0' + whole % 10);
        whole /= 10;
    } while (whole);
    if (value < 0) {
        *--start = '-';
    }
    if (fraction > 0) {
        const int bits = 53 - vc_exponent_above(size);
        *end++ = '.';
        end = put_fraction(end, (uint64_t)(fraction * vc_power_of_two(bits)), bits);
    }
    while (start < end) {
        vc_put_char(*start++, file);
    }
}

void io_print_json(FILE *file, const char *text) {
    char room[256];
    const size_t size = 6 * strlen(text) + 3;
    char *quoted = size <= sizeof room ? room : malloc(size);
    if (quoted) {
        vc_quote_json(text, quoted);
    }
    vc_put_text(quoted ? quoted : "null", file);
    if (quoted != room) {
        free(quoted);
    }
}
