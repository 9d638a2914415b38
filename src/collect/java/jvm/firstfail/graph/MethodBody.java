package firstfail.graph;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;

/** One method cut into statements. Its entry node is {@code id}; the statements follow. */
final class MethodBody {
  final int id;
  final ClassNode owner;
  final MethodNode method;
  final List<Statement> statements = new ArrayList<>();
  private final Map<AbstractInsnNode, Statement> byInstruction = new HashMap<>();

  MethodBody(int id, ClassNode owner, MethodNode method) {
    this.id = id;
    this.owner = owner;
    this.method = method;
    Set<LabelNode> leaders = new HashSet<>();
    method.instructions.forEach(instruction -> leaders.addAll(jumpTargets(instruction)));
    method.tryCatchBlocks.forEach(block -> leaders.add(block.handler));

    int line = 0;
    Statement open = null;
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof LineNumberNode number && number.line != line) {
        line = number.line;
        open = null;
      } else if (instruction instanceof LabelNode label && leaders.contains(label)) {
        open = null;
      } else if (instruction.getOpcode() >= 0) {
        if (open == null) {
          open = new Statement(id + 1 + statements.size(), line, new ArrayList<>());
          statements.add(open);
        }
        open.instructions().add(instruction);
        byInstruction.put(instruction, open);
        if (!jumpTargets(instruction).isEmpty() || !fallsThrough(instruction)) {
          open = null;
        }
      }
    }
  }

  /** The statement that holds the instruction, or the first one after a label. */
  Statement at(AbstractInsnNode instruction) {
    AbstractInsnNode real = instruction;
    while (real != null && real.getOpcode() < 0) {
      real = real.getNext();
    }
    return byInstruction.get(real);
  }

  void addControlFlow(Edges edges) {
    edges.add("flow", id, id + 1);
    for (Statement statement : statements) {
      jumpTargets(statement.last()).forEach(to -> edges.add("flow", statement.id(), at(to).id()));
      if (fallsThrough(statement.last())) {
        edges.add("flow", statement.id(), statement.id() + 1);
      }
    }
    for (TryCatchBlockNode block : method.tryCatchBlocks) {
      edges.add("catch", at(block.start).id(), at(block.handler).id());
    }
  }

  private static List<LabelNode> jumpTargets(AbstractInsnNode instruction) {
    List<LabelNode> targets = new ArrayList<>();
    if (instruction instanceof JumpInsnNode jump) {
      targets.add(jump.label);
    } else if (instruction instanceof TableSwitchInsnNode table) {
      targets.addAll(table.labels);
      targets.add(table.dflt);
    } else if (instruction instanceof LookupSwitchInsnNode lookup) {
      targets.addAll(lookup.labels);
      targets.add(lookup.dflt);
    }
    return targets;
  }

  private static boolean fallsThrough(AbstractInsnNode instruction) {
    int opcode = instruction.getOpcode();
    return opcode != Opcodes.GOTO
        && opcode != Opcodes.ATHROW
        && (opcode < Opcodes.RET || opcode > Opcodes.RETURN);
  }
}
