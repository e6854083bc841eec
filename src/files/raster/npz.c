/* NumPy's .npz: a zip archive of .npy files, which GDAL unpacks. */
#include "files/gdal.h"

#define SUFFIX ".npy"

static const char *choose(const io_input *input, char *const *names, io_error *error) {
    const char *wanted = input->options->variable;
    const char *found = NULL;
    char list[600] = "";
    int count = 0;
    for (; names && *names; names++) {
        const int length = (int)strlen(*names) - (int)strlen(SUFFIX);
        if (length < 0 || strcmp(*names + length, SUFFIX) != 0) {
            continue;
        }
        if (wanted && (int)strlen(wanted) == length &&
            strncmp(*names, wanted, (size_t)length) == 0) {
            return *names;
        }
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%.*s", count++ ? ", " : "",
                 length, *names);
        found = *names;
    }
    if (count == 0) {
        io_set_error(error, false, "%s is truncated or damaged: it lists no array", input->path);
    } else if (count > 1 || wanted) {
        io_set_error(error, true, "%s holds %s%s: pass --variable with one of %s", input->path,
                     wanted ? "no array " : "several arrays", wanted ? wanted : "", list);
    }
    return count == 1 && !wanted ? found : NULL;
}

io_reader *io_open_npz(io_input *input, io_error *error) {
    FILE *member = io_gdal()->unzip(input, choose, error);
    if (!member) {
        return NULL;
    }
    fclose(input->file);
    input->file = member;
    input->size = vc_tell(member);
    io_reader *reader =
        vc_seek(member, 0) || io_cannot_read(input->path, error) ? io_open_npy(input, error) : NULL;
    if (reader) {
        reader->has_variables = true;
    }
    return reader;
}
