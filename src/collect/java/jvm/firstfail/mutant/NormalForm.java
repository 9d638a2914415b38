package firstfail.mutant;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.BasicInterpreter;
import org.objectweb.asm.tree.analysis.BasicValue;
import org.objectweb.asm.tree.analysis.Frame;

/**
 * A method as the effects of each of its blocks, in order, on simplified expressions. Two methods of
 * one normal form behave alike, but for the depth at which the stack overflows.
 */
final class NormalForm implements Opcodes {
  private NormalForm() {}

  static List<String> of(ClassNode type) throws AnalyzerException {
    List<String> form = new ArrayList<>(List.of(type.access + " " + type.superName + type.interfaces));
    type.fields.forEach(field -> form.add(field.access + field.name + field.desc + field.value));
    for (MethodNode method : type.methods) {
      form.add(method.access + method.name + method.desc);
      form.addAll(method.instructions.size() == 0 ? List.of() : of(type, method));
    }
    return form;
  }

  static List<String> of(ClassNode type, MethodNode method) throws AnalyzerException {
    Frame<BasicValue>[] shapes = new Analyzer<>(new BasicInterpreter()).analyze(type.name, method);
    AbstractInsnNode[] code = method.instructions.toArray();
    Stream<LabelNode> guarded = method.tryCatchBlocks.stream().flatMap(own -> Stream.of(own.start, own.end, own.handler));
    List<LabelNode> leaders =
        Stream.concat(guarded, Arrays.stream(code).flatMap(NormalForm::targets)).distinct().toList();
    Expressions expressions = new Expressions(type);
    List<String> effects = expressions.effects;
    method.tryCatchBlocks.forEach(
        own -> effects.add(own.type + Stream.of(own.start, own.end, own.handler).map(leaders::indexOf).toList()));
    Frame<Expressions.Term> frame = null;
    for (int at = 0; at < code.length; at++) {
      if (code[at] instanceof LabelNode label && leaders.contains(label)) {
        effects.add("block " + leaders.indexOf(label) + stack(frame));
        frame = null;
      } else if (code[at].getOpcode() >= 0 && shapes[at] != null) {
        frame = frame == null ? expressions.unknown(shapes[at]) : frame;
        frame.execute(code[at], expressions);
        List<Integer> targets = targets(code[at]).map(leaders::indexOf).toList();
        if (!targets.isEmpty()) {
          effects.add("to " + targets + stack(frame));
        }
        int opcode = code[at].getOpcode();
        if (opcode == ATHROW || opcode >= GOTO && opcode <= RETURN) {
          effects.add("leave " + opcode);
          frame = null;
        }
      }
    }
    return effects;
  }

  private static List<String> stack(Frame<Expressions.Term> frame) {
    List<String> values = new ArrayList<>();
    for (int at = 0; frame != null && at < frame.getStackSize(); at++) {
      values.add(frame.getStack(at).text());
    }
    return values;
  }

  private static Stream<LabelNode> targets(AbstractInsnNode instruction) {
    if (instruction instanceof TableSwitchInsnNode table) {
      return Stream.concat(table.labels.stream(), Stream.of(table.dflt));
    } else if (instruction instanceof LookupSwitchInsnNode lookup) {
      return Stream.concat(lookup.labels.stream(), Stream.of(lookup.dflt));
    }
    return instruction instanceof JumpInsnNode jump ? Stream.of(jump.label) : Stream.empty();
  }
}
