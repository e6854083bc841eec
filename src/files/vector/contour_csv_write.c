/* Writing contours as a table with a row for each point. */
#include "base/os_stdio.h"
#include "files/text/fields.h"
#include "files/vector/shape_format.h"

#include <string.h>

static void print_label(FILE *file, const char *label) {
    const bool is_formula = io_is_formula(label);
    if (!is_formula && !strpbrk(label, ",;\"\t\n#") && *label != ' ' &&
        label[strlen(label) - 1] != ' ') {
        vc_put_text(label, file);
        return;
    }
    vc_put_text(is_formula ? "\"'" : "\"", file);
    for (; *label; label++) {
        vc_put_text(*label == '"' ? "\"" : "", file);
        vc_put_char(*label, file);
    }
    vc_put_char('"', file);
}

void io_write_contour_csv(io_pen *pen) {
    const io_shapes *s = pen->shapes;
    FILE *file = pen->file;
    fputs(s->has_layers ? "contour,x,y,layer\n" : "contour,x,y\n", file);
    for (int64_t c = 0; c < s->count; c++) {
        const io_contour *contour = &s->contours[c];
        for (int64_t i = s->offsets[c]; i < s->offsets[c + 1] && io_advance(pen); i++) {
            if (s->origin == IO_FROM_CSV && contour->label) {
                print_label(file, s->words + contour->label);
            } else {
                io_print_number(file, (double)c);
            }
            vc_put_char(',', file);
            io_print_pair(file, s->points[i][0], ',', s->points[i][1]);
            if (s->has_layers) {
                vc_put_char(',', file);
                io_print_number(file, (double)contour->layer);
            }
            vc_put_char('\n', file);
        }
    }
}
