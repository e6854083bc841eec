/* The window, through SDL2. */
#include "cli/viewer.h"

#include <stdlib.h>

#define INSTEAD "--animate F.gif records the run instead"

#ifdef VC_HAVE_SDL
#define SDL_MAIN_HANDLED
#include <SDL.h>

#define FRAME_SECONDS (1.0 / 60)
#define MOST_TEXTURE_SIDE 4096

struct cli_viewer {
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    int64_t cols;
    int width, height, stride; /* of the texture, which has every stride-th cell */
    double due;
};

/* With no display SDL falls back on drivers that show nothing. */
static bool has_display(void) {
    const char *driver = SDL_Init(SDL_INIT_VIDEO) == 0 ? SDL_GetCurrentVideoDriver() : NULL;
    return driver && (getenv("SDL_VIDEODRIVER") ||
                      (strcmp(driver, "offscreen") != 0 && strcmp(driver, "dummy") != 0));
}

static bool create_window(cli_viewer *v) {
    SDL_Rect screen = {0, 0, 1280, 800};
    SDL_GetDisplayUsableBounds(0, &screen);
    const double fit = 0.95 * fmin((double)screen.w / v->width, (double)screen.h / v->height);
    const double scale = fit >= 1 ? floor(fit) : fit;
    v->window = SDL_CreateWindow("vicinal", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                 (int)ceil(scale * v->width), (int)ceil(scale * v->height),
                                 SDL_WINDOW_RESIZABLE);
    v->renderer = v->window ? SDL_CreateRenderer(v->window, -1, 0) : NULL;
    v->texture = v->renderer ? SDL_CreateTexture(v->renderer, SDL_PIXELFORMAT_RGBA32,
                                                 SDL_TEXTUREACCESS_STREAMING, v->width, v->height)
                             : NULL;
    /* Missing cells are transparent, and so show the window's black. */
    return v->texture && SDL_SetTextureBlendMode(v->texture, SDL_BLENDMODE_BLEND) == 0 &&
           SDL_RenderSetLogicalSize(v->renderer, v->width, v->height) == 0;
}

cli_viewer *cli_open_viewer(cli_run *run, int64_t rows, int64_t cols) {
    const int64_t stride = vc_max(vc_ceil_div(vc_max(rows, cols), MOST_TEXTURE_SIDE), 1);
    cli_viewer *v = cli_allocate(run, 1, sizeof *v);
    if (!v) {
        return NULL;
    }
    *v = (cli_viewer){.cols = cols,
                      .width = (int)vc_ceil_div(cols, stride),
                      .height = (int)vc_ceil_div(rows, stride),
                      .stride = (int)stride};
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    /* Wayland's library would complain on stderr. */
    const bool may_have_one =
        getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") || getenv("SDL_VIDEODRIVER");
    if (!may_have_one || !has_display()) {
        io_set_error(&run->error, true, "--view needs a display, and there is none; " INSTEAD);
    } else if (!create_window(v)) {
        io_set_error(&run->error, false, "--view cannot open a window: %s; " INSTEAD,
                     SDL_GetError());
    } else {
        return v;
    }
    cli_close_viewer(v);
    return NULL;
}

void cli_close_viewer(cli_viewer *v) {
    if (v->renderer) {
        SDL_DestroyRenderer(v->renderer);
    }
    if (v->window) {
        SDL_DestroyWindow(v->window);
    }
    SDL_Quit();
    free(v);
}

static void present(const cli_viewer *v) {
    SDL_RenderClear(v->renderer);
    SDL_RenderCopy(v->renderer, v->texture, NULL, NULL);
    SDL_RenderPresent(v->renderer);
}

void cli_show(cli_viewer *v, const uint32_t *pixels, const char *title) {
    void *texels = NULL;
    int pitch = 0;
    if (SDL_LockTexture(v->texture, NULL, &texels, &pitch) == 0) {
        for (int64_t y = 0; y < v->height; y++) {
            uint32_t *row = (uint32_t *)((char *)texels + y * pitch);
            for (int64_t x = 0; x < v->width; x++) {
                row[x] = pixels[(y * v->cols + x) * v->stride];
            }
        }
        SDL_UnlockTexture(v->texture);
    }
    present(v);
    SDL_SetWindowTitle(v->window, title);
}

static cli_key key_of(const SDL_Event *event) {
    static const struct {
        SDL_Keycode code;
        cli_key key;
    } keys[] = {{SDLK_SPACE, CLI_PAUSE}, {SDLK_p, CLI_PAUSE},   {SDLK_RIGHT, CLI_STEP},
                {SDLK_n, CLI_STEP},      {SDLK_s, CLI_STEP},    {SDLK_r, CLI_RESTART},
                {SDLK_UP, CLI_UP},       {SDLK_DOWN, CLI_DOWN}, {SDLK_q, CLI_CLOSE},
                {SDLK_ESCAPE, CLI_CLOSE}};
    for (int i = 0; event->type == SDL_KEYDOWN && i < VC_COUNT(keys); i++) {
        if (event->key.keysym.sym == keys[i].code) {
            return keys[i].key;
        }
    }
    return event->type == SDL_QUIT ? CLI_CLOSE : CLI_NO_KEY;
}

cli_key cli_next_key(cli_viewer *v) {
    SDL_Event event;
    while (SDL_WaitEventTimeout(&event, (int)fmax(1e3 * (v->due - vc_now()), 0))) {
        if (key_of(&event) != CLI_NO_KEY) {
            return key_of(&event);
        }
        if (event.type == SDL_WINDOWEVENT) {
            present(v);
        }
    }
    v->due = vc_now() + FRAME_SECONDS;
    return CLI_NO_KEY;
}
#else
cli_viewer *cli_open_viewer(cli_run *run, int64_t rows, int64_t cols) {
    (void)rows, (void)cols;
    io_set_error(&run->error, true,
                 "--view needs SDL2: install libsdl2-dev and build again; " INSTEAD);
    return NULL;
}

void cli_close_viewer(cli_viewer *viewer) { free(viewer); }

void cli_show(cli_viewer *viewer, const uint32_t *pixels, const char *title) {
    (void)viewer, (void)pixels, (void)title;
}

cli_key cli_next_key(cli_viewer *viewer) {
    (void)viewer;
    return CLI_CLOSE;
}
#endif
