package dev.kernelveil.ptx;

import java.util.ArrayList;
import java.util.List;

/** Reads operands and initialisers, with one grammar for all instructions. */
final class OperandParser {
    static final int UNARY_PRECEDENCE = 11;

    private final Lexer lexer;
    /** Operators and brackets in the operand so far. A long chain makes as deep a tree as nesting does. */
    private int branches;

    OperandParser(Lexer lexer) {
        this.lexer = lexer;
    }

    /** As in C; 0 for anything that is not a binary operator. */
    static int precedence(String operator) {
        return switch (operator) {
            case "*", "/", "%" -> 10;
            case "+", "-" -> 9;
            case "<<", ">>" -> 8;
            case "<", ">", "<=", ">=" -> 7;
            case "==", "!=" -> 6;
            case "&" -> 5;
            case "^" -> 4;
            case "|" -> 3;
            case "&&" -> 2;
            case "||" -> 1;
            default -> 0;
        };
    }

    Operand operand() {
        branches = 0;
        return expression();
    }

    Initialiser initialiser() {
        return initialiser(0);
    }

    private Initialiser initialiser(int depth) {
        if (!lexer.accept('{')) {
            Operand value = operand();
            return depth > 0 && value instanceof Operand.Name(String name) && lexer.accept('=')
                    ? new Initialiser.Setting(name, operand())
                    : new Initialiser.Value(value);
        }
        if (depth == Lexer.MAX_DEPTH) {
            throw lexer.error("this initialiser is nested too deeply");
        }
        List<Initialiser> elements = new ArrayList<>();
        if (lexer.kind() != '}') {
            do {
                elements.add(initialiser(depth + 1));
            } while (lexer.accept(','));
        }
        lexer.expect('}');
        return new Initialiser.Elements(elements);
    }

    private Operand expression() {
        Operand condition = binary(1);
        if (lexer.kind() != '?') {
            return condition;
        }
        branch();
        Operand whenTrue = expression();
        lexer.expect(':');
        return new Operand.Conditional(condition, whenTrue, expression());
    }

    private Operand binary(int weakest) {
        Operand left = unary();
        while (lexer.kind() != ',' && lexer.kind() != ';' && lexer.kind() != ']') {
            String operator = lexer.text();
            int precedence = precedence(operator);
            if (precedence < weakest) {
                break;
            }
            branch();
            Operand right = binary(precedence + 1);
            boolean destinations =
                    operator.equals("|") && right instanceof Operand.Name(String name) && !name.equals("WARP_SZ");
            left = destinations ? new Operand.Pair(left, right) : new Operand.Binary(operator, left, right);
        }
        return left;
    }

    private Operand unary() {
        int kind = lexer.kind();
        if (kind != '-' && kind != '+' && kind != '!' && kind != '~') {
            return postfix(primary());
        }
        branch();
        Operand value = unary();
        if (kind == '-' && value instanceof Operand.Int(long number, boolean unsigned)) {
            branches--;
            return new Operand.Int(-number, unsigned);
        }
        if (kind == '-' && value instanceof Operand.Float64(long bits)) {
            branches--;
            return new Operand.Float64(bits ^ Long.MIN_VALUE);
        }
        return new Operand.Unary(Character.toString(kind), value);
    }

    private Operand postfix(Operand first) {
        Operand operand = first;
        while (operand instanceof Operand.Name
                || operand instanceof Operand.Address
                || operand instanceof Operand.Element
                || operand instanceof Operand.Selected) {
            if (lexer.kind() == Lexer.DOT_WORD) {
                operand = new Operand.Selected(operand, lexer.text().substring(1));
                branch();
            } else if (lexer.kind() == '[') {
                operand = new Operand.Element(operand, enclosed(']'));
            } else {
                break;
            }
        }
        return operand;
    }

    private Operand primary() {
        return switch (lexer.kind()) {
            case Lexer.NAME -> {
                String name = lexer.take();
                yield lexer.kind() == '(' && name.equals("generic")
                        ? new Operand.Generic(enclosed(')'))
                        : new Operand.Name(name);
            }
            case Lexer.NUMBER -> {
                Operand number = Literals.read(lexer);
                lexer.advance();
                yield lexer.kind() == '(' && number instanceof Operand.Int mask
                        ? new Operand.Masked(mask.value(), enclosed(')'))
                        : number;
            }
            case '[' -> {
                branch();
                yield address(list(']'));
            }
            case '{' -> {
                branch();
                yield new Operand.Vector(list('}'));
            }
            case '(' -> {
                branch();
                if (lexer.kind() != Lexer.DOT_WORD) {
                    yield new Operand.Group(list(')'));
                }
                String type = lexer.take().substring(1);
                lexer.expect(')');
                yield new Operand.Cast(type, unary());
            }
            default -> throw lexer.expected("an operand");
        };
    }

    private static Operand address(List<Operand> parts) {
        Operand only = parts.size() == 1 ? parts.getFirst() : null;
        if (only instanceof Operand.Name base) {
            return new Operand.Address(base.name(), 0);
        }
        if (only instanceof Operand.Int offset) {
            return new Operand.Address(null, offset.value());
        }
        if (only instanceof Operand.Binary(String operator, Operand.Name base, Operand.Int offset)
                && operator.equals("+")) {
            return new Operand.Address(base.name(), offset.value());
        }
        return new Operand.Bracketed(parts);
    }

    private Operand enclosed(char closer) {
        branch();
        Operand inside = expression();
        lexer.expect(closer);
        return inside;
    }

    private List<Operand> list(char closer) {
        List<Operand> members = new ArrayList<>();
        if (lexer.kind() != closer) {
            do {
                members.add(expression());
            } while (lexer.accept(','));
        }
        lexer.expect(closer);
        return members;
    }

    /** Passes a token that adds a level to the tree. */
    private void branch() {
        if (++branches > Lexer.MAX_DEPTH) {
            throw lexer.error("this operand is nested too deeply");
        }
        lexer.advance();
    }
}
