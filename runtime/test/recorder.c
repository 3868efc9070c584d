/* Preloaded into a CUDA program on a machine with no GPU, this shows what the driver would be handed.
 *
 * It stands in for the shared runtime's registration functions, and for the program's main, whose arguments become
 * a script:
 *   open PATH, close     load or unload a library, which the addresses that follow refer to
 *   fork                 go on in a child process
 *   wrapper ADDRESS      save the fatbin that a wrapper points to, which works with the static runtime too
 *   bytes ADDRESS SIZE   save memory
 *   call NAME            call an exported int(void), or say that there is none
 *   maps                 print the process's mappings
 *   abort                dump core
 * On Windows it is the runtime's DLL, and the program keeps its main.
 * Saved files go into the current folder, and each event is a line on standard output. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct wrapper {
    uint32_t magic, version;
    const uint64_t *fatbin;
    const struct wrapper *const *prelinked;
};

static void save(const char *event, const void *bytes, size_t size) {
    static int count;
    char name[32];
    snprintf(name, sizeof name, "saved-%d", count++);
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
        abort();
    }
    printf("%s %s\n", event, name);
}

static void save_fatbin(const char *event, const struct wrapper *wrapper) {
    save(event, wrapper->fatbin, 16 + wrapper->fatbin[1]);
}

void **__cudaRegisterFatBinary(const struct wrapper *wrapper) {
    save_fatbin("fatbin", wrapper);
    return (void **)wrapper;
}

void __cudaRegisterFatBinaryEnd(void **handle) { (void)handle; }

void __cudaUnregisterFatBinary(void **handle) { (void)handle; }

char __cudaInitModule(void **handle) { return handle != NULL; }

static void record_name(void **handle, const void *host, const char *also_name, const char *name) {
    printf("name %s\n", handle && host && strcmp(also_name, name) == 0 ? name : "(inconsistent)");
}

#define REGISTERS_A_NAME(function)                                                                                     \
    void function(void **handle, const void *host, const char *also_name, const char *name) {                          \
        record_name(handle, host, also_name, name);                                                                    \
    }

REGISTERS_A_NAME(__cudaRegisterFunction)
REGISTERS_A_NAME(__cudaRegisterVar)
REGISTERS_A_NAME(__cudaRegisterManagedVar)

#ifdef _WIN32
void recorder_save(const void *bytes, size_t size) {
    save("bytes", bytes, size);
    fflush(stdout);
}

void recorder_note(const char *text) {
    printf("note %s\n", text);
    fflush(stdout);
}

/* Stands in for every other function that a real module imports. */
int recorder_ignore(void) { return 0; }
#else
#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_maps(void) {
    char line[1024];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps)) {
        printf("map %s", line);
    }
}

static const void *at(void *library, const char *address) {
    struct link_map *map;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    return (const void *)(map->l_addr + strtoull(address, NULL, 0));
}

static int run_script(int count, char **words, char **environment) {
    (void)environment;
    void *library = dlopen(NULL, RTLD_LAZY);
    for (int i = 1; i < count; i++) {
        const char *word = words[i];
        fflush(stdout);
        if (strcmp(word, "open") == 0 && !(library = dlopen(words[++i], RTLD_LAZY))) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        } else if (strcmp(word, "close") == 0) {
            dlclose(library);
        } else if (strcmp(word, "fork") == 0 && fork() > 0) {
            int status;
            wait(&status);
            return status != 0;
        } else if (strcmp(word, "wrapper") == 0) {
            save_fatbin("wrapper", at(library, words[++i]));
        } else if (strcmp(word, "bytes") == 0) {
            save("bytes", at(library, words[i + 1]), strtoull(words[i + 2], NULL, 0));
            i += 2;
        } else if (strcmp(word, "call") == 0) {
            int (*function)(void) = (int (*)(void))dlsym(library, words[++i]);
            function ? printf("returned %d\n", function()) : printf("missing %s\n", words[i]);
        } else if (strcmp(word, "maps") == 0) {
            print_maps();
        } else if (strcmp(word, "abort") == 0) {
            abort();
        }
    }
    return 0;
}

typedef int main_function(int, char **, char **);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

int __libc_start_main(main_function *main, int count, char **words, void *init, void *fini, void *unload, void *stack) {
    (void)main;
    start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    return start(run_script, count, words, init, fini, unload, stack);
}
#endif
