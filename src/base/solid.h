/* The options whose windows have three dimensions, and so make a volume of their input. */
#ifndef VC_BASE_SOLID_H
#define VC_BASE_SOLID_H
#include <string.h>
#include <vicinal/call.h>

/* The most parts that `separators` make of one item in a list. */
static inline size_t vc_count_sides(const char *text, const char *separators) {
    size_t most = 1;
    for (size_t count = 1; *text; text++) {
        count = strchr(separators, *text) ? count + 1 : *text == ',' ? 1 : count;
        most = count > most ? count : most;
    }
    return most;
}

static inline bool vc_is_solid(const vicinal_option *option) {
    const char *text = option->text;
    switch (*option->name) {
    case 'b':
        return (text || option->number.kind || option->items) && strcmp(option->name, "ball") == 0;
    case 's':
        return (text ? vc_count_sides(text, "xX,") : option->item_count) == 3 &&
               strcmp(option->name, "size") == 0;
    case 'g':
        text = option->item_count ? option->items->text : text;
        return text && vc_count_sides(text, "xX") == 3 && strcmp(option->name, "gaussian") == 0;
    default:
        return option->array && option->array->layers != 1 && strcmp(option->name, "window") == 0;
    }
}

#endif
