/* The properties of features: a list of fields, and each feature's values. */
#include "files/format.h"
#include "files/vector/shapes.h"

/* Features mostly list their fields in one order, so the search begins after the last value's. */
int32_t io_find_field(const io_shapes *s, const char *name) {
    const int64_t start = s->value_count ? s->values[s->value_count - 1].field + 1 : 0;
    for (int64_t i = 0; i < s->field_count; i++) {
        const int64_t field = (start + i) % s->field_count;
        if (strcmp(io_field_name(s, field), name) == 0) {
            return (int32_t)field;
        }
    }
    return -1;
}

int32_t io_need_field(io_shapes *s, const char *name, io_error *error) {
    const int32_t found = io_find_field(s, name);
    io_field field = {0};
    if (found >= 0) {
        return found;
    }
    if (!io_grow(&s->fields, &s->field_room, s->field_count + 1, sizeof field, error) ||
        !io_add_word(s, name, &field.name, error)) {
        return -1;
    }
    s->fields[s->field_count] = field;
    return (int32_t)s->field_count++;
}

io_value_kind io_common_kind(io_value_kind a, io_value_kind b) {
    const io_value_kind lower = a < b ? a : b;
    const io_value_kind higher = a < b ? b : a;
    return lower == IO_NULL || lower == higher || (lower == IO_INTEGER && higher == IO_REAL)
               ? higher
               : IO_TEXT;
}

bool io_add_value(io_shapes *s, io_value value, const char *text, io_error *error) {
    if (value.field < 0 ||
        !io_grow(&s->values, &s->value_room, s->value_count + 1, sizeof value, error) ||
        (value.kind >= IO_TEXT && !io_add_word(s, text, &value.as.word, error))) {
        return false;
    }
    s->fields[value.field].kind = io_common_kind(s->fields[value.field].kind, value.kind);
    s->fields[value.field].is_long |=
        value.kind == IO_INTEGER && (value.as.integer < INT32_MIN || value.as.integer > INT32_MAX);
    s->values[s->value_count++] = value;
    return true;
}

static bool add_measure_field(io_shapes *s, const char *name, io_measure measure, int32_t *field,
                              io_error *error) {
    if (io_find_field(s, name) >= 0) {
        return true;
    }
    if ((*field = io_need_field(s, name, error)) < 0) {
        return false;
    }
    io_field *added = &s->fields[*field];
    *added = (io_field){added->name, IO_REAL, measure, .is_implied = true};
    return true;
}

bool io_add_measure_fields(io_shapes *s, bool has_rings, bool has_lines, io_measure_fields *fields,
                           io_error *error) {
    *fields = (io_measure_fields){-1, -1, -1};
    return (!has_rings ||
            (add_measure_field(s, "area", IO_AREA, &fields->area, error) &&
             add_measure_field(s, "perimeter", IO_LENGTH, &fields->perimeter, error))) &&
           (!has_lines || add_measure_field(s, "length", IO_LENGTH, &fields->length, error));
}

bool io_add_measures(io_shapes *s, int64_t feature, const io_measure_fields *fields,
                     io_error *error) {
    const bool is_ring = io_is_ring(s, s->features[feature].first);
    const int32_t wanted[] = {is_ring ? fields->area : -1,
                              is_ring ? fields->perimeter : fields->length};
    bool ok = true;
    for (int i = 0; ok && i < VC_COUNT(wanted); i++) {
        ok = wanted[i] < 0 || io_add_value(s, (io_value){wanted[i], .kind = IO_REAL}, NULL, error);
    }
    return ok;
}

void io_list_name(char list[IO_LIST_SIZE], const char *name) {
    static const char more[] = ", ...";
    const size_t used = strlen(list);
    if (used + strlen(name) + 2 + sizeof more <= IO_LIST_SIZE) {
        snprintf(list + used, IO_LIST_SIZE - used, "%s%s", used ? ", " : "", name);
    } else if (!strstr(list, "...")) {
        snprintf(list + used, IO_LIST_SIZE - used, "%s", used ? more : "...");
    }
}
