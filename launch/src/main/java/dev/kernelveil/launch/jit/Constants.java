package dev.kernelveil.launch.jit;

import static java.lang.constant.ConstantDescs.CD_Class;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CLASS_INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;

/** The objects that one piece keeps in static final fields, where the JIT knows them and the lengths of arrays. */
final class Constants {
    private final ClassDesc owner;
    private final List<Object> values = new ArrayList<>();

    Constants(ClassDesc owner) {
        this.owner = owner;
    }

    void push(CodeBuilder code, Object value) {
        if (!values.contains(value)) {
            values.add(value);
        }
        code.getstatic(owner, Integer.toString(values.indexOf(value)), typeOf(value));
    }

    private static ClassDesc typeOf(Object value) {
        return ExprWriter.describe(value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass());
    }

    void declare(ClassBuilder type, PieceLoader loader) {
        for (int i = 0; i < values.size(); i++) {
            type.withField(Integer.toString(i), typeOf(values.get(i)), ClassFile.ACC_STATIC | ClassFile.ACC_FINAL);
        }
        type.withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC, code -> {
            for (int i = 0; i < values.size(); i++) {
                code.ldc(owner).loadConstant(loader.add(values.get(i)));
                code.invokestatic(
                        ExprWriter.describe(PieceLoader.class),
                        "constantOf",
                        MethodTypeDesc.of(CD_Object, CD_Class, CD_int));
                code.checkcast(typeOf(values.get(i))).putstatic(owner, Integer.toString(i), typeOf(values.get(i)));
            }
            code.return_();
        });
    }
}
