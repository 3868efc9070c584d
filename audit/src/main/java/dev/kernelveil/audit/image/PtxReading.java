package dev.kernelveil.audit.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.ptx.ControlFlow;
import dev.kernelveil.ptx.Immediate;
import dev.kernelveil.ptx.PtxIndex;
import dev.kernelveil.ptx.PtxSymbol;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public final class PtxReading implements Reading {
    private final GpuCode code;
    private final String where;
    private final Bytes text;
    private final PtxIndex index;
    private final List<Code> functions = new ArrayList<>();
    private @Nullable List<Table> tables;
    private @Nullable Map<String, List<Immediate>> immediates;

    PtxReading(GpuCode code) {
        this.code = code;
        where = code.describe();
        text = code.content();
        index = new PtxIndex(text.array());
        for (PtxIndex.Body body : index.bodies()) {
            functions.add(new Code(body.name(), body.isKernel(), body.text().size()));
        }
    }

    public PtxIndex index() {
        return index;
    }

    @Override
    public GpuCode code() {
        return code;
    }

    @Override
    public String where() {
        return where;
    }

    @Override
    public List<Code> functions() {
        return functions;
    }

    @Override
    public List<String> names() {
        return index.symbols().stream()
                .filter(PtxSymbol::defined)
                .map(PtxSymbol::name)
                .toList();
    }

    @Override
    public boolean refersTo(String symbol) {
        return index.declares(symbol);
    }

    @Override
    public List<Table> tables() {
        if (tables == null) {
            tables = index.data().stream()
                    .filter(data -> data.size() <= Table.LARGEST)
                    .map(data -> new Table(data.name(), data.bytes()))
                    .toList();
        }
        return tables;
    }

    @Override
    public Optional<Bytes> variable(String symbol) {
        return index.data().stream()
                .filter(data -> data.name().equals(symbol))
                .findFirst()
                .map(PtxIndex.Data::bytes)
                .or(() -> index.symbols().stream()
                        .filter(other -> other.name().equals(symbol) && other.defined())
                        .filter(other ->
                                other.kind() == PtxSymbol.Kind.GLOBAL || other.kind() == PtxSymbol.Kind.CONSTANT)
                        .findFirst()
                        .map(other -> Bytes.zeros(other.size())));
    }

    /** By function, for those that have any. */
    public Map<String, List<Immediate>> immediates() {
        if (immediates == null) {
            immediates = new LinkedHashMap<>();
            for (PtxIndex.Body body : index.bodies()) {
                List<Immediate> found = body.immediates();
                if (!found.isEmpty()) {
                    immediates.put(body.name(), found);
                }
            }
        }
        return immediates;
    }

    @Override
    public List<String> usersOf(String symbol) {
        if (index.body(symbol).filter(PtxIndex.Body::isKernel).isPresent()) {
            return List.of(symbol);
        }
        Set<String> functionsReached = new LinkedHashSet<>();
        Set<String> kernels = new LinkedHashSet<>();
        for (Deque<String> waiting = new ArrayDeque<>(List.of(symbol)); !waiting.isEmpty(); ) {
            for (PtxIndex.Body user : index.usersOf(waiting.remove())) {
                if (user.isKernel()) {
                    kernels.add(user.name());
                } else if (functionsReached.add(user.name())) {
                    waiting.add(user.name());
                }
            }
        }
        return List.copyOf(kernels.isEmpty() ? functionsReached : kernels);
    }

    @Override
    public List<String> sourcePaths() {
        return Stream.concat(index.sourceFiles().stream(), EntryHeaders.sourcePaths(code).stream())
                .toList();
    }

    /** The source lines that nvcc's --source-in-ptx puts into comments, from the first on; or nothing. */
    public Bytes source() {
        for (String file : index.sourceFiles()) {
            long comment = text.indexOf(Bytes.of(("//" + file + ":").getBytes(UTF_8)), 0);
            if (comment >= 0) {
                return text.from(comment);
            }
        }
        return Bytes.EMPTY;
    }

    @Override
    public List<String> debugData() {
        List<String> kinds = new ArrayList<>();
        if (!index.sourceFiles().isEmpty()) {
            kinds.add(".loc directives");
        }
        if (index.hasDebugSections()) {
            kinds.add("DWARF in PTX");
        }
        return kinds;
    }

    @Override
    public List<String> commandLines() {
        return EntryHeaders.options(code);
    }

    @Override
    public String excerpt(String function) {
        return index.body(function).map(body -> Excerpts.of(body.text())).orElse("");
    }

    @Override
    public Optional<Graph> graph(String function) {
        return index.body(function).map(body -> Graph.of(ControlFlow.of(body.parse())));
    }
}
