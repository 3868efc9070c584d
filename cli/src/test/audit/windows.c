// Stands in for a Windows library built by nvcc: a fatbin in the section that it uses, and the runtime's imports.
__attribute__((section(".nv_fatb"), used, aligned(8))) const unsigned char fatbin[] = {
#embed "innocent.fatbin"
};

__declspec(dllimport) int cudaLaunchKernel(const void *);
__declspec(dllimport) int cudaGetLastError(void);

__declspec(dllexport) int sdk_run(void) {
    cudaLaunchKernel(fatbin);
#ifdef ASKS
    return cudaGetLastError();
#else
    return 0;
#endif
}

int _DllMainCRTStartup(void) { return 1; }
