/* Memory for large NumPy results. The system clears each fresh page, which costs as much as a quick
 * operation does. So the memory of results that were dropped is kept for the next ones, through
 * NumPy's hook for allocators (NEP 49). The arrays own their data as any other does. NumPy calls
 * the hook with the GIL held. */
#include "extension.h"

#include "base/os.h"

#include <stdlib.h>

#define MOST_KEPT 8
#define MOST_KEPT_BYTES ((size_t)1 << 30)
#define SET_HANDLER 304 /* the place of PyDataMem_SetHandler in NumPy's table, which is fixed */

/* Cells start half a page into their memory. NumPy's own arrays start 16 bytes into a page, and on
 * Zen 3 memcpy is five times slower when the destination's offset within its page is just above the
 * source's. */
#define LEAD 2048

static void *cells_in(void *memory) { return memory ? (char *)memory + LEAD : NULL; }
static void *memory_of(void *cells) { return cells ? (char *)cells - LEAD : NULL; }

typedef struct block {
    void *memory;
    size_t bytes;
} block;

static block kept[MOST_KEPT]; /* the oldest first */
static int kept_count;
static size_t kept_bytes;

static void *withdraw(int i) {
    void *memory = kept[i].memory;
    kept_bytes -= kept[i].bytes;
    memmove(kept + i, kept + i + 1, (size_t)(--kept_count - i) * sizeof *kept);
    return memory;
}

void py_release_results(void) {
    while (kept_count) {
        free(withdraw(0));
    }
}

static void *allocate(void *user, size_t bytes) {
    (void)user;
    for (int i = kept_count - 1; i >= 0; i--) {
        if (kept[i].bytes == bytes) {
            return cells_in(withdraw(i));
        }
    }
    /* Kept blocks of about the same total size are freed, so that results of ever new sizes take no
     * more memory than they would without this allocator. A far larger block stays, for a program
     * whose large and small results alternate. */
    const size_t before = kept_bytes;
    for (int i = 0; i < kept_count && before - kept_bytes < bytes;) {
        if (kept[i].bytes / 2 <= bytes) {
            free(withdraw(i));
        } else {
            i++;
        }
    }
    return cells_in(vc_allocate_huge(LEAD + bytes));
}

static void *allocate_zeros(void *user, size_t count, size_t size) {
    (void)user;
    const bool overflows = size && count > (SIZE_MAX - LEAD) / size;
    return overflows ? NULL : cells_in(calloc(1, LEAD + count * size));
}

static void *resize(void *user, void *cells, size_t bytes) {
    (void)user;
    return cells_in(realloc(memory_of(cells), LEAD + bytes));
}

static void release(void *user, void *cells, size_t bytes) {
    (void)user;
    void *memory = memory_of(cells);
    const size_t room = (size_t)fmin(vc_machine_memory() / 16, MOST_KEPT_BYTES);
    if (!memory || bytes > room) {
        free(memory);
        return;
    }
    while (kept_count == MOST_KEPT || kept_bytes + bytes > room) {
        free(withdraw(0));
    }
    kept[kept_count++] = (block){memory, bytes};
    kept_bytes += bytes;
}

/* The layout of PyDataMem_Handler, version 1. */
static struct {
    char name[127];
    uint8_t version;
    void *user;
    void *(*allocate)(void *, size_t);
    void *(*allocate_zeros)(void *, size_t, size_t);
    void *(*resize)(void *, void *, size_t);
    void (*release)(void *, void *, size_t);
} handler = {"vicinal", 1, NULL, allocate, allocate_zeros, resize, release};

/* swap_allocator(table, allocator) sets NumPy's allocator for this thread, and returns the previous
 * one. None stands for the allocator of this file. */
PyObject *py_swap_allocator(PyObject *module, PyObject *arguments) {
    (void)module;
    static PyObject *ours;
    PyObject *capsule = NULL;
    PyObject *allocator = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &allocator)) {
        return NULL;
    }
    PyObject *(**table)(PyObject *) = PyCapsule_GetPointer(capsule, NULL);
    if (table && !ours) {
        ours = PyCapsule_New(&handler, "mem_handler", NULL);
    }
    return table && ours ? table[SET_HANDLER](allocator == Py_None ? ours : allocator) : NULL;
}
