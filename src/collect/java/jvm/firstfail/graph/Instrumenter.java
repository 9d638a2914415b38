package firstfail.graph;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

/** Adds calls to {@link firstfail.run.Probe}. They leave the stack alone, so frames stay valid. */
final class Instrumenter {
  private final Map<String, Integer> signatures = new HashMap<>();

  Instrumenter(List<MethodBody> program) {
    program.forEach(b -> signatures.putIfAbsent(b.method.name + b.method.desc, signatures.size()));
  }

  byte[] instrument(ClassNode type, List<MethodBody> bodies) {
    bodies.forEach(this::addProbes);
    while (true) {
      try {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        type.accept(writer);
        return writer.toByteArray();
      } catch (MethodTooLargeException tooLarge) {
        String signature = tooLarge.getMethodName() + tooLarge.getDescriptor();
        if (bodies.stream()
            .filter(body -> signature.equals(body.method.name + body.method.desc))
            .noneMatch(Instrumenter::removeStatementProbes)) {
          throw tooLarge;
        }
      }
    }
  }

  private void addProbes(MethodBody body) {
    InsnList code = body.method.instructions;
    if (body.method.name.equals("<clinit>")) {
      for (Statement statement : body.statements) {
        if (statement.last().getOpcode() == Opcodes.RETURN) {
          code.insertBefore(statement.last(), probe("endInitializer"));
        }
      }
      code.insert(probe("startInitializer", body.id));
      return;
    }
    for (Statement statement : body.statements) {
      // A frame names an uninitialized object by the label just before its NEW.
      if (statement.first().getOpcode() == Opcodes.NEW) {
        code.insert(statement.first(), probe("statement", statement.id()));
      } else {
        code.insertBefore(statement.first(), probe("statement", statement.id()));
      }
      if (statement.decides()) {
        code.insertBefore(statement.last(), probe("decide", statement.id()));
      }
      for (AbstractInsnNode instruction : statement.instructions()) {
        if (instruction instanceof MethodInsnNode call
            && signatures.containsKey(call.name + call.desc)) {
          code.insertBefore(call, probe("call", statement.id(), signatures.get(call.name + call.desc)));
          code.insert(call, probe("returned"));
        }
      }
    }
    code.insert(probe("enter", body.id, signatures.get(body.method.name + body.method.desc)));
  }

  /** A method near the JVM's size limit keeps its entry probe alone. */
  private static boolean removeStatementProbes(MethodBody body) {
    InsnList code = body.method.instructions;
    int before = code.size();
    for (Statement statement : body.statements) {
      statement.instructions().forEach(own -> removeProbesAround(code, own));
    }
    return code.size() < before;
  }

  private static void removeProbesAround(InsnList code, AbstractInsnNode own) {
    while (own.getPrevious() instanceof MethodInsnNode call
        && call.owner.equals("firstfail/run/Probe")
        && List.of("statement", "decide", "call", "returned").contains(call.name)) {
      for (int argument = 0; argument < call.desc.length() - "()V".length(); argument++) {
        code.remove(call.getPrevious());
      }
      code.remove(call);
    }
  }

  private static InsnList probe(String name, int... arguments) {
    InsnList code = new InsnList();
    for (int argument : arguments) {
      code.add(new LdcInsnNode(argument));
    }
    String descriptor = "(" + "I".repeat(arguments.length) + ")V";
    code.add(new MethodInsnNode(Opcodes.INVOKESTATIC, "firstfail/run/Probe", name, descriptor));
    return code;
  }
}
