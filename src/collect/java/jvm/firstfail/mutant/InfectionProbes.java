package firstfail.mutant;

import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Hands the operands of a mutant's instruction to {@link firstfail.run.Infection}, and leaves the stack as it was. */
final class InfectionProbes implements Opcodes {
  /** In the order of the JVM's typed opcodes. */
  private static final Type[] TYPES = {
    Type.INT_TYPE, Type.LONG_TYPE, Type.FLOAT_TYPE, Type.DOUBLE_TYPE, Type.getType(Object.class)
  };

  private InfectionProbes() {}

  /** False for a removed call, whose effects cannot be seen from outside. */
  static boolean add(Change change, MethodNode method, List<AbstractInsnNode> original) {
    for (int place : change.places()) {
      AbstractInsnNode old = original.get(place);
      if (old instanceof MethodInsnNode) {
        return false;
      }
      InsnList code = new InsnList();
      String check = operands(change, old.getOpcode(), method.maxLocals, code);
      code.add(new LdcInsnNode(change.number()));
      int open = check.indexOf('(');
      String descriptor = check.substring(open) + "I)V";
      code.add(new MethodInsnNode(INVOKESTATIC, "firstfail/run/Infection", check.substring(0, open), descriptor));
      method.instructions.insertBefore(old, code);
    }
    return true;
  }

  /** Pushes what the check needs, and gives its name and the start of its descriptor. */
  private static String operands(Change change, int opcode, int spare, InsnList code) {
    if (change.operator().equals("ConditionalsBoundary")) {
      code.add(new InsnNode(opcode <= IFLE ? DUP : DUP2));
      code.add(new InsnNode(opcode <= IFLE ? ICONST_0 : NOP));
      return "boundary(II";
    }
    if (opcode >= IRETURN && opcode <= ARETURN) {
      Type type = TYPES[opcode - IRETURN];
      code.add(new InsnNode(type.getSize() == 1 ? DUP : DUP2));
      change.replacement().stream()
          .filter(own -> !List.of(POP, POP2, opcode).contains(own.getOpcode()))
          .forEach(own -> code.add(own.clone(Map.of())));
      return "values(" + type + type;
    }
    if (opcode >= INEG && opcode <= DNEG) {
      Type type = TYPES[opcode - INEG];
      code.add(new InsnNode(type.getSize() == 1 ? DUP : DUP2));
      code.add(new InsnNode(type.getSize() == 1 ? DUP : DUP2));
      code.add(new InsnNode(opcode));
      return "values(" + type + type;
    }
    return opcode >= IADD && opcode <= LXOR ? arithmetic(change, opcode, spare, code) : "always(";
  }

  private static String arithmetic(Change change, int opcode, int spare, InsnList code) {
    int kind = opcode <= DREM ? (opcode - IADD) % 4 : (opcode - ISHL) % 2;
    Type left = TYPES[kind];
    Type right = opcode >= ISHL && opcode <= LUSHR ? Type.INT_TYPE : left;
    code.add(new VarInsnNode(right.getOpcode(ISTORE), spare + 2));
    code.add(new VarInsnNode(left.getOpcode(ISTORE), spare));
    for (int copy = 0; copy < 2; copy++) {
      code.add(new VarInsnNode(left.getOpcode(ILOAD), spare));
      code.add(new VarInsnNode(right.getOpcode(ILOAD), spare + 2));
    }
    code.add(new InsnNode(left.equals(right) ? NOP : I2L));
    code.add(new LdcInsnNode(symbol(opcode)));
    code.add(new LdcInsnNode(symbol(change.replacement().get(0).getOpcode())));
    return "arithmetic(" + left + left + "CC";
  }

  /** `u` is the unsigned shift. */
  private static int symbol(int opcode) {
    return opcode <= DREM ? "+-*/%".charAt((opcode - IADD) / 4) : "<>u&|^".charAt((opcode - ISHL) / 2);
  }
}
