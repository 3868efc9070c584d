package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.cubin.DeviceSymbol;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Renames and strips PTX text without building the IR. Edits are collected, and applied together by {@link #write}.
 * Every method speaks of the input's names, whatever has been renamed.
 *
 * <p>Function bodies are read as late as possible, so {@link #texts} and {@link #write} can also refuse bad input. An
 * editor is for one thread, and the array that it was given must not change.
 */
public final class PtxEditor {
    private final byte[] input;
    private final Outline outline;
    private final Map<Integer, byte[]> replacements = new HashMap<>();
    private @Nullable Map<String, String> renamed;
    private boolean strip;
    private boolean keepDebugTarget;
    private @Nullable Map<String, Texts.Found> found;
    private @Nullable List<PtxText> texts;

    private PtxEditor(byte[] input) {
        this.input = input;
        outline = new Outline(input);
    }

    /** Refuses text that is not PTX with a {@link dev.kernelveil.formats.BadInputException} that gives line and column. */
    public static PtxEditor of(byte[] text) {
        return new PtxEditor(text);
    }

    /** Such as "8.7". */
    public String version() {
        return outline.version;
    }

    /** Such as "sm_90a". */
    public String target() {
        return outline.target;
    }

    /** Each module-level name once, in the order of first declaration. */
    public List<PtxSymbol> symbols() {
        return List.copyOf(outline.symbols.values());
    }

    /** Whether another module could be linked to this name. */
    public boolean isLinkable(String name) {
        return outline.linkable.contains(name);
    }

    /** The symbols in the terms of a cubin's. */
    public List<DeviceSymbol> deviceSymbols() {
        return symbols().stream().map(this::deviceSymbol).toList();
    }

    private DeviceSymbol deviceSymbol(PtxSymbol symbol) {
        DeviceSymbol.Kind kind =
                switch (symbol.kind()) {
                    case KERNEL -> DeviceSymbol.Kind.KERNEL;
                    case FUNCTION -> DeviceSymbol.Kind.FUNCTION;
                    case GLOBAL -> symbol.managed() ? DeviceSymbol.Kind.MANAGED : DeviceSymbol.Kind.GLOBAL;
                    case CONSTANT -> DeviceSymbol.Kind.CONSTANT;
                    case TEXTURE, SAMPLER -> DeviceSymbol.Kind.TEXTURE;
                    case SURFACE -> DeviceSymbol.Kind.SURFACE;
                    case SHARED, LOCAL -> DeviceSymbol.Kind.OTHER;
                };
        return new DeviceSymbol(symbol.name(), kind, symbol.defined(), isLinkable(symbol.name()), symbol.size());
    }

    public List<PtxText> texts() {
        if (texts == null) {
            Set<String> places = AssertFlow.onlyAssertPlaces(input, outline, found().keySet());
            texts = found().entrySet().stream()
                    .map(entry -> new PtxText(entry.getKey(), entry.getValue().text(), places.contains(entry.getKey())))
                    .toList();
        }
        return texts;
    }

    /**
     * Gives each symbol the name that {@code newName} returns, and the names inside functions short meaningless ones.
     * Registers such as {@code %r1} stay. So do comments and the local names that debug data refers to, unless
     * {@link #stripDebug} is called too. A second call replaces the first.
     *
     * @throws IllegalArgumentException if a new name is not a PTX identifier, or two symbols would share one
     */
    public void rename(Function<String, String> newName) {
        Map<String, String> chosen = new HashMap<>();
        Set<String> taken = new HashSet<>(outline.fixedNames.keySet());
        for (String name : outline.symbols.keySet()) {
            String choice = newName.apply(name);
            Integer fixedAt = outline.fixedNames.get(name);
            if (!choice.equals(name)) {
                if (fixedAt != null) {
                    throw new Lexer(input)
                            .errorAt(
                                    fixedAt, Lexer.quote(name) + " is one of a numbered set, and has to keep its name");
                }
                if (!isSymbolName(choice)) {
                    throw new IllegalArgumentException(Lexer.quote(choice) + " is not a valid name for a PTX symbol");
                }
                chosen.put(name, choice);
            }
            if (fixedAt == null && !taken.add(choice)) {
                throw new IllegalArgumentException("two symbols would be named " + Lexer.quote(choice));
            }
        }
        renamed = chosen;
    }

    /** Drops comments, debug data, the labels that only it used, and needless white space. One statement a line. */
    public void stripDebug() {
        strip = true;
    }

    /**
     * Makes {@link #stripDebug} keep {@code debug} in the {@code .target} of code built with {@code -G}, along with the
     * empty sections that ptxas then demands. Without that word ptxas optimises, and fuses multiplications with
     * additions, so floating-point results change. Other modules are not affected.
     */
    public void keepDebugTarget() {
        keepDebugTarget = outline.debugTarget;
    }

    /**
     * Changes one of {@link #texts}, padding it with zeros to the array's size.
     *
     * @throws IllegalArgumentException if the variable holds no text, or the new text is longer than the old
     */
    public void replaceText(String variable, String text) {
        Texts.Found old = found().get(variable);
        if (old == null) {
            throw new IllegalArgumentException(Lexer.quote(variable) + " holds no text");
        }
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length > old.text().getBytes(UTF_8).length) {
            throw new IllegalArgumentException("the new text of " + Lexer.quote(variable) + " is longer than the old");
        }
        replacements.put(
                old.array().initialiser().first().start(),
                Texts.initialiser(bytes, old.array().size()).getBytes(US_ASCII));
    }

    /** The edited text, which ends in a NUL if the input did. With no edits, the input array itself. */
    public byte[] write() {
        if (renamed == null && !strip && replacements.isEmpty()) {
            return input;
        }
        ModuleNames names = new ModuleNames(input, outline, renamed == null ? Map.of() : renamed, strip);
        return new Rewriter(input, names, new Rewriter.Edits(renamed != null, strip, keepDebugTarget, replacements))
                .write();
    }

    private Map<String, Texts.Found> found() {
        if (found == null) {
            found = Texts.find(input, outline);
        }
        return found;
    }

    private static boolean isSymbolName(String name) {
        for (byte b : name.getBytes(US_ASCII)) {
            if (!Lexer.isWordByte(b)) {
                return false;
            }
        }
        return !name.isEmpty()
                && !Lexer.isDigit(name.charAt(0))
                && !Set.of("_", "$", "WARP_SZ").contains(name);
    }
}
