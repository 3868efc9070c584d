package dev.kernelveil.ptx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a module declares and where, read without looking into function bodies, tables or sections. */
final class Outline {
    /** The tokens from {@code first} to the offset {@code end}. */
    record Span(Lexer.Mark first, int end) {}

    record Initialised(Variable variable, long size, Span initialiser) {}

    record Definition(PtxFunction header, Span span) {}

    final String version;
    final String target;
    final boolean debugTarget;
    final Map<String, PtxSymbol> symbols = new LinkedHashMap<>();
    final Set<String> linkable = new HashSet<>();
    /** Names that cannot change, with where each is declared: members of numbered sets, and registers. */
    final Map<String, Integer> fixedNames = new HashMap<>();

    final List<Initialised> initialised = new ArrayList<>();
    final List<Definition> definitions = new ArrayList<>();
    final List<Directive> locations = new ArrayList<>();
    /** Sections and DWARF lines, which can name the labels and parameters of any function. */
    final List<Span> debugData = new ArrayList<>();
    /** Other sections and directives that may use names. */
    final List<Span> otherData = new ArrayList<>();

    private final Lexer lexer;
    private final Declarations declarations;
    private final Set<String> aliases = new HashSet<>();
    private long expandedNames;

    Outline(byte[] text) {
        lexer = new Lexer(text);
        declarations = new Declarations(lexer);
        List<Directive> header = Directives.readHeader(lexer);
        version = header.getFirst().tokens().getFirst();
        target = header.getLast().tokens().getFirst();
        debugTarget = header.getLast().tokens().contains("debug");
        while (lexer.kind() != Lexer.END) {
            statement();
        }
        for (String alias : aliases) {
            symbols.computeIfPresent(alias, (_, symbol) -> new PtxSymbol(alias, symbol.kind(), true, false, 0, 0));
        }
    }

    private void statement() {
        Lexer.Mark first = lexer.mark();
        Form form = Form.at(lexer);
        switch (form) {
            case VARIABLE -> variables();
            case FUNCTION -> function(first);
            case SECTION -> {
                boolean debug = Directives.isDebugSection(Directives.enterSection(lexer));
                lexer.skipBlock();
                (debug ? debugData : otherData).add(spanFrom(first));
            }
            case DEBUG_LINE -> {
                Directives.skip(lexer, form);
                debugData.add(spanFrom(first));
            }
            case TERMINATED, UNKNOWN -> {
                Directive directive = Directives.read(lexer, form);
                if (directive.name().equals(".alias") && !directive.tokens().isEmpty()) {
                    aliases.add(directive.tokens().getFirst());
                }
                otherData.add(spanFrom(first));
            }
            case LOCATION -> locations.add(Directives.read(lexer, form));
            case HEADER -> Directives.skip(lexer, form);
        }
    }

    private void function(Lexer.Mark first) {
        PtxFunction header = declarations.functionHeader();
        boolean defined = lexer.kind() == '{';
        if (defined) {
            lexer.skipBlock();
            definitions.add(new Definition(header, spanFrom(first)));
        } else {
            lexer.accept(';');
        }
        PtxSymbol.Kind kind = header.kernel() ? PtxSymbol.Kind.KERNEL : PtxSymbol.Kind.FUNCTION;
        add(new PtxSymbol(header.name(), kind, defined, false, 0, 0), header.linkage());
    }

    private void variables() {
        int place = lexer.start();
        Map<String, Span> initialisers = new HashMap<>();
        List<Variable> variables = declarations.variables(name -> {
            Lexer.Mark first = lexer.mark();
            declarations.skipInitialiser();
            initialisers.put(name, spanFrom(first));
            return null;
        });
        for (Variable variable : variables) {
            Span initialiser = initialisers.get(variable.name());
            long size = size(variable, initialiser, place);
            if (initialiser != null) {
                initialised.add(new Initialised(variable, size, initialiser));
            }
            if (!variable.numbered()) {
                variable(variable, variable.name(), size, place);
                continue;
            }
            expandedNames += (long) variable.count() * variable.name().length();
            if (expandedNames > NumberedName.MAX_EXPANDED_BYTES) {
                throw lexer.errorAt(place, "too many numbered variables outside functions");
            }
            for (int i = 0; i < variable.count(); i++) {
                variable(variable, variable.name() + i, size, place);
            }
        }
    }

    private void variable(Variable variable, String name, long size, int place) {
        PtxSymbol.Kind kind = kind(variable);
        if (kind == null || variable.numbered()) {
            fixedNames.put(name, place);
        }
        if (kind != null) {
            boolean defined = variable.linkage() != Linkage.EXTERN
                    || (kind == PtxSymbol.Kind.SHARED && !variable.dimensions().isEmpty());
            int align = variable.align() != 0 ? variable.align() : variable.elementSize();
            add(new PtxSymbol(name, kind, defined, variable.managed(), size, align), variable.linkage());
        }
    }

    private static PtxSymbol.@Nullable Kind kind(Variable variable) {
        return switch (variable.space()) {
            case GLOBAL ->
                switch (variable.type()) {
                    case "texref" -> PtxSymbol.Kind.TEXTURE;
                    case "surfref" -> PtxSymbol.Kind.SURFACE;
                    case "samplerref" -> PtxSymbol.Kind.SAMPLER;
                    default -> PtxSymbol.Kind.GLOBAL;
                };
            case CONST -> PtxSymbol.Kind.CONSTANT;
            case SHARED -> PtxSymbol.Kind.SHARED;
            case LOCAL -> PtxSymbol.Kind.LOCAL;
            case TEX -> PtxSymbol.Kind.TEXTURE;
            case REG, SREG, PARAM -> null;
        };
    }

    private long size(Variable variable, @Nullable Span initialiser, int place) {
        long size = variable.elementSize();
        long implied = variable.dimensions().contains(Variable.UNSIZED) ? elementCount(initialiser) : 0;
        try {
            for (long dimension : variable.dimensions()) {
                size = Math.multiplyExact(size, dimension == Variable.UNSIZED ? implied : dimension);
            }
        } catch (ArithmeticException e) {
            throw lexer.errorAt(place, Lexer.quote(variable.name()) + " is too large");
        }
        return size;
    }

    private int elementCount(@Nullable Span initialiser) {
        if (initialiser == null) {
            return 0;
        }
        Lexer.Mark resume = lexer.mark();
        lexer.reset(initialiser.first);
        Initialiser read = new OperandParser(lexer).initialiser();
        lexer.reset(resume);
        return read instanceof Initialiser.Elements list ? list.elements().size() : 1;
    }

    private void add(PtxSymbol symbol, Linkage linkage) {
        if (linkage != Linkage.INTERNAL && symbol.kind() != PtxSymbol.Kind.SHARED) {
            linkable.add(symbol.name());
        }
        symbols.merge(symbol.name(), symbol, (earlier, later) -> earlier.defined() ? earlier : later);
    }

    private Span spanFrom(Lexer.Mark first) {
        return new Span(first, lexer.previousEnd());
    }
}
