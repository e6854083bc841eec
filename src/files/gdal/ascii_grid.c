/* Words among the cells of an ASCII grid. GDAL reads null, NA or * as 0, and takes a first row that
 * begins with a word for a line of the header, so it gets a copy in which they are NaN. */
#include "files/gdal/common.h"
#include "files/text/fields.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define WORD_SIZE 512
#define HEADER_KEYS                                                                                \
    "ncols nrows xllcorner yllcorner xllcenter yllcenter cellsize dx dy nodata_value north south " \
    "east west rows cols null type multiplier"
#define NAN_WITH_A_DIGIT "1.#QNAN"

typedef struct grid_text {
    VSILFILE *file, *copy; /* the second may be NULL */
    char block[1 << 14];
    size_t at, length;
    long long line;
    bool has_words;
} grid_text;

static int peek(grid_text *g) {
    if (g->at == g->length) {
        g->at = 0;
        g->length = VSIFReadL(g->block, 1, sizeof g->block, g->file);
    }
    return g->at < g->length ? (unsigned char)g->block[g->at] : EOF;
}

static bool is_gap(int c) { return isspace(c) || c == ':' || c == 0x1a; }

/* False at the end of the file. */
static bool next_word(grid_text *g, char word[WORD_SIZE]) {
    for (int c = peek(g); is_gap(c); g->at++, c = peek(g)) {
        g->line += c == '\n';
    }
    size_t length = 0;
    for (int c = peek(g); c != EOF && !is_gap(c); g->at++, c = peek(g)) {
        word[length] = (char)c;
        length += length < WORD_SIZE - 1;
    }
    word[length] = '\0';
    return length > 0;
}

static void put(grid_text *g, const char *word, const char *gap) {
    if (g->copy) {
        VSIFWriteL(word, 1, strlen(word), g->copy);
        VSIFWriteL(gap, 1, strlen(gap), g->copy);
    }
}

static bool is_number(const char *word) {
    return !word[strspn(word, "0123456789+-.,eE")] && strpbrk(word, "0123456789");
}

/* Leaves the first cell in `word`, and a NoData that is no number in `hole`. */
static void pass_header(grid_text *g, char word[WORD_SIZE], char hole[WORD_SIZE]) {
    char value[WORD_SIZE];
    while (next_word(g, word) && vc_is_among(word, HEADER_KEYS)) {
        const bool has_colon = peek(g) == ':';
        const bool is_null = strcasecmp(word, "null") == 0;
        if (is_null && !has_colon) {
            return; /* it is a cell */
        }
        next_word(g, value);
        if ((is_null || strcasecmp(word, "nodata_value") == 0) && !is_number(value)) {
            memcpy(hole, value, WORD_SIZE);
            g->has_words |= strcasecmp(value, "nan") != 0;
        } else {
            put(g, word, has_colon ? ": " : " ");
            put(g, value, "\n");
        }
    }
}

static bool pass_grid(grid_text *g, const char *path, io_error *error) {
    char word[WORD_SIZE];
    char hole[WORD_SIZE] = "";
    g->at = g->length = 0;
    g->line = 1;
    VSIFSeekL(g->file, 0, SEEK_SET);
    pass_header(g, word, hole);
    for (bool is_first = true; *word; is_first = false, next_word(g, word)) {
        double value = 0;
        if (is_number(word) || strstr(word, "1.#")) {
            put(g, word, " ");
            continue;
        }
        const bool is_hole = strcasecmp(word, hole) == 0;
        if (!is_hole && (!io_parse_field(word, &value) || isfinite(value))) {
            return IO_FAIL(error, "%s, line %lld: '%.40s' is not a number", path, g->line, word);
        }
        g->has_words |= is_first || strcmp(word, "nan") != 0; /* GDAL reads that one itself */
        put(g, !isinf(value) ? NAN_WITH_A_DIGIT : value > 0 ? "1e999" : "-1e999", " ");
    }
    return true;
}

bool io_gdal_open_words(const char *path, GDALDatasetH *cells, io_error *error) {
    char name[64];
    grid_text g = {.file = VSIFOpenL(path, "rb")};
    if (!g.file) {
        return io_cannot_read(path, error);
    }
    snprintf(name, sizeof name, "/vsimem/vicinal_%p.asc", (void *)&g);
    bool ok = pass_grid(&g, path, error);
    if (ok && g.has_words) {
        ok = (g.copy = VSIFOpenL(name, "wb")) && pass_grid(&g, path, error);
        ok = g.copy && VSIFCloseL(g.copy) == 0 && ok && (*cells = io_gdal_open(name));
        ok = ok || IO_FAIL(error, "cannot read %s: it is damaged, or too large for memory", path);
        VSIUnlink(name); /* it lasts while it is open */
    }
    VSIFCloseL(g.file);
    return ok;
}
