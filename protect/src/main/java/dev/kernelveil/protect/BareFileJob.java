package dev.kernelveil.protect;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.binary.GpuModule;
import dev.kernelveil.protect.image.ModuleObfuscation;
import dev.kernelveil.protect.image.ModuleRewriter;
import dev.kernelveil.protect.image.SourceTexts;
import dev.kernelveil.protect.image.Survey;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.names.KeepRules;
import dev.kernelveil.protect.names.NamePolicy;
import dev.kernelveil.protect.names.Neighbours;
import java.util.List;
import java.util.Optional;

/** Renames and strips a bare .ptx, .cubin or .fatbin file. It has no place for a loader, so it is not sealed. */
record BareFileJob(Bytes bytes, GpuModule module, ProtectOptions options, VendorSecret secret, Aliases aliases)
        implements Job {
    /** The file after the passes, and what the report needs. */
    record Rewritten(Bytes content, Tally tally, NamePolicy names, SourceTexts texts) {}

    @Override
    public ProtectReport run(PendingFile result, Neighbours neighbours, Optional<Bytes> debugLink, Progress progress) {
        Rewritten file = rewrite(progress);
        result.output().write(file.content);
        return file.tally.report(
                bytes.size(), result.output().position(), secret.id(), file.names, file.texts, Tally.Host.NONE);
    }

    Rewritten rewrite(Progress progress) {
        ModuleObfuscation obfuscation = new ModuleObfuscation(options, secret);
        List<GpuModule> modules = List.of(obfuscation.apply(module));
        NamePolicy names = new NamePolicy(aliases, new KeepRules(options.keep()));
        Survey survey = new Survey(bytes, modules, options, names);
        ModuleRewriter rewriter = new ModuleRewriter(modules, bytes.size(), options, names, survey);
        Tally tally = new Tally(modules, progress);
        ModuleRewriter.Result rewritten = rewriter.rewrite(modules.getFirst());
        obfuscation.requireApplied(rewritten);
        tally.addObfuscated(obfuscation.reports());
        tally.add(rewritten);
        names.noteMentions(_ -> false);
        return new Rewritten(rewritten.changed().orElse(bytes), tally, names, rewriter.texts());
    }
}
