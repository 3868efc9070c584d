package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Short, seeded runs of what bench/fuzz does at length. */
class FuzzTest {
    @Test
    void damagedFilesGetAResultOrARefusal() {
        assertThat(new Mutations(List.of()).run(Damage.MUTATIONS, 1, 400).keySet())
                .isEmpty();
    }

    @Test
    void repeatedPiecesTakeLittleTimeAndStack() {
        assertThat(new Mutations(List.of()).run(Damage.REPEATS, 1, 10).keySet()).isEmpty();
    }

    @Test
    void jazzerFindsNothingNearTheSeeds(@TempDir Path folder) throws IOException {
        Files.createDirectory(folder.resolve("corpus"));
        Outcome outcome = Tools.run(
                folder,
                Map.of("CLASSPATH", System.getProperty("java.class.path")),
                Tools.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-Dkernelveil.root=" + Tools.ROOT,
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + GuidedFuzzing.class.getName(),
                "--target_args=all corpus",
                "--instrumentation_includes=dev.kernelveil.**",
                "--custom_hook_includes=dev.kernelveil.**",
                "-seed=1",
                "-runs=400",
                "corpus");
        assertThat(outcome.succeeded().err()).contains("Done 400 runs");
    }
}
