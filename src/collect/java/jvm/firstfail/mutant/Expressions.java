package firstfail.mutant;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.MultiANewArrayInsnNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.BasicInterpreter;
import org.objectweb.asm.tree.analysis.BasicValue;
import org.objectweb.asm.tree.analysis.Frame;
import org.objectweb.asm.tree.analysis.Interpreter;
import org.objectweb.asm.tree.analysis.Value;

/** Runs instructions on symbols. What can throw, or touches the heap or a variable, is an effect. */
final class Expressions extends Interpreter<Expressions.Term> implements Opcodes {
  private static final List<Integer> COMMUTATIVE = List.of(IADD, LADD, IMUL, LMUL, IAND, LAND, IOR, LOR, IXOR, LXOR);
  private static final List<Integer> KEEP_BY_ZERO =
      List.of(IADD, LADD, ISUB, LSUB, ISHL, LSHL, ISHR, LSHR, IUSHR, LUSHR, IOR, LOR, IXOR, LXOR);
  private static final List<Integer> KEEP_BY_ONE = List.of(IMUL, LMUL, IDIV, LDIV);
  private static final List<Integer> DIVISIONS = List.of(IDIV, LDIV, IREM, LREM);
  private static final BasicValue ANY = BasicValue.REFERENCE_VALUE;

  record Term(String text, int size) implements Value {
    @Override
    public int getSize() {
      return size;
    }
  }

  final List<String> effects = new ArrayList<>();
  private final BasicInterpreter sizes = new BasicInterpreter();
  private final ClassNode owner;

  Expressions(ClassNode owner) {
    super(ASM9);
    this.owner = owner;
  }

  /** The state at the start of a block. */
  Frame<Term> unknown(Frame<BasicValue> shape) {
    Frame<Term> frame = new Frame<>(shape.getLocals(), shape.getMaxStackSize());
    for (int local = 0; local < shape.getLocals(); local++) {
      frame.setLocal(local, new Term("local" + local, shape.getLocal(local).getSize()));
    }
    for (int at = 0; at < shape.getStackSize(); at++) {
      frame.push(new Term("stack" + at, shape.getStack(at).getSize()));
    }
    return frame;
  }

  @Override
  public Term newValue(Type type) {
    return new Term("nothing", 1);
  }

  @Override
  public Term newOperation(AbstractInsnNode instruction) throws AnalyzerException {
    int opcode = instruction.getOpcode();
    BasicValue shape = sizes.newOperation(instruction);
    if (opcode >= ICONST_M1 && opcode <= LCONST_1) {
      return new Term("=" + (opcode < LCONST_0 ? opcode - ICONST_0 : opcode - LCONST_0), shape.getSize());
    }
    return opcode <= LDC ? pure(instruction, List.of(), shape) : effect(instruction, List.of(), shape);
  }

  @Override
  public Term copyOperation(AbstractInsnNode instruction, Term value) {
    if (instruction.getOpcode() >= ISTORE && instruction.getOpcode() <= ASTORE) {
      // A new name keeps the texts short.
      return effect(instruction, List.of(value), value.size == 2 ? BasicValue.LONG_VALUE : ANY);
    }
    return value;
  }

  @Override
  public Term unaryOperation(AbstractInsnNode instruction, Term value) throws AnalyzerException {
    BasicValue shape = sizes.unaryOperation(instruction, ANY);
    int opcode = instruction.getOpcode();
    boolean isPure = opcode >= INEG && opcode <= I2S && opcode != IINC;
    return isPure ? pure(instruction, List.of(value), shape) : effect(instruction, List.of(value), shape);
  }

  @Override
  public Term binaryOperation(AbstractInsnNode instruction, Term first, Term second) throws AnalyzerException {
    int opcode = instruction.getOpcode();
    // Constants sort first, and so go to the right.
    boolean swaps = COMMUTATIVE.contains(opcode) && first.text.compareTo(second.text) < 0;
    Term left = swaps ? second : first;
    Term right = swaps ? first : second;
    if (right.text.equals("=0") && KEEP_BY_ZERO.contains(opcode) || right.text.equals("=1") && KEEP_BY_ONE.contains(opcode)) {
      return left;
    }
    BasicValue shape = sizes.binaryOperation(instruction, ANY, ANY);
    boolean isPure = opcode >= IADD && opcode <= DCMPG && !DIVISIONS.contains(opcode);
    return isPure ? pure(instruction, List.of(left, right), shape) : effect(instruction, List.of(left, right), shape);
  }

  @Override
  public Term ternaryOperation(AbstractInsnNode instruction, Term array, Term index, Term value) {
    return effect(instruction, List.of(array, index, value), null);
  }

  @Override
  public Term naryOperation(AbstractInsnNode instruction, List<? extends Term> values) throws AnalyzerException {
    BasicValue shape = sizes.naryOperation(instruction, List.of());
    MethodNode callee = staticCallee(instruction);
    if (callee == null || !onlyComputes(callee, new HashSet<>())) {
      return effect(instruction, values, shape);
    }
    Term result = pure(instruction, values, shape);
    // Such calls may change places, but one that might not end must still be made.
    if (Change.instructions(callee).size() > 1) {
      int start = effects.size();
      while (start > 0 && effects.get(start - 1).startsWith("compute ")) {
        start--;
      }
      effects.add("compute " + result.text);
      effects.subList(start, effects.size()).sort(null);
    }
    return result;
  }

  @Override
  public void returnOperation(AbstractInsnNode instruction, Term value, Term expected) {
    // The value was an effect already, as the operand of a unary operation.
  }

  @Override
  public Term merge(Term one, Term other) {
    throw new UnsupportedOperationException("blocks are run one by one");
  }

  /** Null unless the instruction calls a static method of this class. */
  private MethodNode staticCallee(AbstractInsnNode instruction) {
    boolean isOwn =
        instruction instanceof MethodInsnNode call && call.getOpcode() == INVOKESTATIC && call.owner.equals(owner.name);
    return isOwn ? Classes.method(owner, ((MethodInsnNode) instruction).name + ((MethodInsnNode) instruction).desc) : null;
  }

  /** It works on its own variables alone, and cannot throw. */
  private boolean onlyComputes(MethodNode method, Set<MethodNode> seen) {
    if (!seen.add(method)) {
      return true;
    }
    return method.instructions.size() > 0
        && (method.access & ACC_SYNCHRONIZED) == 0
        && Change.instructions(method).stream()
            .allMatch(own -> staticCallee(own) == null ? onlyComputes(own.getOpcode()) : onlyComputes(staticCallee(own), seen));
  }

  private static boolean onlyComputes(int opcode) {
    boolean usesArray = opcode >= IALOAD && opcode <= SALOAD || opcode >= IASTORE && opcode <= SASTORE;
    return opcode <= RETURN && opcode != LDC && !usesArray && !DIVISIONS.contains(opcode);
  }

  private static Term pure(AbstractInsnNode instruction, List<? extends Term> operands, BasicValue shape) {
    String text = "op" + instruction.getOpcode() + " " + detail(instruction) + operands.stream().map(Term::text).toList();
    return new Term(text, shape == null ? 1 : shape.getSize());
  }

  private Term effect(AbstractInsnNode instruction, List<? extends Term> operands, BasicValue shape) {
    Term term = pure(instruction, operands, shape);
    effects.add(term.text);
    return new Term("effect" + effects.size(), term.size);
  }

  private static String detail(AbstractInsnNode instruction) {
    if (instruction instanceof MethodInsnNode call) {
      return call.owner + "." + call.name + call.desc;
    } else if (instruction instanceof FieldInsnNode field) {
      return field.owner + "." + field.name + field.desc;
    } else if (instruction instanceof InvokeDynamicInsnNode call) {
      return call.name + call.desc + call.bsm + Arrays.toString(call.bsmArgs);
    } else if (instruction instanceof LdcInsnNode constant) {
      return constant.cst.getClass().getName() + constant.cst.toString().length() + ":" + constant.cst;
    } else if (instruction instanceof IincInsnNode increment) {
      return increment.var + "+" + increment.incr;
    } else if (instruction instanceof VarInsnNode variable) {
      return "" + variable.var;
    } else if (instruction instanceof IntInsnNode number) {
      return "" + number.operand;
    } else if (instruction instanceof TypeInsnNode type) {
      return type.desc;
    } else if (instruction instanceof MultiANewArrayInsnNode array) {
      return array.desc;
    } else if (instruction instanceof TableSwitchInsnNode table) {
      return "" + table.min;
    }
    return instruction instanceof LookupSwitchInsnNode lookup ? lookup.keys.toString() : "";
  }
}
