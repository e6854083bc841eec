/* How a rule on the host gives up. */
#define VC_EXPORT __attribute__((visibility("default")))

VC_EXPORT void (*vc_stop)(const vc_fault *fault);

static __attribute__((noreturn, noinline, cold)) void
vc_fail_at(int64_t row, int64_t col, int kind, int input, int line, int64_t dy, int64_t dx) {
    const vc_fault fault = {kind, input, line, dy, dx, row, col};
    vc_stop(&fault);
    __builtin_unreachable();
}

#define vc_fail(window, ...) vc_fail_at((window)->place.row, (window)->place.col, __VA_ARGS__)

/* -fsanitize=integer-divide-by-zero calls this, where the division would end the process. */
struct vc_source_line {
    const char *file;
    uint32_t line;
};
void vc_divided(const struct vc_source_line *at) __asm__("__ubsan_handle_divrem_overflow_abort");
__attribute__((used)) void vc_divided(const struct vc_source_line *at) {
    vc_fail_at(0, 0, VC_FAULT_DIVISION, 0, (int)at->line, 0, 0);
}
