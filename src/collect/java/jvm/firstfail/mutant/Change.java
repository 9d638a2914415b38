package firstfail.mutant;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * A mutant as the instructions that take the place of one. It has several places where the compiler
 * copied a finally block. Places count a method's real instructions.
 */
record Change(
    int number,
    String owner,
    String signature,
    String operator,
    String description,
    List<Integer> places,
    List<AbstractInsnNode> replacement) {

  static List<AbstractInsnNode> instructions(MethodNode method) {
    return Arrays.stream(method.instructions.toArray()).filter(own -> own.getOpcode() >= 0).toList();
  }

  /** Places are found first, so that one change does not move the next. */
  static void applyAll(List<Change> changes, MethodNode method) {
    List<AbstractInsnNode> original = instructions(method);
    for (Change change : changes) {
      for (int place : change.isIn(method) ? change.places : List.<Integer>of()) {
        AbstractInsnNode old = original.get(place);
        method.instructions.insert(old, change.copyFor(old));
        method.instructions.remove(old);
      }
    }
  }

  boolean isIn(MethodNode method) {
    return signature.equals(method.name + method.desc);
  }

  private InsnList copyFor(AbstractInsnNode old) {
    InsnList copy = new InsnList();
    for (AbstractInsnNode own : replacement) {
      copy.add(old instanceof JumpInsnNode jump ? new JumpInsnNode(own.getOpcode(), jump.label) : own.clone(Map.of()));
    }
    return copy;
  }
}
