package dev.kernelveil.launch.gpu;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.Result;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The first GPU that the CUDA driver shows. {@code CUDA_VISIBLE_DEVICES} picks another. */
public final class Gpu {
    private static final int CAPABILITY_MAJOR = 75;
    private static final int CAPABILITY_MINOR = 76;
    private static final int NAME_BYTES = 256;

    private final Driver driver;
    private final long context;
    private final String name;
    private final int capability;

    private Gpu(Driver driver) {
        this.driver = driver;
        driver.invoke("cuInit", 0);
        int device = (int) driver.fetch("cuDeviceGet", 0);
        capability = (int) (10 * driver.fetch("cuDeviceGetAttribute", CAPABILITY_MAJOR, device)
                + driver.fetch("cuDeviceGetAttribute", CAPABILITY_MINOR, device));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(NAME_BYTES + 1);
            driver.invoke("cuDeviceGetName", text, NAME_BYTES, device);
            name = text.getString(0);
        }
        context = driver.fetch("cuDevicePrimaryCtxRetain", device);
    }

    /** Refuses with a {@link BadInputException} if there is no driver or no GPU. */
    public static Gpu open() {
        return open(System.getProperty("os.name").startsWith("Windows") ? "nvcuda.dll" : "libcuda.so.1");
    }

    static Gpu open(String library) {
        try {
            return new Gpu(new Driver(library));
        } catch (Driver.Failure e) {
            throw new BadInputException("no usable GPU: " + e.getMessage(), e);
        }
    }

    public String name() {
        return name;
    }

    /** Such as 90. */
    public int capability() {
        return capability;
    }

    /**
     * Runs a kernel of PTX text or of a cubin.
     *
     * @throws BadInputException if the driver refuses the image or the launch
     * @throws KernelFault if the kernel fails, after which the driver serves this process no more
     */
    public Result run(Bytes image, Launch launch) {
        try {
            driver.invoke("cuCtxSetCurrent", context);
            try (GpuRun run = new GpuRun(driver, launch)) {
                return run.of(image);
            }
        } catch (Driver.Failure e) {
            throw new BadInputException(String.valueOf(e.getMessage()), e);
        }
    }
}
