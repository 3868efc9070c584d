package dev.kernelveil.audit.image;

import dev.kernelveil.formats.amd.CodeObject;
import dev.kernelveil.formats.elf.LineTables;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.text.Display;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

public record AmdReading(GpuCode code, CodeObject object) implements Reading {
    @Override
    public List<Code> functions() {
        List<Symbol> symbols = object.symbols();
        Set<String> kernels = symbols.stream()
                .filter(CodeObject::isKernelDescriptor)
                .map(CodeObject::kernelOf)
                .collect(Collectors.toSet());
        return symbols.stream()
                .filter(symbol -> symbol.isDefined() && symbol.type() == Symbol.FUNCTION)
                .map(symbol -> new Code(symbol.name(), kernels.contains(symbol.name()), symbol.size()))
                .toList();
    }

    @Override
    public List<String> sourcePaths() {
        return LineTables.pathsIn(object.elf()).stream().map(Display::decoded).toList();
    }

    @Override
    public List<String> debugData() {
        return CubinReading.debugSections(object.elf());
    }
}
