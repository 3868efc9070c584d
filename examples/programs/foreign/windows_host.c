/* Loads a library, runs it, and does both again: windows_host LIBRARY. Reports its resource and page protections. */
#include <stdio.h>
#include <windows.h>

static void inspect(HMODULE library) {
    HRSRC resource = FindResourceA(library, "GREETING", RT_RCDATA);
    if (resource) {
        printf("resource %.*s\n", (int)SizeofResource(library, resource), (char *)LoadResource(library, resource));
    }
    MEMORY_BASIC_INFORMATION pages;
    for (char *at = (char *)library; VirtualQuery(at, &pages, sizeof pages) && pages.AllocationBase == library;
         at += pages.RegionSize) {
        if (pages.Protect & (PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY)) {
            puts("writable code");
        }
    }
}

static DWORD WINAPI idle(void *unused) { return unused != NULL; }

int main(int count, char **arguments) {
    for (int round = 0; count == 2 && round < 2; round++) {
        HMODULE library = LoadLibraryA(arguments[1]);
        if (!library) {
            fprintf(stderr, "cannot load %s: error %lu\n", arguments[1], GetLastError());
            return 1;
        }
        /* A new thread calls every library's entry point again. */
        WaitForSingleObject(CreateThread(NULL, 0, idle, NULL, 0, NULL), INFINITE);
        FARPROC run = GetProcAddress(library, "sample_main");
        if (run) {
            run();
        }
        inspect(library);
        fflush(stdout);
        FreeLibrary(library);
    }
    return 0;
}
