package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The adversaries' attempts get exactly what the threat model's tables say, at each level and from the plain build. */
class ThreatModelTest {
    @ParameterizedTest
    @ValueSource(strings = {"runtime", "driver", "opencl"})
    void theDocsShowWhatEachAttemptGets(String part) throws IOException {
        String table = Tools.run(FreshClone.folder(), FreshClone.ENVIRONMENT, "bench/threats", part)
                .succeeded()
                .out();
        assertThat(table).contains("| code, ");
        assertThat(Files.readString(Tools.ROOT.resolve("docs/threat-model.md"))).contains(table);
    }
}
