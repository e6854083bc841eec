/* Sound through libsndfile. Each channel is a line. Integers are read as int16, or above 16 bits as
 * int32 with their bits at the top. Results are written as floats. A complex line is two channels,
 * and the file's comment says so. */
#include "base/cell.h"
#include "files/format.h"

#include <sndfile.h>
#include <stdlib.h>

#define MOST_CHANNELS 1024
#define HELD_BYTES (1 << 20)
#define MOST_EXPANSION 1e5 /* samples for a byte: silence in FLAC comes near */
#define COMPLEX_COMMENT "complex: each line is two channels, I and then Q"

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

static bool holds_complex(SNDFILE *sound, const SF_INFO *info) {
    const char *comment = sf_get_string(sound, SF_STR_COMMENT);
    return comment && strcmp(comment, COMPLEX_COMMENT) == 0 && info->channels % 2 == 0 &&
           vc_type_is_float(sample_type(info->format));
}

/* The steps count samples, not bytes. */
static void copy_samples(char *to, int64_t to_step, const char *from, int64_t from_step,
                         int64_t count, int size) {
    for (int64_t i = 0; i < count; i++) {
        memcpy(to + i * to_step * size, from + i * from_step * size, (size_t)size);
    }
}

typedef struct sound_reader {
    io_reader reader;
    SNDFILE *sound;
    int64_t next; /* frame */
    char held[HELD_BYTES];
} sound_reader;

static bool read_frames(sound_reader *s, int64_t frames) {
    const vicinal_type type = vc_part_type(s->reader.layout.type);
    void *held = s->held;
    s->next += frames;
    return frames == (type == VICINAL_INT16     ? sf_readf_short(s->sound, held, frames)
                      : type == VICINAL_INT32   ? sf_readf_int(s->sound, held, frames)
                      : type == VICINAL_FLOAT32 ? sf_readf_float(s->sound, held, frames)
                                                : sf_readf_double(s->sound, held, frames));
}

/* Some codecs cannot seek. Then the file is opened again, and read from its start up to the
 * frame. */
static bool go_to(sound_reader *s, int64_t frame, int64_t most) {
    if (frame == s->next || sf_seek(s->sound, frame, SEEK_SET) == frame) {
        s->next = frame;
    } else {
        sf_close(s->sound);
        s->sound = sf_open(s->reader.path, SFM_READ, &(SF_INFO){0});
        s->next = 0;
    }
    while (s->sound && s->next < frame && read_frames(s, vc_min(most, frame - s->next))) {
    }
    return s->sound && s->next == frame;
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is io_reader's
static bool read_window(io_reader *reader, const io_window *window, void *cells, uint8_t *mask,
                        io_error *error) {
    // NOLINTEND(readability-non-const-parameter)
    (void)mask;
    sound_reader *s = (sound_reader *)reader;
    const int size = vc_type_size(reader->layout.type);
    const int64_t channels = reader->layout.rows;
    const int64_t most = HELD_BYTES / (channels * size);
    bool ok = go_to(s, window->col, most);
    for (int64_t x = 0; ok && x < window->cols; x += most) {
        const int64_t frames = vc_min(most, window->cols - x);
        ok = read_frames(s, frames);
        for (int64_t y = 0; y < window->rows; y++) {
            copy_samples((char *)cells + (y * window->cols + x) * size, 1,
                         s->held + (window->row + y) * size, channels, frames, size);
        }
    }
    return ok || io_is_truncated(reader->path, error);
}

static void close_sound(io_reader *reader) {
    sound_reader *s = (sound_reader *)reader;
    if (s->sound) {
        sf_close(s->sound);
    }
    free(s);
}

io_reader *io_open_wav(io_input *input, io_error *error) {
    SF_INFO info = {0};
    SNDFILE *sound = sf_open(input->path, SFM_READ, &info);
    if (!sound) {
        io_set_error(error, false, "cannot read %s: %s", input->path, sf_strerror(NULL));
        return NULL;
    }
    io_layout layout = {.type = sample_type(info.format), .fs = info.samplerate};
    const bool is_complex = holds_complex(sound, &info);
    const int64_t shape[2] = {info.channels / (1 + is_complex), info.frames};
    layout.full_scale = vc_type_is_float(layout.type) ? 0 : (double)(vc_type_max(layout.type) + 1);
    layout.type = is_complex ? vicinal_hilbert_type(layout.type) : layout.type;
    const bool is_whole = (io_set_shape(&layout, shape + (shape[0] == 1), 2 - (shape[0] == 1)) &&
                           (double)info.frames < MOST_EXPANSION * (double)input->size) ||
                          io_is_truncated(input->path, error);
    sound_reader *s = is_whole ? io_allocate(sizeof *s, error) : NULL;
    if (!s) {
        sf_close(sound);
        return NULL;
    }
    s->reader = (io_reader){.path = input->path,
                            .layout = layout,
                            .is_batch = true,
                            .close = close_sound,
                            .read_window = read_window};
    s->sound = sound;
    return &s->reader;
}

static int64_t channels_of(const io_layout *layout) {
    return layout->bands * layout->rows * (1 + vc_type_is_complex(layout->type));
}

/* `held` has room for these frames twice. */
static bool write_frames(io_writer *writer, SNDFILE *sound, const io_window *window, char *held,
                         io_error *error) {
    const io_layout *layout = &writer->layout;
    const bool is_single = vc_part_type(layout->type) == VICINAL_FLOAT32;
    const int size = vc_type_size(layout->type);
    void *frames = held + HELD_BYTES;
    if (!io_move_window(writer->state, 0, layout, window, held, false)) {
        return io_cannot_write(writer, error);
    }
    for (int64_t y = 0; y < window->rows; y++) {
        copy_samples((char *)frames + y * size, window->rows, held + y * window->cols * size, 1,
                     window->cols, size);
    }
    for (int64_t i = 0; layout->full_scale > 0 && i < channels_of(layout) * window->cols; i++) {
        if (is_single) {
            ((float *)frames)[i] /= (float)layout->full_scale;
        } else {
            ((double *)frames)[i] /= layout->full_scale;
        }
    }
    return window->cols == (is_single ? sf_writef_float(sound, frames, window->cols)
                                      : sf_writef_double(sound, frames, window->cols)) ||
           IO_FAIL(error, "cannot write %s: %s", writer->shown, sf_strerror(sound));
}

static bool finish(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    const bool is_single = vc_part_type(layout->type) == VICINAL_FLOAT32;
    const int64_t most = HELD_BYTES / vc_max(layout->rows * vc_type_size(layout->type), 1);
    SF_INFO info = {.samplerate = (int)round(layout->fs),
                    .channels = (int)channels_of(layout),
                    .format = (io_bytes(layout) < INT32_MAX ? SF_FORMAT_WAV : SF_FORMAT_RF64) |
                              (is_single ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE)};
    SNDFILE *sound = sf_open(writer->path, SFM_WRITE, &info);
    if (!sound) {
        return IO_FAIL(error, "cannot write %s: %s", writer->shown, sf_strerror(NULL));
    }
    sf_command(sound, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE); /* it holds the time of the run */
    if (vc_type_is_complex(layout->type)) {
        sf_set_string(sound, SF_STR_COMMENT, COMPLEX_COMMENT);
    }
    char *held = io_allocate(2 * (size_t)HELD_BYTES, error);
    bool ok = held;
    for (int64_t x = 0; ok && x < layout->cols; x += most) {
        const io_window window = {0, 0, layout->rows, x, vc_min(most, layout->cols - x)};
        ok = IO_GOES_ON(writer->options.job, error) &&
             write_frames(writer, sound, &window, held, error);
    }
    free(held);
    return (sf_close(sound) == 0 || !ok || io_cannot_write(writer, error)) && ok;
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
    if (layout->fs != round(layout->fs)) {
        io_set_note(&writer->note, true,
                    "%.80s holds only a whole sampling rate: pass --fs %.17g when you read it",
                    writer->shown, layout->fs);
    }
    return io_spool_start(writer, finish, error);
}
