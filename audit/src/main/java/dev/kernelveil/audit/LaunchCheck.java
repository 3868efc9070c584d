package dev.kernelveil.audit;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.pe.CoffFile;
import dev.kernelveil.formats.pe.Import;
import dev.kernelveil.formats.pe.PeFile;
import dev.kernelveil.formats.x86.Calls;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Whether a program ever asks the CUDA runtime if a launch has failed, and how that is known. */
public record LaunchCheck(Answer answer, String reason) {
    public enum Answer {
        ASKS,
        NEVER_ASKS,
        UNKNOWN
    }

    private static final Set<String> QUESTIONS = Set.of("cudaGetLastError", "cudaPeekAtLastError");
    private static final String NEITHER = "neither cudaGetLastError nor cudaPeekAtLastError";

    static LaunchCheck of(Bytes file) {
        try {
            if (PeFile.isPe(file)) {
                return ofImports(PeFile.read(file).imports().stream()
                                .map(Import::name)
                                .toList())
                        .orElse(unknown("the CUDA runtime is linked in without symbols, or not used"));
            }
            if (CoffFile.isObject(file)) {
                return ofObject(CoffFile.readObject(file).symbols().stream()
                        .map(symbol -> symbol.name().replace("__imp_", ""))
                        .toList());
            }
            return ElfFile.isElf(file) && !Cubin.isCubin(file)
                    ? ofElf(ElfFile.read(file))
                    : unknown("the program that launches this code is another file");
        } catch (BadInputException e) {
            return unknown(String.valueOf(e.getMessage()));
        }
    }

    private static LaunchCheck ofElf(ElfFile elf) {
        if (elf.type() == ElfFile.RELOCATABLE) {
            return ofObject(undefined(elf, Section.SYMTAB));
        }
        return ofImports(undefined(elf, Section.DYNSYM)).orElseGet(() -> ofStaticRuntime(elf));
    }

    private static List<String> undefined(ElfFile elf, long table) {
        List<String> names = new ArrayList<>();
        for (Symbol symbol : elf.symbolsOfType(table)) {
            if (!symbol.isDefined()) {
                names.add(symbol.name());
            }
        }
        return names;
    }

    private static LaunchCheck ofObject(List<String> names) {
        return names.stream().anyMatch(QUESTIONS::contains)
                ? new LaunchCheck(Answer.ASKS, "it refers to the function")
                : unknown("it is not linked yet, and another object may ask");
    }

    private static Optional<LaunchCheck> ofImports(List<String> names) {
        if (names.stream().anyMatch(QUESTIONS::contains)) {
            return Optional.of(new LaunchCheck(Answer.ASKS, "it imports the function"));
        }
        return names.stream()
                .filter(LaunchCheck::isLaunch)
                .findFirst()
                .map(launch -> new LaunchCheck(Answer.NEVER_ASKS, "it imports " + launch + ", but " + NEITHER));
    }

    private static boolean isLaunch(String name) {
        return name.startsWith("cudaLaunchKernel") || name.startsWith("__cudaLaunchKernel");
    }

    private static LaunchCheck ofStaticRuntime(ElfFile elf) {
        List<Symbol> symbols = elf.symbolsOfType(Section.SYMTAB);
        // A table from which the local symbols were stripped could still have the runtime's other functions.
        List<Symbol> questions = symbols.stream()
                .filter(symbol -> QUESTIONS.contains(symbol.name()))
                .toList();
        if (questions.size() < QUESTIONS.size()
                && symbols.stream().noneMatch(symbol -> symbol.isLocal() && isLaunch(symbol.name()))) {
            return unknown("the CUDA runtime is linked in without symbols, or not used");
        }
        if (elf.machine() != ElfFile.X86_64) {
            return unknown("the CUDA runtime is linked in, and calls are only followed in x86-64 code");
        }
        return questions.stream().anyMatch(question -> Calls.reach(question, elf))
                ? new LaunchCheck(Answer.ASKS, "it calls the function")
                : new LaunchCheck(Answer.NEVER_ASKS, "the CUDA runtime is linked in, and its code calls " + NEITHER);
    }

    private static LaunchCheck unknown(String reason) {
        return new LaunchCheck(Answer.UNKNOWN, reason);
    }
}
