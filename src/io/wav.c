/* Sound through libsndfile. Each channel is a line. Integers are read as int16, or above 16 bits as
 * int32 with their bits at the top. Results are written as floats. */
#include "core/cell.h"
#include "io/format.h"

#include <sndfile.h>
#include <stdlib.h>

#define MOST_CHANNELS 1024
#define MOST_EXPANSION 1e5 /* samples for a byte: silence in FLAC comes near */

static vicinal_type sample_type(int format) {
    switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_DOUBLE:
        return VICINAL_FLOAT64;
    case SF_FORMAT_FLOAT:
        return VICINAL_FLOAT32;
    case SF_FORMAT_PCM_24:
    case SF_FORMAT_PCM_32:
        return VICINAL_INT32;
    default:
        return VICINAL_INT16;
    }
}

/* The library shortens a file that ends early without a word. Recorders that could not seek leave a
 * length of 0 or of the most that it can be. */
static bool is_cut_short(SNDFILE *sound, int64_t size) {
    SF_CHUNK_INFO chunk = {.id = "data", .id_size = 4};
    const SF_CHUNK_ITERATOR *found = sf_get_chunk_iterator(sound, &chunk);
    return found && sf_get_chunk_size(found, &chunk) == SF_ERR_NO_ERROR &&
           chunk.datalen > size - 44 && chunk.datalen < 0x7fff0000;
}

static char *read_samples(SNDFILE *sound, const io_layout *layout, const char *path,
                          io_error *error) {
    void *cells = io_allocate((size_t)io_bytes(layout), error);
    const vicinal_type type = layout->type;
    const sf_count_t frames = !cells                  ? 0
                              : type == VICINAL_INT16 ? sf_readf_short(sound, cells, layout->cols)
                              : type == VICINAL_INT32 ? sf_readf_int(sound, cells, layout->cols)
                              : type == VICINAL_FLOAT32
                                  ? sf_readf_float(sound, cells, layout->cols)
                                  : sf_readf_double(sound, cells, layout->cols);
    if (cells && frames != layout->cols) {
        io_is_truncated(path, error);
        free(cells);
        return NULL;
    }
    return cells;
}

io_reader *io_open_wav(io_input *input, io_error *error) {
    SF_INFO info = {0};
    SNDFILE *sound = sf_open(input->path, SFM_READ, &info);
    if (!sound) {
        io_set_error(error, false, "cannot read %s: %s", input->path, sf_strerror(NULL));
        return NULL;
    }
    io_layout layout = {.type = sample_type(info.format), .fs = info.samplerate};
    const int64_t shape[2] = {info.channels, info.frames};
    io_dense dense = {.is_fortran = true};
    layout.full_scale = vc_type_is_float(layout.type) ? 0 : (double)(vc_type_max(layout.type) + 1);
    if (io_set_shape(&layout, shape + (info.channels == 1), 2 - (info.channels == 1)) &&
        (double)info.frames < MOST_EXPANSION * (double)input->size &&
        !is_cut_short(sound, input->size)) {
        dense.cells = read_samples(sound, &layout, input->path, error);
    } else {
        io_is_truncated(input->path, error);
    }
    sf_close(sound);
    return dense.cells ? io_dense_reader(input->path, &layout, &dense, error) : NULL;
}

/* A complex line is two channels. */
static int64_t channels_of(const io_layout *layout) {
    return layout->bands * layout->rows * (1 + vc_type_is_complex(layout->type));
}

static bool finish(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    const bool is_single = vc_part_type(layout->type) == VICINAL_FLOAT32;
    SF_INFO info = {.samplerate = (int)round(layout->fs),
                    .channels = (int)channels_of(layout),
                    .format = (io_bytes(layout) < INT32_MAX ? SF_FORMAT_WAV : SF_FORMAT_RF64) |
                              (is_single ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE)};
    for (int64_t i = 0; layout->full_scale > 0 && i < info.channels * layout->cols; i++) {
        if (is_single) {
            ((float *)writer->state)[i] /= (float)layout->full_scale;
        } else {
            ((double *)writer->state)[i] /= layout->full_scale;
        }
    }
    SNDFILE *sound = sf_open(writer->path, SFM_WRITE, &info);
    const bool ok =
        (sound &&
         layout->cols == (is_single ? sf_writef_float(sound, writer->state, layout->cols)
                                    : sf_writef_double(sound, writer->state, layout->cols))) ||
        IO_FAIL(error, "cannot write %s: %s", writer->shown, sf_strerror(sound));
    return (!sound || sf_close(sound) == 0 || io_cannot_write(writer, error)) && ok;
}

bool io_start_wav(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    if (!vc_type_is_float(vc_part_type(layout->type)) || layout->bands > 1 ||
        channels_of(layout) > MOST_CHANNELS) {
        return IO_MISUSE(error,
                         "%s cannot hold %lld lines of %s, only one frame of up to %d channels of "
                         "floats: write .npy",
                         writer->shown, (long long)layout->bands * layout->rows,
                         vicinal_type_name(layout->type), MOST_CHANNELS);
    }
    if (!(layout->fs >= 1 && layout->fs < INT32_MAX)) {
        return IO_MISUSE(error, "%s needs --fs, a sampling rate from 1 Hz to 2.1 GHz",
                         writer->shown);
    }
    return io_fortran_start(writer, finish, error);
}
