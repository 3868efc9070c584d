/* The host code that nvcc would generate for kernels.cu on Windows, where nvcc itself needs MSVC. It also has what
 * protecting must not disturb: an export, a TLS callback, an exception, and an image without a wrapper. */
#define EXPORTED __declspec(dllexport)
#define IMPORTED __declspec(dllimport)

struct wrapper {
    unsigned magic, version;
    const void *fatbin, *unused;
};

IMPORTED void **__cudaRegisterFatBinary(const struct wrapper *wrapper);
IMPORTED void __cudaRegisterFunction(void **, const void *, const char *, const char *, int, void *, void *, void *,
                                     void *, void *);
IMPORTED void __cudaRegisterVar(void **, const void *, const char *, const char *, int, unsigned long long, int, int);
IMPORTED void recorder_save(const void *bytes, unsigned long long size);
IMPORTED void recorder_note(const char *text);

__asm__(".section .nv_fatbin, \"dr\"\n.balign 8\nfatbin: .incbin \"kernels.fatbin\"\n"
        ".section .rdata, \"dr\"\n.balign 8\nwave: .incbin \"wave.fatbin\"\nwave_end: .byte 0\n.text");
extern const char fatbin[], wave[], wave_end[];

__attribute__((section(".nvFatBinSegment"))) static const struct wrapper wrapper = {0x466243b1, 1, fatbin, 0};
static float weights[4];

EXPORTED void secret_seed(float *data) { *data = 1; }

static void weigh(float *data) { *data = 2; }

static void register_all(void) {
    void **handle = __cudaRegisterFatBinary(&wrapper);
    __cudaRegisterFunction(handle, (void *)secret_seed, "secret_seed", "secret_seed", -1, 0, 0, 0, 0, 0);
    __cudaRegisterFunction(handle, (void *)weigh, "secret_weigh", "secret_weigh", -1, 0, 0, 0, 0, 0);
    __cudaRegisterVar(handle, weights, "secret_weights", "secret_weights", 0, sizeof weights, 1, 0);
}

#ifdef WITHOUT_RUNTIME
/* Built for MSVC's conventions, with Control Flow Guard and without a C runtime. */
__attribute__((used)) int _fltused;
__asm__(".section .rdata, \"dr\"\n.globl _load_config_used\n.balign 8\n_load_config_used: .long 256\n.fill 124\n"
        ".quad __guard_fids_table, __guard_fids_count\n.long __guard_flags\n.fill 108\n.text");

static void (*volatile constructor)(void) = register_all;

int start(void *module, unsigned reason) {
    if (module && reason == 1) {
        constructor();
    }
    return 1;
}

static void throw_and_catch(void) {}
#else
#include <setjmp.h>

__attribute__((constructor)) static void construct(void) { register_all(); }

static void on_thread_event(void *module, unsigned reason, void *reserved) {
    (void)reserved;
    if (module && reason == 1) {
        recorder_note("tls callback");
    }
}

__attribute__((section(".CRT$XLB"), used)) static void (*const callback)(void *, unsigned, void *) = on_thread_event;

__attribute__((noinline)) static void jump(jmp_buf target) { longjmp(target, 1); }

/* On Windows, longjmp walks the unwind data. */
static void throw_and_catch(void) {
    jmp_buf target;
    if (!setjmp(target)) {
        jump(target);
    }
    recorder_note("unwound");
}
#endif

EXPORTED int sample_main(void) {
    throw_and_catch();
    recorder_save(wave, (unsigned long long)(wave_end - wave));
    return 0;
}

#ifdef EXECUTABLE
int main(void) { return sample_main(); }
#endif
