// Stands in for the CUDA driver. Its one kernel adds its second argument and the variable to each of four bytes.
// From the loading of a module on, the function that a "// fail NAME" comment in it names gives an error.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, NOT_READY = 600, FAILED = 719, INFO_LOG = 3, ERROR_LOG = 5 };

static char failing[64];
static uint8_t variable[4];

static int status(const char *function) { return strcmp(failing, function) == 0 ? FAILED : 0; }

#define GIVE(place, value) return *(place) = (value), status(__func__)
#define DO(action) return (void)(action), status(__func__)
#define NOTHING(function)                                                                                              \
    int function(void) { DO(0); }

NOTHING(cuInit)
NOTHING(cuFuncSetAttribute)
NOTHING(cuEventRecord)
NOTHING(cuEventDestroy_v2)
NOTHING(cuCtxSynchronize)
NOTHING(cuModuleUnload)

int cuCtxSetCurrent(void) { DO(failing[0] = 0); }
int cuDeviceGet(int *device) { GIVE(device, 0); }
int cuDeviceGetAttribute(int *value, int attribute) { GIVE(value, attribute == 75 ? 8 : 6); }
int cuDeviceGetName(char *name) { DO(strcpy(name, "Mock")); }
int cuDevicePrimaryCtxRetain(void **context) { GIVE(context, failing); }
int cuGetErrorName(int error, const char **text) { GIVE(text, error == FAILED ? "MOCK_FAILED" : "?"); }
int cuGetErrorString(int error, const char **text) { GIVE(text, error == FAILED ? "as asked" : "?"); }
int cuModuleGetFunction(void **function) { GIVE(function, failing); }
int cuMemAlloc_v2(void **address, size_t size) { GIVE(address, malloc(size)); }
int cuMemFree_v2(void *address) { DO(free(address)); }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { DO(memcpy(to, from, size)); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { DO(memcpy(to, from, size)); }
int cuEventCreate(void **event) { GIVE(event, failing); }
int cuEventQuery(void) { return status("forever") ? NOT_READY : status(__func__); }
int cuEventElapsedTime(float *milliseconds) { GIVE(milliseconds, 1.5f); }

int cuModuleGetGlobal_v2(void **address, size_t *size) {
    *size = sizeof variable;
    GIVE(address, variable);
}

int cuModuleLoadDataEx(void **module, const char *image, unsigned count, const int *options, char **values) {
    const char *comment = strstr(image, "// fail ");
    if (comment != NULL && sscanf(comment, "// fail %63s", failing) != 1)
        return INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == INFO_LOG)
            strcpy(values[i], "used 8 registers");
        if (options[i] == ERROR_LOG)
            strcpy(values[i], "line 1; error\nfatal");
    }
    GIVE(module, failing);
}

int cuLaunchKernel(void *function, int grid_x, int grid_y, int grid_z, int block_x, int block_y, int block_z,
                   int shared_bytes, void *stream, void **parameters) {
    if (function != failing || stream != NULL || grid_x != 1 || grid_y != 2 || grid_z != 3 || block_x != 4 ||
        block_y != 5 || block_z != 6 || shared_bytes != 7)
        return INVALID_VALUE;
    for (size_t i = 0; i < sizeof variable; i++)
        (*(uint8_t **)parameters[0])[i] += *(int *)parameters[1] + variable[i];
    DO(variable[0]++);
}
