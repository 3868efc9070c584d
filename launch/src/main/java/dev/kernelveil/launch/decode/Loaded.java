package dev.kernelveil.launch.decode;

import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Region;
import java.util.List;

/**
 * A launch that is ready to run.
 *
 * @param buffers those of the arguments, in order
 */
public record Loaded(Launch launch, Program program, Memory memory, Variables variables, List<Region> buffers) {}
