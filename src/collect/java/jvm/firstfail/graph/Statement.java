package firstfail.graph;

import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;

/** The instructions of one basic block that come from one source line. */
record Statement(int id, int line, List<AbstractInsnNode> instructions) {
  AbstractInsnNode first() {
    return instructions.get(0);
  }

  AbstractInsnNode last() {
    return instructions.get(instructions.size() - 1);
  }

  String kind() {
    int last = last().getOpcode();
    if (last == Opcodes.TABLESWITCH || last == Opcodes.LOOKUPSWITCH) {
      return "switch";
    } else if (last().getType() == AbstractInsnNode.JUMP_INSN && last != Opcodes.GOTO) {
      return "branch";
    } else if (last == Opcodes.ATHROW) {
      return "throw";
    } else if (last >= Opcodes.IRETURN && last <= Opcodes.RETURN) {
      return "return";
    } else if (has(Opcodes.ISTORE, Opcodes.SASTORE)
        || has(Opcodes.IINC, Opcodes.IINC)
        || has(Opcodes.PUTSTATIC, Opcodes.PUTSTATIC)
        || has(Opcodes.PUTFIELD, Opcodes.PUTFIELD)) {
      return "assignment";
    }
    return has(Opcodes.INVOKEVIRTUAL, Opcodes.INVOKEDYNAMIC) ? "call" : "other";
  }

  boolean decides() {
    return kind().equals("branch") || kind().equals("switch");
  }

  private boolean has(int lowestOpcode, int highestOpcode) {
    return instructions.stream()
        .anyMatch(each -> each.getOpcode() >= lowestOpcode && each.getOpcode() <= highestOpcode);
  }
}
