/* Rewriting the mark of missing cells, and the type of cells, on their way into a file. */
#include "files/output/missing.h"

#include "base/number.h"

#define NUMBER_SIZE 32

static const char *spell(vicinal_number number, char text[NUMBER_SIZE]) {
    if (number.kind == VICINAL_NUMBER_REAL) {
        snprintf(text, NUMBER_SIZE, "%.15g", number.as.real);
    } else if (number.kind == VICINAL_NUMBER_INTEGER) {
        snprintf(text, NUMBER_SIZE, "%lld", (long long)number.as.integer);
    } else {
        snprintf(text, NUMBER_SIZE, "%llu", (unsigned long long)number.as.unsigned_integer);
    }
    return text;
}

bool io_cannot_state_missing(const io_writer *writer, io_error *error) {
    const bool offers_floats =
        writer->options.may_convert && !vc_type_is_float(writer->layout.type);
    return IO_MISUSE(
        error,
        "the result has missing cells, which %s cannot state for %s: write .tif, %sor "
        "choose their value with --result-nodata",
        writer->shown, vicinal_type_name(writer->layout.type),
        offers_floats ? "pass " VC_OPTION_MARK "dtype=float32 or float64 to make them NaN, " : "");
}

/* The color of missing cells goes with them to their new value. */
static void move_color(io_palette *palette, double from, double to) {
    if (from >= 0 && from < palette->count && to >= 0 && to < palette->count && from != to) {
        memcpy(palette->colors[(int)to], palette->colors[(int)from], sizeof *palette->colors);
        palette->colors[(int)from][3] = UINT8_MAX;
    }
}

bool io_marks_begin(io_marks *marks, io_writer *writer, io_error *error) {
    io_layout *layout = &writer->layout;
    vicinal_number *chosen = &writer->options.result_nodata;
    char text[NUMBER_SIZE];
    *marks = (io_marks){.type = layout->type, .palette = layout->palette};
    if (vc_type_is_complex(layout->type)) {
        layout->nodata.kind = VICINAL_NUMBER_NONE;
        return !chosen->kind ||
               IO_MISUSE(error,
                         "--result-nodata does not apply to complex results, which hold NaN");
    }
    layout->nodata = marks->nodata = io_stored_nodata(layout->nodata, layout->type);
    if (writer->options.type && writer->options.type != layout->type) {
        layout->type = writer->options.type;
        layout->palette.count = 0;
    }
    if (vc_type_is_float(layout->type) && layout->nodata.kind) {
        layout->nodata = vicinal_real(NAN);
    }
    if (!chosen->kind) {
        return true;
    }
    layout->nodata = io_stored_nodata(*chosen, layout->type);
    if (!layout->nodata.kind) {
        return IO_MISUSE(error, "--result-nodata is %s, which a result of %s cannot hold",
                         spell(*chosen, text), vicinal_type_name(layout->type));
    }
    if (isnan(io_number_value(*chosen))) {
        chosen->kind = VICINAL_NUMBER_NONE; /* that is what floats hold anyway */
    }
    marks->chosen = *chosen;
    move_color(&layout->palette, io_number_value(marks->nodata), io_number_value(*chosen));
    return true;
}

bool io_marks_adapt(io_marks *marks, io_writer *writer, io_error *error) {
    io_layout *layout = &writer->layout;
    if (writer->missing == IO_DRAWS_MISSING) {
        const bool is_level = io_stored_nodata(marks->chosen, VICINAL_UINT8).kind;
        /* A command may itself have marked its cells with the user's value, as apply does. */
        if (marks->chosen.kind && !is_level &&
            io_number_value(marks->nodata) != io_stored_value(marks->chosen, marks->type)) {
            return IO_MISUSE(error,
                             "%s is a picture of levels, so --result-nodata must be from 0 to 255",
                             writer->shown);
        }
        writer->options.result_nodata.kind = is_level ? marks->chosen.kind : VICINAL_NUMBER_NONE;
        marks->chosen.kind = VICINAL_NUMBER_NONE;
        memcpy(layout->palette.colors, marks->palette.colors, sizeof layout->palette.colors);
        layout->nodata = vc_type_is_float(layout->type) ? vicinal_real(NAN) : marks->nodata;
    }
    uint64_t given = 0;
    uint64_t stored = 0;
    const bool is_marked = vc_number_bits(marks->nodata, marks->type, &given);
    marks->rewrites = layout->type != marks->type ||
                      is_marked != vc_number_bits(layout->nodata, layout->type, &stored) ||
                      given != stored;
    return true;
}

/* The value that marks missing cells of one type. Floats are compared as numbers, so that −0 equals
 * 0. Integers are compared by their bits, so that all 64 count. */
typedef struct mark {
    bool is_set;
    uint64_t bits;
} mark;

static mark mark_of(vicinal_number number, vicinal_type type) {
    mark m = {0};
    m.is_set = vc_number_bits(number, type, &m.bits);
    m.bits = m.is_set || !vc_type_is_float(type) ? m.bits : vc_value_bits(NAN, type);
    return m;
}

VC_INLINE bool has_mark(uint64_t bits, vicinal_type type, mark m) {
    return type == VICINAL_FLOAT32
               ? vc_bits_float((uint32_t)bits) == vc_bits_float((uint32_t)m.bits)
           : type == VICINAL_FLOAT64
               ? vc_bits_double(bits) == vc_bits_double(m.bits)
               : m.is_set & vc_bits_are_nodata(bits, vc_type_size(type), UINT64_MAX, m.bits);
}

VC_INLINE bool holds_mark(const char *cells, int64_t count, vicinal_type type, mark m) {
    const int size = vc_type_size(type);
    uint8_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        found |= has_mark(vc_read_bits(cells + i * size, size), type, m);
    }
    return found;
}

enum { COLLIDES = 1, ROUNDS = 2 };

/* Converts cells and replaces their mark. Returns COLLIDES if a valid cell equals the new mark,
 * plus ROUNDS if one loses precision. */
VC_INLINE int rewrite(const char *restrict cells, vicinal_type from, mark old, char *restrict out,
                      vicinal_type to, mark new, int64_t count) {
    const int size = vc_type_size(from);
    const int new_size = vc_type_size(to);
    const bool may_round = to == VICINAL_FLOAT32 && size > 2 && !vc_type_is_float(from);
    uint8_t collides = 0;
    uint8_t rounds = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = vc_read_bits(cells + i * size, size);
        const bool is_missing = has_mark(bits, from, old) | vc_bits_are_nan(bits, from);
        const uint64_t stored = from == to ? bits : vc_value_bits(vc_bits_value(bits, from), to);
        collides |= !is_missing & has_mark(stored, to, new);
        rounds |=
            may_round & !is_missing & (vc_bits_value(stored, to) != vc_bits_value(bits, from));
        vc_write_bits(out + i * new_size, new_size, is_missing ? new.bits : stored);
    }
    return collides * COLLIDES + rounds * ROUNDS;
}

static bool rewrite_cells(io_marks *marks, const io_writer *writer, const char *cells,
                          int64_t count, io_error *error) {
    const vicinal_type to = writer->layout.type;
    const mark old = mark_of(marks->nodata, marks->type);
    const mark new = mark_of(writer->layout.nodata, to);
    char text[NUMBER_SIZE];
    int faults = 0;
    if (!io_grow(&marks->cells, &marks->room, count, vicinal_type_size(to), error)) {
        return false;
    }
#define REWRITE(from)                                                                              \
    faults = to == VICINAL_FLOAT32                                                                 \
                 ? rewrite(cells, from, old, marks->cells, VICINAL_FLOAT32, new, count)            \
             : to == VICINAL_FLOAT64                                                               \
                 ? rewrite(cells, from, old, marks->cells, VICINAL_FLOAT64, new, count)            \
                 : rewrite(cells, from, old, marks->cells, from, new, count)
    VC_WITH_TYPE(marks->type, REWRITE)
    if (faults & COLLIDES) {
        return IO_MISUSE(error,
                         "--result-nodata is %s, but so is a valid cell: choose another value",
                         spell(marks->chosen, text));
    }
    return !faults ||
           IO_MISUSE(error,
                     "float32 cannot hold this result's integers exactly: pass --dtype=float64");
}

const void *io_mark_cells(io_marks *marks, const io_writer *writer, const void *cells,
                          int64_t count, io_error *error) {
    if (marks->rewrites && !rewrite_cells(marks, writer, cells, count, error)) {
        return NULL;
    }
    cells = marks->rewrites ? marks->cells : cells;
    const mark stored = mark_of(writer->layout.nodata, vc_part_type(writer->layout.type));
    if (writer->missing == IO_CANNOT_STATE_MISSING && stored.is_set && !marks->has_missing) {
#define SEEK(type) marks->has_missing = holds_mark(cells, count, type, stored)
        VC_WITH_TYPE(writer->layout.type, SEEK)
    }
    return !marks->has_missing || marks->chosen.kind || io_cannot_state_missing(writer, error)
               ? cells
               : NULL;
}

void io_note_unstated(const io_writer *writer, io_note *note) {
    char text[NUMBER_SIZE];
    io_set_note(note, true, "%.100s cannot state its NoData: pass --nodata=%s when you read it",
                writer->shown, spell(writer->options.result_nodata, text));
}
