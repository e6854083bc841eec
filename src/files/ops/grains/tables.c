/* A table has a row for each grain, and its columns go by their names. A .npy holds the array that
 * the library takes. The library judges the values; this file only refuses what it cannot place. */
#include "files/ops/grains/tables.h"

#include "base/elementary.h"
#include "files/job/budget.h"

#define NAME_SIZE 64
#define MOST_RADIANS 6.3

/* Names are compared without their case, blanks and punctuation. */
#define LABEL_NAMES "label grain grainid featureid id"
#define ENERGY_NAMES "storedenergy energy h"

static const char *const quaternion_names[][4] = {{"qw", "qx", "qy", "qz"},
                                                  {"quatw", "quatx", "quaty", "quatz"},
                                                  {"q0", "q1", "q2", "q3"},
                                                  {"w", "x", "y", "z"}};

/* The last two are DREAM.3D's, which are in radians. */
enum { FIRST_IN_RADIANS = 2 };
static const char *const euler_names[][3] = {
    {"phi1", "phi", "phi2"},
    {"euler1", "euler2", "euler3"},
    {"avgeulerangles0", "avgeulerangles1", "avgeulerangles2"},
    {"eulerangles0", "eulerangles1", "eulerangles2"}};

typedef enum angle_unit { NO_UNIT, DEGREES, RADIANS } angle_unit;

typedef struct grain_table {
    io_job *job;
    io_reader *reader;
    char names[IO_MAX_NAMES][NAME_SIZE]; /* in their plain form, without a unit of angles */
    angle_unit units[IO_MAX_NAMES];
    int label_column, first_label; /* the label that a 0 in that column stands for */
    int columns[4], column_count;
    angle_unit unit; /* of Euler angles; none for any other values */
} grain_table;

/* Keeps letters and digits, and spells out the Greek phi and the degree sign. */
static void simplify_name(const char *name, char plain[NAME_SIZE]) {
    static const char *const signs[][2] = {
        {"\xcf\x86", "phi"}, {"\xcf\x95", "phi"}, {"\xce\xa6", "phi"}, {"\xb0", "deg"}};
    size_t used = 0;
    for (; *name && used + 4 < NAME_SIZE; name++) {
        const char letter = (char)(*name | 0x20);
        if ((letter >= 'a' && letter <= 'z') || (*name >= '0' && *name <= '9')) {
            plain[used++] = letter;
        }
        for (int i = 0; i < VC_COUNT(signs); i++) {
            if (strncmp(name, signs[i][0], strlen(signs[i][0])) == 0) {
                memcpy(plain + used, signs[i][1], 3);
                used += 3;
            }
        }
    }
    plain[used] = '\0';
}

static angle_unit cut_unit(char *name) {
    for (; *name; name++) {
        const angle_unit unit = vc_is_among(name, "deg degree degrees")   ? DEGREES
                                : vc_is_among(name, "rad radian radians") ? RADIANS
                                                                          : NO_UNIT;
        if (unit) {
            *name = '\0';
            return unit;
        }
    }
    return NO_UNIT;
}

/* The column with the earliest of the blank-separated names; or −1. */
static int find_column(const grain_table *t, const char *names) {
    for (size_t length = 0; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        for (int i = 0; i < IO_MAX_NAMES; i++) {
            if (strlen(t->names[i]) == length && strncmp(t->names[i], names, length) == 0) {
                return i;
            }
        }
    }
    return -1;
}

static bool find_columns(grain_table *t, const char *const *names, int count) {
    t->column_count = count;
    for (int i = 0; i < count; i++) {
        if ((t->columns[i] = find_column(t, names[i])) < 0) {
            return false;
        }
    }
    return true;
}

static bool find_labels(grain_table *t, const io_reader *input) {
    const int material = input->counts_from_zero ? find_column(t, "material") : -1;
    const bool goes_by_material = material >= 0 && find_column(t, "label") < 0;
    t->label_column = goes_by_material ? material : find_column(t, LABEL_NAMES);
    t->first_label = goes_by_material;
    return t->label_column >= 0 ||
           IO_MISUSE(&t->job->error, "%s needs a column named label%s, to say whose each row is",
                     t->reader->path, input->counts_from_zero ? " or material" : "");
}

/* The option and the three names must not contradict one another. */
static bool settle_unit(grain_table *t, angle_unit implied) {
    const char *text = io_option(t->job, "euler_unit");
    if (text && !vc_is_among(text, "degrees radians")) {
        return IO_MISUSE(&t->job->error, "--euler-unit must be degrees or radians, not '%s'", text);
    }
    t->unit = !text ? NO_UNIT : vc_is_among(text, "degrees") ? DEGREES : RADIANS;
    for (int i = 0; i < 3; i++) {
        const angle_unit named = t->units[t->columns[i]];
        if (named && t->unit && named != t->unit) {
            return IO_MISUSE(&t->job->error, "the column '%s' of %s contradicts %s",
                             t->reader->names[t->columns[i]], t->reader->path,
                             text ? VC_OPTION_MARK "euler_unit" : "the unit of another angle");
        }
        t->unit = named ? named : t->unit;
    }
    t->unit = t->unit ? t->unit : implied;
    return t->unit || IO_MISUSE(&t->job->error,
                                "%s does not name the unit of its Euler angles: pass "
                                "--euler-unit=degrees or --euler-unit=radians",
                                t->reader->path);
}

static bool find_orientations(grain_table *t) {
    for (int i = 0; i < VC_COUNT(quaternion_names); i++) {
        if (find_columns(t, quaternion_names[i], 4)) {
            return !io_option(t->job, "euler_unit") ||
                   IO_MISUSE(&t->job->error, "--euler-unit does not apply: %s has quaternions",
                             t->reader->path);
        }
    }
    for (int i = 0; i < VC_COUNT(euler_names); i++) {
        if (find_columns(t, euler_names[i], 3)) {
            return settle_unit(t, i >= FIRST_IN_RADIANS ? RADIANS : NO_UNIT);
        }
    }
    return IO_MISUSE(&t->job->error,
                     "%s needs columns named qw, qx, qy and qz for quaternions, or phi1, Phi and "
                     "phi2 for Bunge's Euler angles",
                     t->reader->path);
}

static bool find_energy(grain_table *t) {
    return find_columns(t, (const char *const[]){ENERGY_NAMES}, 1) ||
           IO_MISUSE(&t->job->error, "%s needs a column named stored_energy", t->reader->path);
}

static bool check_names_differ(const grain_table *t) {
    for (int i = 0; i <= t->column_count; i++) {
        const int column = i < t->column_count ? t->columns[i] : t->label_column;
        for (int other = column + 1; other < IO_MAX_NAMES; other++) {
            if (strcmp(t->names[other], t->names[column]) == 0) {
                return IO_MISUSE(&t->job->error, "%s has two columns named '%s'", t->reader->path,
                                 t->reader->names[column]);
            }
        }
    }
    return true;
}

static bool take_heading(grain_table *t, const io_reader *input, int width) {
    for (int i = 0; i < vc_min(t->reader->layout.cols, IO_MAX_NAMES); i++) {
        simplify_name(t->reader->names[i], t->names[i]);
        t->units[i] = cut_unit(t->names[i]);
    }
    if (find_column(t, "storedenergy") >= 0 && !io_option(t->job, "stored_energy")) {
        io_remark(t->job, true, "the stored energies in %s are unused: --stored-energy reads them",
                  t->reader->path);
    }
    return (width == 4 ? find_orientations(t) : find_energy(t)) && find_labels(t, input) &&
           check_names_differ(t);
}

static bool take_values(const grain_table *t, const double *row, double values[4]) {
    double degrees[3] = {0};
    for (int i = 0; i < t->column_count; i++) {
        values[i] = row[t->columns[i]];
        const bool is_too_wide = t->unit == RADIANS && fabs(values[i]) > MOST_RADIANS;
        if (!isfinite(values[i]) || is_too_wide) {
            return IO_MISUSE(&t->job->error, "%s: '%s' of %s %.0f is %s", t->reader->path,
                             t->reader->names[t->columns[i]], t->reader->names[t->label_column],
                             row[t->label_column],
                             isfinite(values[i]) ? "more than a full turn in radians"
                                                 : "empty, or not a finite number");
        }
    }
    for (int i = 0; t->unit && i < 3; i++) {
        degrees[i] = t->unit == RADIANS ? values[i] * (180 / VC_PI) : values[i];
    }
    if (t->unit) {
        vicinal_euler_orientation(degrees, values);
    }
    return true;
}

static bool is_empty_row(const grain_table *t, const double *row) {
    bool is_empty = isnan(row[t->label_column]);
    for (int i = 0; i < t->column_count; i++) {
        is_empty = is_empty && isnan(row[t->columns[i]]);
    }
    return is_empty;
}

/* The labels of the grid. */
typedef struct label_set {
    const io_reader *input;
    uint8_t *occurs; /* for each label below `count` */
    int64_t count;
} label_set;

/* Rows of labels that do not occur are passed over. A label may repeat with the same values, as it
 * does in a table of --stats. */
static bool place_row(const grain_table *t, const double *row, const label_set *set, int width,
                      double *entries) {
    const char *path = t->reader->path;
    const double label = row[t->label_column] + t->first_label;
    double values[4];
    if (!(label >= 0 && label <= UINT32_MAX && label == floor(label))) {
        return IO_MISUSE(&t->job->error,
                         "%s: a row's '%s' is %g, but must be a whole number from 0", path,
                         t->reader->names[t->label_column], row[t->label_column]);
    }
    if (label == 0 && set->input->counts_from_zero && !set->occurs[0] &&
        strcmp(t->names[t->label_column], "label") != 0) {
        return IO_MISUSE(&t->job->error,
                         "'%s' in %s counts from 0: name it material if it is the material of %s, "
                         "or label if it is 1 more",
                         t->reader->names[t->label_column], path, set->input->path);
    }
    if (label >= (double)set->count || !set->occurs[(int64_t)label]) {
        return true;
    }
    if (!take_values(t, row, values)) {
        return false;
    }
    double *entry = entries + (int64_t)label * width;
    const bool is_new = isnan(*entry);
    for (int i = 0; i < width; i++) {
        if (!is_new && entry[i] != values[i]) {
            return IO_MISUSE(&t->job->error, "%s has different rows for %s %.0f", path,
                             t->reader->names[t->label_column], row[t->label_column]);
        }
        entry[i] = values[i];
    }
    return true;
}

static double *make_entries(io_job *job, int64_t count, int width, io_by_label *table) {
    const size_t bytes = (size_t)(count * width) * sizeof(double);
    double *entries = io_afford(job, 2 * (double)bytes, "an entry for each label up to the largest")
                          ? io_keep(job, bytes + 1)
                          : NULL;
    for (int64_t i = 0; entries && i < count * width; i++) {
        entries[i] = NAN;
    }
    table->values = entries;
    table->count = count;
    table->array = vicinal_host_view(entries, VICINAL_FLOAT64, count, width);
    return entries;
}

static bool read_rows(io_job *job, const label_set *set, int width, io_by_label *table) {
    io_reader *reader = table->reader;
    grain_table t = {.job = job, .reader = reader};
    double *row = io_keep(job, (size_t)reader->layout.cols * sizeof *row);
    double *entries = row && take_heading(&t, set->input, width)
                          ? make_entries(job, set->count, width, table)
                          : NULL;
    bool ok = entries;
    for (int64_t i = 0; ok && i < reader->layout.rows; i++) {
        ok = io_read_rows(reader, 0, i, 1, row, NULL, &job->error) &&
             (is_empty_row(&t, row) || place_row(&t, row, set, width, entries));
    }
    for (int64_t label = 0; ok && label < set->count; label++) {
        ok = !set->occurs[label] || !isnan(entries[label * width]) ||
             IO_MISUSE(&job->error, "%s has no row for the %s %lld of %s", reader->path,
                       t.first_label ? "material" : "label", (long long)(label - t.first_label),
                       set->input->path);
    }
    return ok;
}

static bool read_array(io_job *job, int width, io_by_label *table) {
    io_reader *reader = table->reader;
    const io_layout *layout = &reader->layout;
    if (io_option(job, "euler_unit") && width == 4) {
        return IO_MISUSE(&job->error, "--euler-unit does not apply: %s is an array", reader->path);
    }
    if (layout->axes != 1 + (width > 1) || (width > 1 && layout->cols != width)) {
        return IO_MISUSE(&job->error, "%s must have the shape (labels,%s)", reader->path,
                         width > 1 ? " 4" : "");
    }
    const int64_t count = layout->rows * layout->cols;
    double *entries = make_entries(job, count / width, width, table);
    if (!entries ||
        (count && !io_read_rows(reader, 0, 0, layout->rows, entries, NULL, &job->error))) {
        return false;
    }
    for (int64_t i = count - 1; i >= 0; i--) { /* from the end, since cells only widen */
        entries[i] = io_cell_value(reader, entries, i);
    }
    return true;
}

/* It leaves out a 0 that is no grain. */
static bool list_labels(io_job *job, const io_labels *labels, label_set *set) {
    const int64_t cells = io_label_count(labels);
    uint32_t largest = 0;
    for (int64_t i = 0; i < cells; i++) {
        largest =
            labels->cells[i] > largest && !io_is_masked(labels, i) ? labels->cells[i] : largest;
    }
    set->count = (int64_t)largest + 1;
    set->occurs = io_keep(job, (size_t)set->count);
    for (int64_t i = 0; set->occurs && i < cells; i++) {
        if (!io_is_masked(labels, i)) {
            set->occurs[labels->cells[i]] = labels->cells[i] || labels->zero == VICINAL_ZERO_GRAIN;
        }
    }
    return set->occurs;
}

static bool read_table(io_job *job, const char *name, const label_set *set, int width,
                       io_by_label *table) {
    if (!table->path) {
        return true;
    }
    table->reader = io_open_path(job, table->path,
                                 (io_read_options){.lists_grains = true, .has_remarks = true});
    if (!table->reader) {
        return false;
    }
    const bool is_array = io_has_extension(table->path, "npy");
    if (vc_type_is_complex(table->reader->layout.type) || (!table->reader->is_text && !is_array)) {
        return IO_MISUSE(&job->error,
                         "%s must be a table such as a .csv, or a .npy of real numbers",
                         table->path);
    }
    if (!(is_array ? read_array(job, width, table) : read_rows(job, set, width, table))) {
        return false;
    }
    io_pass(job, (vicinal_option){name, .array = &table->array});
    return true;
}

bool io_read_grain_tables(io_job *job, const io_reader *input, const io_labels *labels,
                          io_grain_tables *tables) {
    label_set set = {.input = input};
    return (!tables->orientations.path && !tables->stored_energy.path) ||
           (list_labels(job, labels, &set) &&
            read_table(job, "orientations", &set, 4, &tables->orientations) &&
            read_table(job, "stored_energy", &set, 1, &tables->stored_energy));
}

static void find_table(io_job *job, const char *name, int width, io_by_label *table) {
    const vicinal_option option = io_passed(job, name);
    if (option.array) {
        table->values = option.array->data;
        table->count = option.array->rows * option.array->cols / width;
    } else if (option.text) {
        table->path = option.text;
        io_pass(job, (vicinal_option){.name = name});
    }
}

void io_find_grain_tables(io_job *job, io_grain_tables *tables) {
    tables->are_random = vc_is_among(io_option(job, "orientations"), "random");
    if (!tables->are_random) {
        find_table(job, "orientations", 4, &tables->orientations);
    }
    find_table(job, "stored_energy", 1, &tables->stored_energy);
}

void io_close_grain_tables(io_grain_tables *tables) {
    io_close(tables->orientations.reader);
    io_close(tables->stored_energy.reader);
}
