package dev.kernelveil.protect.image;

import dev.kernelveil.formats.cubin.DeviceSymbol;
import dev.kernelveil.protect.names.NamePolicy;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Gives kernels, functions and variables their aliases. Parameters and labels in PTX get short serial names.
 *
 * @param definedByAnotherModule tells which undefined names the device linker finds inside this file
 */
record RenamePass(NamePolicy names, Predicate<String> definedByAnotherModule) implements Pass {
    @Override
    public void apply(OpenImage.OfCubin cubin) {
        cubin.editor().rename(renamer(cubin));
    }

    @Override
    public void apply(OpenImage.OfPtx ptx) {
        ptx.editor().rename(renamer(ptx));
    }

    /** What the module leaves undefined is the driver's, such as vprintf, and has to keep its name. */
    private UnaryOperator<String> renamer(OpenImage image) {
        names.noteSymbols(image.symbols());
        Set<String> foreign = new HashSet<>();
        for (DeviceSymbol symbol : image.symbols()) {
            if (!symbol.defined() && !definedByAnotherModule.test(symbol.name())) {
                foreign.add(symbol.name());
            }
        }
        return name -> foreign.contains(name) ? name : names.newName(name);
    }
}
