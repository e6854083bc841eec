#include "files/raster/mat_choose.h"

#define PATH_SIZE 256
#define MOST_DEPTH 32

typedef struct search {
    const char *wanted; /* or NULL */
    char path[PATH_SIZE];
    char names[600];
    char first[PATH_SIZE], first_outer[PATH_SIZE]; /* of the arrays that match */
    int64_t matches, outer_matches;                /* the second: outside structs and cells */
    double outer_cells, most_inner_cells, all_cells;
    matvar_t *exact; /* the array whose path is the wanted one */
} search;

static double count_of(const matvar_t *variable) {
    double count = variable->dims != NULL;
    for (int i = 0; variable->dims && i < variable->rank; i++) {
        count *= (double)variable->dims[i];
    }
    return count;
}

static void note_array(search *s, matvar_t *array, bool is_outer) {
    const double cells = count_of(array);
    const size_t length = s->wanted ? strlen(s->wanted) : 0;
    const bool is_within =
        !s->wanted || (strncmp(s->path, s->wanted, length) == 0 && strchr(".{(", s->path[length]));
    const bool is_exact = s->wanted && is_within && !s->path[length] && cells > 0;
    s->exact = is_exact ? array : s->exact;
    s->all_cells += cells;
    if (cells > 1 && strlen(s->names) + strlen(s->path) + 2 < sizeof s->names) {
        sprintf(s->names + strlen(s->names), "%s%s", s->names[0] ? ", " : "", s->path);
    }
    if (!is_exact && !(is_within && cells > 1)) {
        return;
    }
    if (s->matches++ == 0) {
        memcpy(s->first, s->path, PATH_SIZE);
    }
    if (!is_outer) {
        s->most_inner_cells = fmax(s->most_inner_cells, cells);
    } else if (s->outer_matches++ == 0) {
        memcpy(s->first_outer, s->path, PATH_SIZE);
        s->outer_cells = cells;
    }
}

/* s->path is the variable's. */
static void visit(search *s, matvar_t *variable, int depth) { // NOLINT(misc-no-recursion)
    const enum matio_classes kind = variable->class_type;
    if (kind >= MAT_C_DOUBLE && kind <= MAT_C_UINT64) {
        note_array(s, variable, depth == 0);
    }
    if ((kind != MAT_C_STRUCT && kind != MAT_C_CELL) || !variable->data || depth == MOST_DEPTH) {
        return;
    }
    matvar_t *const *members = variable->data;
    char *const *names = kind == MAT_C_STRUCT ? Mat_VarGetStructFieldnames(variable) : NULL;
    const size_t fields = names ? Mat_VarGetNumberOfFields(variable) : 0;
    const size_t count = variable->nbytes / sizeof(void *);
    char *end = s->path + strlen(s->path);
    const size_t room = (size_t)(s->path + PATH_SIZE - end);
    for (size_t i = 0; i < count; i++) {
        if (!members[i]) {
            continue;
        }
        const char *name = fields && names[i % fields] ? names[i % fields] : "";
        if (!fields) {
            snprintf(end, room, "{%zu}", i + 1);
        } else if (count > fields) {
            snprintf(end, room, "(%zu).%s", i / fields + 1, name);
        } else {
            snprintf(end, room, ".%s", name);
        }
        visit(s, members[i], depth + 1);
    }
}

/* Gives the variable that holds the wanted array, or NULL. MATLAB keeps the workspace of function
 * handles in a variable with no name. */
static matvar_t *search_file(mat_t *file, search *s) {
    for (matvar_t *next = Mat_VarReadNextInfo(file); next; next = Mat_VarReadNextInfo(file)) {
        s->all_cells = 0;
        if (next->name && *next->name) {
            snprintf(s->path, PATH_SIZE, "%s", next->name);
            visit(s, next, 0);
        }
        if (s->exact) {
            return next;
        }
        Mat_VarFree(next);
    }
    return NULL;
}

/* An array outside structs and cells is the data if it is the only such one, and the largest. */
bool io_mat_choose(mat_t *file, const io_input *input, io_mat_choice *choice, io_error *error) {
    const char *wanted = input->options->variable;
    search all = {.wanted = wanted};
    search again = {0};
    const search *last = &all;
    choice->variable = search_file(file, &all);
    const bool is_outer = all.outer_matches == 1 && all.outer_cells > all.most_inner_cells;
    if (!choice->variable && (is_outer || all.matches == 1) && Mat_Rewind(file) == 0) {
        again.wanted = is_outer ? all.first_outer : all.first;
        choice->variable = search_file(file, &again);
        last = &again;
    }
    choice->array = last->exact;
    choice->cells = last->all_cells;
    if (choice->variable || !all.names[0]) {
        return choice->variable || IO_FAIL(error, "%s holds no numeric array", input->path);
    }
    const bool lacks = wanted && !all.matches;
    return IO_MISUSE(error, "%s holds %s%s: pass --variable with one of %s", input->path,
                     lacks ? "no numeric array " : "several arrays", lacks ? wanted : "",
                     all.names);
}
