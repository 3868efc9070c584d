package example;

import static jcuda.driver.JCudaDriver.*;

import dev.kernelveil.runtime.GpuImage;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;

/** Loads a sealed kernel with JCuda. */
public final class Wave {
    private static final int THREADS = 256;

    private Wave() {}

    public static void main(String[] arguments) {
        setExceptionsEnabled(true);
        CUdevice device = new CUdevice();
        CUcontext context = new CUcontext();
        cuInit(0);
        cuDeviceGet(device, 0);
        cuDevicePrimaryCtxRetain(context, device);
        cuCtxSetCurrent(context);

        CUmodule module = new CUmodule();
        try (GpuImage image = GpuImage.unseal(Wave.class, "wave.sealed")) {
            cuModuleLoadData(module, image.bytes());
        }

        CUfunction kernel = new CUfunction();
        CUdeviceptr data = new CUdeviceptr();
        int[] results = new int[THREADS];
        cuModuleGetFunction(kernel, module, "public_wave");
        cuMemAlloc(data, THREADS * Integer.BYTES);
        cuMemsetD32(data, 0, THREADS);
        cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, null, Pointer.to(Pointer.to(data)), null);
        cuMemcpyDtoH(Pointer.to(results), data, THREADS * Integer.BYTES);
        for (int result : results) {
            System.out.printf("%08x%n", result);
        }
    }
}
