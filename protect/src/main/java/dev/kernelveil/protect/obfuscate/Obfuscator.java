package dev.kernelveil.protect.obfuscate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.ToolchainNames;
import dev.kernelveil.keys.KeyedHash;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.ptx.Directive;
import dev.kernelveil.ptx.Initialiser;
import dev.kernelveil.ptx.Linkage;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.PtxEditor;
import dev.kernelveil.ptx.PtxFunction;
import dev.kernelveil.ptx.PtxIndex;
import dev.kernelveil.ptx.PtxModule;
import dev.kernelveil.ptx.PtxSymbol;
import dev.kernelveil.ptx.Statement;
import dev.kernelveil.ptx.Variable;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the passes over a PTX module. The same module, plan and secret give the same result. */
public final class Obfuscator {
    /** Leaves half of the 64 KB of constant memory to the module itself and to those that it is linked with. */
    private static final long CONSTANT_ROOM = 32 << 10;

    private static final long MOST_IMPLIED_ZEROS = 256 << 20;

    /** Goes up with each change to what the passes emit, so that verify can tell an earlier release's result. */
    private static final int REVISION = 2;

    private static final Pattern DEBUG_TARGET = Pattern.compile("\\.target\\s[\\w\\s,]*\\bdebug\\b");

    private record Pass(Set<Level> levels, boolean addsBranches, Consumer<Body> work) {}

    /** The design, in order. Tables come before these, since one table concerns all the functions that read it. */
    private static final List<Pass> PASSES = List.of(
            new Pass(Set.of(Level.LIGHT, Level.STRONG), false, ArithmeticPass::apply),
            new Pass(Set.of(Level.LIGHT, Level.STRONG), false, ConstantPass::apply),
            new Pass(Set.of(Level.LIGHT, Level.STRONG), true, DecoyPass::apply),
            new Pass(Set.of(Level.STRONG), true, DispatchPass::apply),
            new Pass(Set.of(Level.VM), true, InterpreterPass::apply));

    /** How far a function is held back, because of what ptxas made of it. */
    enum Restraint {
        FREE,
        NO_BRANCHES,
        ONLY_TABLES
    }

    record Attempt(PtxModule module, List<Body> bodies, List<ObfuscationReport.TableRow> tables) {}

    /** Says for a variable why the host might reach it, or nothing if it cannot. */
    public interface Host {
        Host UNKNOWN = _ -> Optional.of("the host may reach it by name");

        Optional<String> reach(String variable);
    }

    final PtxModule module;
    final Map<String, PtxFunction> defined = new LinkedHashMap<>();
    private final Plan plan;
    private final Host host;
    private final KeyedHash hash;
    private final Map<String, PtxIndex.Data> data = new LinkedHashMap<>();
    private final Map<String, Set<String>> mentions = new LinkedHashMap<>();
    private final long textSize;
    private final Set<String> inInitialisers = new HashSet<>();
    private final Map<String, Level> levels = new HashMap<>();
    private final long constantBytes;

    /** Line numbers and other debug data are dropped: they would show the way back. */
    public Obfuscator(byte[] ptx, Plan plan, Host host, VendorSecret secret) {
        if (DEBUG_TARGET.matcher(new String(ptx, ISO_8859_1)).find()) {
            // Without its debug data ptxas would optimise it, and so round differently.
            throw new BadInputException("was compiled with -G, and cannot be obfuscated; build it without");
        }
        PtxEditor editor = PtxEditor.of(ptx);
        editor.stripDebug();
        // Printed once, so that each instruction has a line of its own.
        byte[] text = PtxModule.parse(editor.write()).print().getBytes(UTF_8);
        module = PtxModule.parse(text);
        textSize = text.length;
        this.plan = plan;
        this.host = host;
        hash = new KeyedHash(new KeyedHash(secret.derive("obfuscate", "")).of(text));
        PtxIndex index = new PtxIndex(text);
        index.data().forEach(item -> data.put(item.name(), item));
        constantBytes = index.symbols().stream()
                .filter(symbol -> symbol.kind() == PtxSymbol.Kind.CONSTANT)
                .mapToLong(PtxSymbol::size)
                .sum();
        for (PtxFunction function : module.functions()) {
            if (function.body() != null) {
                defined.put(function.name(), function);
                mentions.put(
                        function.name(),
                        Effects.instructions(function.body())
                                .flatMap(instruction -> instruction.operands().stream())
                                .<String>mapMulti(Operand::forEachName)
                                .collect(Collectors.toSet()));
            }
        }
        module.variables().forEach(variable -> namesIn(variable.initialiser()).forEach(inInitialisers::add));
        chooseLevels();
        if (module.statements().stream()
                        .noneMatch(statement -> statement instanceof Directive size
                                && size.name().equals(".address_size")
                                && size.tokens().contains("64"))
                || Integer.parseInt(module.version().replaceFirst("\\..*", "")) < 6) {
            throw new BadInputException("only PTX of version 6.0 or later with 64-bit addresses can be obfuscated");
        }
    }

    /** A device function that no rule names gets the highest level among its callers, so no secret hides in a callee. */
    private void chooseLevels() {
        Map<String, Level> named = new HashMap<>();
        for (String name : mentions.keySet()) {
            plan.ruleFor(name).ifPresent(level -> named.put(name, level));
            levels.put(name, named.getOrDefault(name, plan.level()));
        }
        named.forEach((caller, level) -> withCallees(caller).stream()
                .filter(callee -> !named.containsKey(callee))
                .forEach(
                        callee -> levels.merge(callee, level, (one, other) -> one.compareTo(other) > 0 ? one : other)));
    }

    Set<String> withCallees(String function) {
        Set<String> reached = new TreeSet<>(Set.of(function));
        Deque<String> work = new ArrayDeque<>(reached);
        while (!work.isEmpty()) {
            mentions.getOrDefault(work.remove(), Set.of()).stream()
                    .filter(name -> mentions.containsKey(name) && reached.add(name))
                    .forEach(work::add);
        }
        return reached;
    }

    /** Whether ptxas takes the module only as relocatable code. */
    public static boolean needsLinking(byte[] ptx) {
        return new PtxIndex(ptx)
                .symbols().stream().anyMatch(symbol -> !symbol.defined() && !ToolchainNames.contains(symbol.name()));
    }

    Level levelOf(String function) {
        return levels.getOrDefault(function, Level.NONE);
    }

    private Random randomFor(String subject) {
        return new Random(ByteBuffer.wrap(hash.of(subject.getBytes(ISO_8859_1))).getLong());
    }

    private Pool poolOf(int revision) {
        Random random = randomFor(revision == 1 ? "pool" : "pool " + revision);
        return new Pool("kv" + Long.toHexString(random.nextLong()), random, CONSTANT_ROOM - constantBytes);
    }

    /** The data by which each earlier revision's result for this module and secret can be told. */
    public List<Bytes> tracesOfEarlierRevisions() {
        return IntStream.range(1, REVISION)
                .mapToObj(revision -> poolOf(revision).bytes())
                .toList();
    }

    /** A function as it is in the plain module. */
    Body bodyOf(String name) {
        return bodyOf(Objects.requireNonNull(defined.get(name)));
    }

    Body bodyOf(PtxFunction function) {
        return new Body(function, randomFor("function " + function.name()), poolOf(REVISION));
    }

    /** The functions that cannot get their level in full while ptxas has a choice in how it rounds them. */
    Set<String> hinderedByRounding() {
        return defined.keySet().stream()
                .filter(name -> {
                    if (levelOf(name) == Level.NONE) {
                        return false;
                    }
                    Rounding rounding = new Rounding(bodyOf(name));
                    return levelOf(name) == Level.VM
                            ? rounding.mayFuse() || rounding.mayFold()
                            : ConstantPass.telling(
                                            rounding.delicate().stream().filter(own -> !Rounding.isApproximate(own)))
                                    > 0;
                })
                .collect(Collectors.toSet());
    }

    /** {@code settle} sees each function before the passes do. */
    Attempt attempt(Map<String, Restraint> restraints, Consumer<Body> settle) {
        Pool pool = poolOf(REVISION);
        List<Body> bodies = defined.values().stream()
                .map(function -> new Body(function, randomFor("function " + function.name()), pool))
                .toList();
        bodies.forEach(settle);
        Map<String, Variable> enciphered = new HashMap<>();
        List<ObfuscationReport.TableRow> tables = new ArrayList<>();
        Map<String, List<Body>> users = new HashMap<>();
        for (Body body : bodies) {
            mentions.getOrDefault(body.function.name(), Set.of())
                    .forEach(name ->
                            users.computeIfAbsent(name, _ -> new ArrayList<>()).add(body));
        }
        for (Variable table : module.variables()) {
            encipher(table, users.getOrDefault(table.name(), List.of()), enciphered)
                    .ifPresent(tables::add);
        }
        Map<String, Body> byName = new HashMap<>();
        for (Body body : bodies) {
            String name = body.function.name();
            Restraint restraint = restraints.getOrDefault(name, Restraint.FREE);
            PASSES.stream()
                    .filter(pass -> pass.levels.contains(levelOf(name)))
                    .filter(pass ->
                            restraint == Restraint.FREE || (restraint == Restraint.NO_BRANCHES && !pass.addsBranches))
                    .forEach(pass -> pass.work.accept(body));
            byName.put(name, body);
        }
        List<Statement> statements = new ArrayList<>();
        boolean poolDue = levels.values().stream().anyMatch(level -> level != Level.NONE);
        for (Statement statement : module.statements()) {
            if (statement instanceof PtxFunction function && function.body() != null) {
                Body body = Objects.requireNonNull(byName.get(function.name()));
                if (poolDue) {
                    statements.add(pool.variable());
                    poolDue = false;
                }
                statements.addAll(body.moduleVariables);
                statements.add(body.finish());
            } else {
                statements.add(
                        statement instanceof Variable table && table.initialiser() != null
                                ? enciphered.getOrDefault(table.name(), table)
                                : statement);
            }
        }
        return new Attempt(new PtxModule(statements), bodies, tables);
    }

    private Optional<ObfuscationReport.TableRow> encipher(
            Variable table, List<Body> users, Map<String, Variable> enciphered) {
        String name = table.name();
        PtxIndex.Data content = data.get(name);
        boolean wanted = users.isEmpty()
                ? plan.level() != Level.NONE
                : users.stream().anyMatch(body -> levelOf(body.function.name()) != Level.NONE);
        if (content == null || table.initialiser() == null || table.opaque() || !wanted) {
            return Optional.empty();
        }
        TablePass pass = new TablePass(table, randomFor("table " + name));
        Optional<String> obstacle = outsideUse(table)
                .or(() -> Optional.of("it is mostly zeros, which would all have to be spelled out")
                        .filter(_ -> content.size() > textSize + MOST_IMPLIED_ZEROS))
                .or(() -> pass.obstacle(users));
        if (obstacle.isEmpty()) {
            enciphered.put(name, pass.apply(content.bytes()));
        }
        return Optional.of(new ObfuscationReport.TableRow(name, content.size(), obstacle.orElse("")));
    }

    private Optional<String> outsideUse(Variable table) {
        if (table.managed()) {
            return Optional.of("it is managed memory");
        }
        if (namesIn(table.initialiser()).findAny().isPresent()) {
            return Optional.of("it holds addresses");
        }
        if (inInitialisers.contains(table.name())) {
            return Optional.of("its address escapes");
        }
        if (plan.listsTable(table.name())) {
            return Optional.empty();
        }
        return table.linkage() == Linkage.INTERNAL
                ? host.reach(table.name())
                : Optional.of("other modules may read it");
    }

    private static Stream<String> namesIn(@Nullable Initialiser initialiser) {
        return switch (initialiser) {
            case Initialiser.Value(Operand value) -> Stream.of(value).mapMulti(Operand::forEachName);
            case Initialiser.Elements(List<Initialiser> elements) ->
                elements.stream().flatMap(Obfuscator::namesIn);
            case null, default -> Stream.empty();
        };
    }
}
