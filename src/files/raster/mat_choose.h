/* Choosing a numeric array in a MATLAB file, also within structs and cells. */
#ifndef VC_FILES_RASTER_MAT_CHOOSE_H
#define VC_FILES_RASTER_MAT_CHOOSE_H
#include "files/format.h"

#include <matio.h>

typedef struct io_mat_choice {
    matvar_t *variable; /* for Mat_VarFree */
    matvar_t *array;    /* that variable itself, or one of its members */
    double cells;       /* of all the arrays in the variable */
} io_mat_choice;

/* Takes the array that the option `variable` names as MATLAB would, such as data.rf or frames{2}.
 * Without one, the choice must be plain. */
bool io_mat_choose(mat_t *file, const io_input *input, io_mat_choice *choice, io_error *error);

#endif
