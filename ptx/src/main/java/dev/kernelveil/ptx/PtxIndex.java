package dev.kernelveil.ptx;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Looks things up in PTX text, and builds the IR only of the functions that are asked for. For one thread. */
public final class PtxIndex {
    private final byte[] text;
    private final Outline outline;
    private final List<Body> bodies = new ArrayList<>();
    private final Map<String, Body> byName = new HashMap<>();
    private @Nullable Map<String, Set<Body>> users;

    /** The definition of a kernel or device function. */
    public final class Body {
        private final Outline.Definition definition;

        private Body(Outline.Definition definition) {
            this.definition = definition;
        }

        public String name() {
            return definition.header().name();
        }

        public boolean isKernel() {
            return definition.header().kernel();
        }

        private int start() {
            return definition.span().first().start();
        }

        public Bytes text() {
            return Bytes.of(text).slice(start(), definition.span().end() - start());
        }

        public PtxFunction parse() {
            Lexer lexer = new Lexer(text);
            lexer.reset(definition.span().first());
            return new Parser(lexer).function();
        }

        /** Found without parsing, at about the speed of reading the text. */
        public List<Immediate> immediates() {
            return Immediate.allIn(text, start(), definition.span().end());
        }
    }

    /** @throws BadInputException with the line and column, if the text is not PTX */
    public PtxIndex(byte[] text) {
        this.text = text;
        outline = new Outline(text);
        for (Outline.Definition definition : outline.definitions) {
            bodies.add(new Body(definition));
            byName.putIfAbsent(definition.header().name(), bodies.getLast());
        }
    }

    public List<PtxSymbol> symbols() {
        return List.copyOf(outline.symbols.values());
    }

    public boolean declares(String symbol) {
        return outline.symbols.containsKey(symbol);
    }

    public List<Body> bodies() {
        return bodies;
    }

    public Optional<Body> body(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** The other functions that mention this symbol. The first call reads every function's tokens. */
    public List<Body> usersOf(String symbol) {
        if (users == null) {
            users = findUsers();
        }
        return List.copyOf(users.getOrDefault(symbol, Set.of()));
    }

    private Map<String, Set<Body>> findUsers() {
        Map<String, Set<Body>> found = new HashMap<>();
        Lexer lexer = new Lexer(text);
        for (Body body : bodies) {
            lexer.reset(body.definition.span().first());
            for (; lexer.start() < body.definition.span().end(); lexer.advance()) {
                String name = lexer.kind() == Lexer.NAME && text[lexer.start()] != '%' ? lexer.text() : "";
                if (!name.isEmpty() && outline.symbols.containsKey(name) && !name.equals(body.name())) {
                    found.computeIfAbsent(name, _ -> new LinkedHashSet<>()).add(body);
                }
            }
        }
        return found;
    }

    /** The paths that line information refers to. */
    public List<String> sourceFiles() {
        List<String> files = new ArrayList<>();
        for (Directive location : outline.locations) {
            List<String> parts = new ArrayList<>();
            for (String token : location.tokens()) {
                if (token.startsWith("\"")) {
                    parts.add(token.substring(1, token.length() - 1));
                }
            }
            if (!parts.isEmpty()) {
                files.add(String.join("/", parts));
            }
        }
        return files;
    }

    public boolean hasDebugSections() {
        return !outline.debugData.isEmpty();
    }

    /** The variables that have an initialiser. */
    public List<Data> data() {
        return outline.initialised.stream().map(Data::new).toList();
    }

    public final class Data {
        private final Outline.Initialised variable;

        private Data(Outline.Initialised variable) {
            this.variable = variable;
        }

        public String name() {
            return variable.variable().name();
        }

        public long size() {
            return variable.size();
        }

        /** Addresses, which only the loader knows, read as zeros. */
        public Bytes bytes() {
            Lexer lexer = new Lexer(text);
            lexer.reset(variable.initialiser().first());
            return InitialBytes.of(variable.variable(), new OperandParser(lexer).initialiser(), size(), (_, _) -> 0);
        }
    }
}
