/* What a VTK image holds beside the array that is read, for the writer to give back. */
#ifndef VC_FILES_RASTER_VTK_H
#define VC_FILES_RASTER_VTK_H
#include "files/format.h"

#define IO_VTK_NODATA                                                                              \
    "_nodata" /* the format has none, so that of NAME is the field NAME_nodata                     \
               */
#define IO_VTK_NAME_SIZE 256

typedef enum io_vtk_section {
    IO_VTK_FIELDS,
    IO_VTK_POINTS,
    IO_VTK_CELLS,
    IO_VTK_SECTIONS
} io_vtk_section;

typedef struct io_vtk_array {
    char name[IO_VTK_NAME_SIZE];
    io_vtk_section section;
    vicinal_type type; /* uint8 for strings */
    bool is_string;
    int64_t components, tuples;
    char *cells; /* in native byte order */
    int64_t bytes;
} io_vtk_array;

typedef struct io_vtk {
    int64_t extent[6];
    double direction[9];
    io_vtk_array read; /* without its cells */
    int64_t count;     /* of that array's tuples */
    io_vtk_array *fields;
    int64_t field_count;
} io_vtk;

/* By vicinal_type; NULL for one that VTK lacks. */
extern const char *const io_vtk_types[VICINAL_COMPLEX128 + 1];
extern const char *const io_vtk_sections[IO_VTK_SECTIONS];
extern const char io_base64_digits[];

/* Writes a name so that it stays text in an attribute of XML. */
void io_put_xml(FILE *file, const char *name);

/* How the cells of an array are stored. */
typedef struct io_vtk_coding {
    bool is_text, is_base64, is_compressed, is_swapped;
    int word; /* the bytes of a number in the header before them */
} io_vtk_coding;

/* Sets the cells and the bytes of an array from what is stored, which this may change. `count` is
 * the number of its values, or −1 if it is not known. */
bool io_decode_vtk(const char *path, const io_vtk_coding *coding, char *stored, int64_t size,
                   int64_t count, io_vtk_array *array, io_error *error);

#endif
