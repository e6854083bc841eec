/* Bringing cells into the order that a format wants. Windows wait in a file if it takes only whole
 * rows in turn. An array gets its axes back as they were stored, and a map gets north at its top.
 */
#ifndef VC_FILES_OUTPUT_ORDER_H
#define VC_FILES_OUTPUT_ORDER_H
#include "files/format.h"

typedef struct io_order {
    io_layout given;  /* in which the cells come */
    io_layout turned; /* the same, with the writer's axes for the sources of its own */
    bool transposes, flips;
    int64_t written; /* the rows of all bands that a serial writer has been given */
    FILE *spool;
    char *rows; /* for reversing them */
    int64_t room;
} io_order;

/* Changes the writer's layout to that of the file. */
void io_order_begin(io_order *order, io_writer *writer);

bool io_order_write(io_order *order, io_writer *writer, const io_window *window, const void *cells,
                    io_error *error);

/* Passes on the cells that have waited. */
bool io_order_finish(io_order *order, io_writer *writer, io_error *error);

void io_order_release(const io_order *order);

#endif
