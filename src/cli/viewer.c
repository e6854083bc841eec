/* The window, through SDL2. */
#include "cli/viewer.h"

#include <stdlib.h>

#define INSTEAD "--animate F.gif records the run instead"

#ifdef VC_HAVE_SDL
#define SDL_MAIN_HANDLED
#include <SDL.h>

#define FRAME_SECONDS (1.0 / 60)
#define MOST_TEXTURE_SIDE 4096

typedef struct cli_viewer {
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    int64_t cols;
    int width, height, stride; /* of the texture, which has every stride-th cell */
    double due;
} cli_viewer;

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

static bool open_viewer(cli_run *run, int64_t rows, int64_t cols) {
    static cli_viewer only;
    const int64_t stride = vc_max(vc_ceil_div(vc_max(rows, cols), MOST_TEXTURE_SIDE), 1);
    cli_viewer *v = run->viewer = &only;
    *v = (cli_viewer){.cols = cols,
                      .width = (int)vc_ceil_div(cols, stride),
                      .height = (int)vc_ceil_div(rows, stride),
                      .stride = (int)stride};
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    /* Wayland's library would complain on stderr. */
    const bool may_have_one =
        getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") || getenv("SDL_VIDEODRIVER");
    if (!may_have_one || !has_display()) {
        return CLI_MISUSE(run, "--view needs a display, and there is none; " INSTEAD);
    }
    return create_window(v) ||
           CLI_FAIL(run, "--view cannot open a window: %s; " INSTEAD, SDL_GetError());
}

void cli_close_viewer(cli_run *run) {
    const cli_viewer *v = run->viewer;
    if (!v) {
        return;
    }
    if (v->renderer) {
        SDL_DestroyRenderer(v->renderer);
    }
    if (v->window) {
        SDL_DestroyWindow(v->window);
    }
    SDL_Quit();
    run->viewer = NULL;
}

static void present(const cli_viewer *v) {
    SDL_RenderClear(v->renderer);
    SDL_RenderCopy(v->renderer, v->texture, NULL, NULL);
    SDL_RenderPresent(v->renderer);
}

static void draw(cli_viewer *v, const uint32_t *pixels, const char *title) {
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

static vicinal_cue key_of(const SDL_Event *event) {
    static const struct {
        SDL_Keycode code;
        vicinal_cue key;
    } keys[] = {{SDLK_SPACE, VICINAL_CUE_PAUSE}, {SDLK_p, VICINAL_CUE_PAUSE},
                {SDLK_RIGHT, VICINAL_CUE_STEP},  {SDLK_n, VICINAL_CUE_STEP},
                {SDLK_s, VICINAL_CUE_STEP},      {SDLK_r, VICINAL_CUE_RESTART},
                {SDLK_UP, VICINAL_CUE_UP},       {SDLK_DOWN, VICINAL_CUE_DOWN},
                {SDLK_q, VICINAL_CUE_CLOSE},     {SDLK_ESCAPE, VICINAL_CUE_CLOSE}};
    for (int i = 0; event->type == SDL_KEYDOWN && i < VC_COUNT(keys); i++) {
        if (event->key.keysym.sym == keys[i].code) {
            return keys[i].key;
        }
    }
    return event->type == SDL_QUIT ? VICINAL_CUE_CLOSE : VICINAL_CUE_NONE;
}

/* Waits until the next frame is due, at the most. */
static vicinal_cue next_key(cli_viewer *v) {
    SDL_Event event;
    while (SDL_WaitEventTimeout(&event, (int)fmax(1e3 * (v->due - vc_now()), 0))) {
        if (key_of(&event) != VICINAL_CUE_NONE) {
            return key_of(&event);
        }
        if (event.type == SDL_WINDOWEVENT) {
            present(v);
        }
    }
    v->due = vc_now() + FRAME_SECONDS;
    return VICINAL_CUE_NONE;
}
vicinal_cue cli_show(void *user, const vicinal_view *pixels, const char *caption) {
    cli_run *run = user;
    if (!run->viewer && !open_viewer(run, pixels->rows, pixels->cols)) {
        return VICINAL_CUE_FAIL;
    }
    if (pixels) {
        draw(run->viewer, pixels->data, caption);
    }
    const vicinal_cue cue = next_key(run->viewer);
    if (cue == VICINAL_CUE_CLOSE) {
        cli_close_viewer(run);
    }
    return cue;
}

#else

vicinal_cue cli_show(void *user, const vicinal_view *pixels, const char *caption) {
    (void)pixels, (void)caption;
    cli_set_error(user, true, "--view needs SDL2: install libsdl2-dev and build again; " INSTEAD);
    return VICINAL_CUE_FAIL;
}

void cli_close_viewer(cli_run *run) { (void)run; }

#endif
