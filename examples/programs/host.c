/* Uses sample libraries as an application might: host [--reload | --fork] LIBRARY... */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(3);
    }
    return library;
}

static int run(void *library) {
    int (*sample_main)(void) = (int (*)(void))dlsym(library, "sample_main");
    return sample_main();
}

static int run_in_child(void *library) {
    if (fork() == 0) {
        exit(run(library));
    }
    int status;
    wait(&status);
    return status != 0;
}

int main(int count, char **arguments) {
    int reloads = count > 1 && strcmp(arguments[1], "--reload") == 0;
    int forks = count > 1 && strcmp(arguments[1], "--fork") == 0;
    int failed = 0;
    for (int i = 1 + reloads + forks; i < count; i++) {
        void *library = load(arguments[i]);
        for (int round = 0; reloads && round < 3; round++) {
            failed |= run(library);
            dlclose(library);
            library = load(arguments[i]);
        }
        failed |= forks ? run_in_child(library) : 0;
        failed |= run(library);
    }
    return failed;
}
