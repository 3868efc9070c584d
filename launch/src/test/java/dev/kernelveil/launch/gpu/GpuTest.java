package dev.kernelveil.launch.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.Argument;
import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.KernelFault;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.Resources;
import dev.kernelveil.launch.Result;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The calls into the driver, against a stand-in for it. {@code RecordedAnswersTest} uses a real one where there is one. */
class GpuTest {
    private static final Launch LAUNCH = Launch.of(
                    "k",
                    new Dim3(1, 2, 3),
                    new Dim3(4, 5, 6),
                    List.of(Argument.buffer(Bytes.of("abcd")), Argument.u32(1)))
            .withSharedBytes(7)
            .withVariables(Map.of("v", Bytes.of("\0\1\2\3")), List.of("v"));

    private static Gpu gpu;

    @BeforeAll
    static void openMock(@TempDir Path folder) {
        Path library = folder.resolve("libmock.so");
        Resources.shell(
                "\"$(cuda_prefix 13.0)/bin/x86_64-conda-linux-gnu-gcc\" -shared -fPIC -Wall -Wextra -Werror \"$1\" -o \"$2\"",
                Resources.FOLDER.resolve("mock_driver.c"),
                library);
        gpu = Gpu.open(library.toString());
    }

    private static Bytes image(String failing) {
        return Bytes.of(
                ".version 8.0\n.target sm_80\n.entry k(.param .u64 a, .param .u32 b) { ret; }\n// fail " + failing);
    }

    @Test
    void passesArgumentsAndVariablesBothWays() {
        Result result = gpu.run(image("nothing"), LAUNCH);
        assertThat(gpu.name() + " " + gpu.capability()).isEqualTo("Mock 86");
        assertThat(result.buffers().getFirst().array()).asString().isEqualTo("bdfh");
        assertThat(result.variables().get("v").array()).containsExactly(1, 1, 2, 3);
        assertThat(result.times()).containsExactly(Duration.ofNanos(1_500_000));
        assertThat(result.log()).isEqualTo("used 8 registers");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cuModuleLoadDataEx",
                "cuModuleGetFunction",
                "cuModuleGetGlobal_v2",
                "cuMemAlloc_v2",
                "cuMemcpyHtoD_v2",
                "cuFuncSetAttribute",
                "cuEventCreate",
                "cuEventRecord",
                "cuLaunchKernel",
                "cuEventElapsedTime",
                "cuMemcpyDtoH_v2",
                "cuMemFree_v2",
                "cuEventDestroy_v2",
                "cuModuleUnload"
            })
    void reportsAnErrorOfAnyCall(String function) {
        assertThatThrownBy(() -> gpu.run(image(function), LAUNCH))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith(function + ": MOCK_FAILED (as asked)");
    }

    @ParameterizedTest
    @CsvSource({
        "cuEventQuery, the kernel failed: MOCK_FAILED",
        "cuCtxSynchronize, the kernel failed: MOCK_FAILED",
        "forever, timeout"
    })
    void reportsAKernelThatFails(String function, String message) {
        assertThatThrownBy(() -> gpu.run(image(function), LAUNCH.withTimeout(Duration.ofMillis(20))))
                .isInstanceOf(KernelFault.class)
                .hasMessageStartingWith(message);
    }

    @Test
    void givesTheCompilersErrorsInOneLine() {
        assertThatThrownBy(() -> gpu.run(image("cuModuleLoadDataEx"), LAUNCH))
                .hasMessageEndingWith(": line 1; error; fatal");
    }

    @Test
    void checksArgumentsBeforeTheDriverReadsThem() {
        assertThatThrownBy(() -> gpu.run(
                        image("nothing"),
                        Launch.of("k", Dim3.of(1), Dim3.of(1), List.of(Argument.u32(1), Argument.u32(1)))))
                .hasMessage("argument 1 of k must have 8 bytes, but has 4");
    }

    @Test
    void saysSoWhenThereIsNoDriver() {
        assertThatThrownBy(() -> Gpu.open("libabsent.so"))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith("no CUDA driver");
    }
}
