package dev.kernelveil.launch.decode;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.code.Place;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Region;
import dev.kernelveil.ptx.InitialBytes;
import dev.kernelveil.ptx.Initialiser;
import dev.kernelveil.ptx.Linkage;
import dev.kernelveil.ptx.PtxModule;
import dev.kernelveil.ptx.Space;
import dev.kernelveil.ptx.Variable;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The variables of a module. Each gets its memory and its initial value when it is first named. */
public final class Variables {
    private static final int MOST_CONSTANT_BYTES = 1 << 24;
    private static final int DYNAMIC_ALIGNMENT = 16;

    private final Map<String, Variable> declared = new LinkedHashMap<>();
    private final Map<String, Long> constantOffsets = new HashMap<>();
    private final Map<String, Place> places = new TreeMap<>();
    private final Map<String, Bytes> initial = new HashMap<>();
    private final Packing shared = new Packing();
    private final Memory memory;
    private final ToLongFunction<String> addressOfFunction;
    private int dynamicAlignment = DYNAMIC_ALIGNMENT;

    Variables(PtxModule module, long parameterBytes, ToLongFunction<String> addressOfFunction) {
        this.addressOfFunction = addressOfFunction;
        for (Variable variable : module.variables()) {
            declared.merge(variable.name(), variable, (old, later) -> old.linkage() == Linkage.EXTERN ? later : old);
        }
        Packing constants = new Packing();
        for (Variable variable : declared.values()) {
            if (variable.space() == Space.CONST && !variable.opaque()) {
                constantOffsets.put(variable.name(), constants.add(variable));
            }
        }
        if (constants.size() > MOST_CONSTANT_BYTES) {
            throw new BadInputException("the module has more constant memory than a GPU");
        }
        memory = new Memory(constants.size(), parameterBytes);
    }

    Memory memory() {
        return memory;
    }

    /** The variables that the code or the launch names. */
    public Map<String, Place> placed() {
        return places;
    }

    @Nullable
    Place placeOf(String name) {
        Variable variable = declared.get(name);
        Place place = places.get(name);
        if (place == null && variable != null) {
            place = allocate(variable);
            places.put(name, place);
            initialise(variable, place);
        }
        return place;
    }

    /** For a variable that a function declares in shared or global memory. */
    Place declare(Variable variable) {
        Place place = allocate(variable);
        initialise(variable, place);
        return place;
    }

    private Place allocate(Variable variable) {
        long size = Packing.sizeOf(variable);
        if (variable.linkage() == Linkage.EXTERN && variable.space() == Space.SHARED) {
            dynamicAlignment = Math.max(dynamicAlignment, variable.align());
            return new Place(Space.SHARED, this::dynamicSharedStart, size);
        }
        if (variable.linkage() == Linkage.EXTERN) {
            throw new BadInputException("the variable " + variable.name() + " is not in this module");
        }
        long address =
                switch (variable.space()) {
                    case SHARED -> shared.add(variable);
                    case GLOBAL ->
                        memory.allocate(Demangler.demangle(variable.name()), size)
                                .base();
                    default ->
                        Optional.ofNullable(constantOffsets.get(variable.name()))
                                .orElseThrow(() -> new BadInputException(
                                        "the state space of " + variable.name() + " is not supported there"));
                };
        return Place.at(variable.space(), address, size);
    }

    /** Shared memory that the toolkit's own code may use, as cooperative groups do for tiles of several warps. */
    Place reservedShared() {
        return places.computeIfAbsent(
                "%reserved", _ -> Place.at(Space.SHARED, shared.add(1024, DYNAMIC_ALIGNMENT), 1024));
    }

    long staticSharedBytes() {
        return shared.size();
    }

    long dynamicSharedStart() {
        return Layout.alignUp(shared.size(), dynamicAlignment);
    }

    private void initialise(Variable variable, Place place) {
        Initialiser initialiser = variable.initialiser();
        if (initialiser != null) {
            if (place.space() == Space.SHARED) {
                throw new BadInputException(variable.name() + " is shared, and cannot have an initial value");
            }
            regionOf(place)
                    .write(offsetOf(place), InitialBytes.of(variable, initialiser, place.size(), this::addressOf));
        }
    }

    private long addressOf(String name, boolean generic) {
        Place place = placeOf(name);
        return place == null
                ? addressOfFunction.applyAsLong(name)
                : generic ? place.generic() : place.address().getAsLong();
    }

    private Region regionOf(Place place) {
        return Objects.requireNonNull(memory.find(place.generic()));
    }

    private long offsetOf(Place place) {
        return place.generic() - regionOf(place).base();
    }

    private Place deviceVariable(String name) {
        Place place = placeOf(name);
        if (place == null || place.space() == Space.SHARED) {
            throw new BadInputException("there is no variable " + name + " in global or constant memory");
        }
        return place;
    }

    public Bytes content(String name) {
        Place place = deviceVariable(name);
        return regionOf(place).read(offsetOf(place), place.size());
    }

    /** Notes what is in global memory before the launch. */
    void remember() {
        places.forEach((name, place) -> {
            if (place.space() == Space.GLOBAL) {
                initial.put(name, content(name));
            }
        });
    }

    public Map<String, Bytes> changed() {
        Map<String, Bytes> changed = new TreeMap<>();
        initial.forEach((name, before) -> {
            Bytes after = content(name);
            if (!after.sameAs(before)) {
                changed.put(name, after);
            }
        });
        return changed;
    }

    void patch(String name, Launch launch) {
        Place place = deviceVariable(name);
        regionOf(place).write(offsetOf(place), launch.patchFor(name, place.size()));
    }
}
