package dev.kernelveil.protect.image;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.cubin.CubinEditor;
import dev.kernelveil.formats.cubin.CubinName;
import dev.kernelveil.formats.cubin.DeviceSymbol;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.ptx.PtxEditor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** An image that is decompressed and ready for the passes. */
public sealed interface OpenImage {
    record OfCubin(CubinEditor editor, List<DeviceSymbol> symbols) implements OpenImage {}

    record OfPtx(PtxEditor editor, List<DeviceSymbol> symbols) implements OpenImage {}

    record Opaque(Bytes content) implements OpenImage {
        @Override
        public List<DeviceSymbol> symbols() {
            return List.of();
        }
    }

    List<DeviceSymbol> symbols();

    static OpenImage of(Image image) {
        Bytes content = image.content();
        return switch (image.kind()) {
            case CUBIN -> {
                Cubin cubin = Cubin.read(content);
                yield new OfCubin(new CubinEditor(cubin), cubin.deviceSymbols());
            }
            case PTX -> {
                PtxEditor editor = PtxEditor.of(content.array());
                yield new OfPtx(editor, editor.deviceSymbols());
            }
            case LTO, UNKNOWN -> new Opaque(content);
        };
    }

    /** The names of the source that the symbols are made of, some perhaps more than once. */
    default List<String> sourceNames() {
        List<String> names = new ArrayList<>();
        for (DeviceSymbol symbol : symbols()) {
            forEachSourceName(symbol, names::add);
        }
        return names;
    }

    default void forEachSourceName(DeviceSymbol symbol, Consumer<String> action) {
        if (this instanceof OfCubin) {
            CubinName.renameSymbol(symbol.name(), name -> {
                action.accept(name);
                return name;
            });
        } else {
            action.accept(symbol.name());
        }
    }

    /** The texts in its device data. */
    default List<String> texts() {
        return switch (this) {
            case OfCubin cubin ->
                cubin.editor.cubin().texts().stream().map(Cubin.Text::text).toList();
            case OfPtx ptx ->
                ptx.editor.texts().stream().map(SourceTexts::bytesOf).toList();
            case Opaque _ -> List.of();
        };
    }

    /** The image with all edits applied. */
    default Bytes write() {
        return switch (this) {
            case OfCubin cubin -> cubin.editor.write();
            case OfPtx ptx -> Bytes.of(ptx.editor.write());
            case Opaque opaque -> opaque.content;
        };
    }
}
