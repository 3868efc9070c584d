package dev.kernelveil.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.gpu.Gpu;
import dev.kernelveil.launch.isa.Format;
import dev.kernelveil.launch.text.Values;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The CPU against what an H100 answered. docs/run.md says how to record the answers again. */
class RecordedAnswersTest {

    private static Map<String, String> recorded;

    @BeforeAll
    static void read() throws IOException {
        recorded = Answers.recorded();
    }

    @ParameterizedTest
    @MethodSource("dev.kernelveil.launch.Row#all")
    void instruction(Row row) {
        Map<String, String> answers = Answers.of(row, Answers.CPU);
        for (Row.Form form : row.forms()) {
            String question = form.toString();
            assertThat(recorded).as("the recorded answers").containsKey(question);
            if (row.bounds().isEmpty()) {
                assertThat(answers.get(question)).as(question).isEqualTo(recorded.get(question));
            } else {
                assertWithinBounds(
                        row, form, Answers.values(answers.get(question)), Answers.values(recorded.get(question)));
            }
        }
    }

    /** The bounds are on the GPU's distance from the true value, from which the CPU's rounded one may be half a unit. */
    private static void assertWithinBounds(Row row, Row.Form form, long[] cpu, long[] gpu) {
        Type type = Type.named(form.types().getFirst());
        double halfUnit =
                Math.pow(2, -1 - (type == Type.F64 ? 52 : Format.of(type).fractionBits()));
        for (int i = 0; i < gpu.length; i++) {
            for (int shift = 0; shift <= (type.isPair() ? Short.SIZE : 0); shift += Short.SIZE) {
                double operand = number(type, Row.operand(form, 0, i) >> shift);
                double actual = number(type, cpu[i] >> shift);
                double expected = number(type, gpu[i] >> shift);
                double bound = Math.max(
                        Math.pow(2, row.bounds().get(0)) * Math.abs(actual),
                        Math.pow(2, row.bounds().get(1)));
                if (!Double.isFinite(expected) || !Double.isFinite(actual)) {
                    assertThat(Double.valueOf(actual))
                            .as("%s of %s", form, operand)
                            .isEqualTo(Double.valueOf(expected));
                } else if (Math.abs(operand) <= row.bounds().get(2)) {
                    assertThat(actual)
                            .as("%s of %s", form, operand)
                            .isCloseTo(expected, within(bound + halfUnit * Math.abs(actual)));
                }
            }
        }
    }

    private static double number(Type type, long bits) {
        return type == Type.F64 ? Double.longBitsToDouble(bits) : Format.decode((int) bits, Format.of(type));
    }

    @ParameterizedTest
    @MethodSource("dev.kernelveil.launch.Sample#all")
    void kernel(Sample sample) {
        assertSame(sample, Answers.of(sample, Answers.CPU));
    }

    static List<Sample> shortSamples() {
        return Sample.all().stream()
                .filter(sample ->
                        sample.options().equals("-O3") && sample.source().matches("(calls|cooperative).cu"))
                .toList();
    }

    /** The debugger's way of running uses none of the compiler's shortcuts. */
    @ParameterizedTest
    @MethodSource("shortSamples")
    void kernelOneInstructionAtATime(Sample sample) {
        assertSame(sample, Answers.of(sample, Answers.STEPWISE));
    }

    private static void assertSame(Sample sample, String answer) {
        String expected = recorded.get(sample.toString());
        if (!sample.approximate()) {
            assertThat(answer)
                    .isEqualTo(expected)
                    .isNotEqualTo(Resources.digest(
                            sample.launch().arguments().getLast().buffers().get(0)));
            return;
        }
        long[] gpu = Answers.values(expected);
        long[] actual = Answers.values(answer);
        for (int i = 0; i < gpu.length; i++) {
            double value = number(Type.F32, gpu[i]);
            assertThat(number(Type.F32, actual[i])).as("float %d", i).isCloseTo(value, within(1e-5 * Math.abs(value)));
        }
    }

    @Test
    void printf() {
        Launch launch = Launch.of(
                "printing",
                Dim3.of(1),
                Dim3.of(1),
                List.of(Argument.u32(1), Argument.of(Values.parse("f64:" + 1.0 / 3))));
        assertThat(Answers.CPU
                        .run(Resources.ptxOf("printing.cu", "-O3"), launch)
                        .printed())
                .isEqualTo(Resources.text("printed.txt"));
    }

    @Test
    void aRealGpuGivesTheRecordedAnswers() {
        Gpu gpu;
        try {
            gpu = Gpu.open();
        } catch (BadInputException e) {
            gpu = Assumptions.abort(e.getMessage());
        }
        assumeTrue(gpu.capability() >= 90, "the samples are compiled for sm_90");
        Gpu found = gpu;
        Sample.all()
                .forEach(sample ->
                        assertSame(sample, Answers.of(sample, (ptx, launch) -> found.run(Bytes.of(ptx), launch))));
    }
}
