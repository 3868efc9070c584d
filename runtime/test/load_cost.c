/* Prints the microseconds, and the kilobytes of peak resident memory, that loading a library takes:
 * load_cost LIBRARY [DEPENDENCY...]. Dependencies are loaded first, and not counted. */
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

static long microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long peak_kilobytes(void) {
    char line[256];
    long peak = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &peak) != 1) {
    }
    return peak;
}

int main(int count, char **arguments) {
    for (int i = 2; i < count; i++) {
        dlopen(arguments[i], RTLD_LAZY | RTLD_GLOBAL);
    }
    long memory = peak_kilobytes();
    long start = microseconds();
    if (count < 2 || !dlopen(arguments[1], RTLD_LAZY)) {
        fprintf(stderr, "%s\n", count < 2 ? "usage: load_cost LIBRARY" : dlerror());
        return 1;
    }
    long time = microseconds() - start;
    printf("%ld %ld\n", time, peak_kilobytes() - memory);
    return 0;
}
