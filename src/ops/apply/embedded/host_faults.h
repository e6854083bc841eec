/* How a rule on the host reports a fault to the library, which then jumps out of the rule. */
#define VC_EXPORT __attribute__((visibility("default")))

VC_EXPORT vc_host_calls vc_host;

static __attribute__((noreturn, noinline, cold)) void vc_give_up(vc_fault fault) {
    vc_host.stop(&fault);
    __builtin_unreachable();
}

static __attribute__((noreturn, noinline, cold)) void
vc_fail_at(int64_t layer, int64_t row, int64_t col, int64_t step, int kind, int input, int line,
           int64_t dz, int64_t dy, int64_t dx) {
    vc_give_up((vc_fault){kind, input, line, dz, dy, dx, {layer, row, col, step}, 0});
}

#define vc_fail(window, ...)                                                                       \
    vc_fail_at((window)->place.layer, (window)->place.row, (window)->place.col,                    \
               (window)->place.step, __VA_ARGS__)

static __attribute__((noinline, cold, unused)) void vc_pause(void) { vc_host.pause(); }

/* -fsanitize=integer-divide-by-zero calls this instead of a division that would end the process. */
struct vc_source_line {
    const char *file;
    uint32_t line;
};
void vc_divided(const struct vc_source_line *at) __asm__("__ubsan_handle_divrem_overflow_abort");
__attribute__((used)) void vc_divided(const struct vc_source_line *at) {
    const int line = strcmp(at->file, "helpers") == 0 ? -(int)at->line : (int)at->line;
    vc_fail_at(0, 0, 0, 0, VC_FAULT_DIVISION, 0, line, 0, 0, 0);
}
