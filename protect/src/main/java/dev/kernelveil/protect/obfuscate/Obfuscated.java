package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.formats.Bytes;
import java.util.List;

/**
 * An obfuscated module that has passed the checks on its machine code.
 *
 * @param cubins one for each assembler
 */
public record Obfuscated(Bytes ptx, List<Assembled> cubins, ObfuscationReport report) {}
