package firstfail.graph;

import firstfail.Tsv;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** What a test's bytecode says without being run: its identifiers and the methods it calls. */
final class TestCode {
  private final ClassIndex tests;
  private final ClassIndex program;
  private final Map<MethodNode, Integer> methodIds;

  TestCode(ClassIndex tests, ClassIndex program, Map<MethodNode, Integer> methodIds) {
    this.tests = tests;
    this.program = program;
    this.methodIds = methodIds;
  }

  /** A row for every method of every concrete test class, inherited ones included. */
  List<String> lines() {
    List<String> lines = new ArrayList<>();
    for (ClassNode type : tests.classes()) {
      if ((type.access & Opcodes.ACC_ABSTRACT) != 0) {
        continue;
      }
      Map<String, MethodNode> byName = new TreeMap<>();
      for (ClassNode ancestor : tests.lineage(type.name)) {
        ancestor.methods.forEach(method -> byName.merge(method.name, method, TestCode::likelierTest));
      }
      byName.forEach(
          (name, method) -> {
            Set<String> identifiers = new TreeSet<>();
            Set<Integer> calls = new TreeSet<>();
            visit(method, new HashSet<>(), identifiers, calls);
            String owner = type.name.replace('/', '.');
            lines.add(Tsv.line(owner, name, Tsv.list(identifiers), Tsv.list(calls)));
          });
    }
    return lines;
  }

  /** A test may share its name with a helper; only the test is annotated. */
  private static MethodNode likelierTest(MethodNode nearest, MethodNode other) {
    boolean overloads = !nearest.desc.equals(other.desc);
    return overloads && nearest.visibleAnnotations == null && other.visibleAnnotations != null
        ? other
        : nearest;
  }

  private void visit(MethodNode method, Set<MethodNode> seen, Set<String> names, Set<Integer> calls) {
    if (!seen.add(method)) {
      return;
    }
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof MethodInsnNode call) {
        names.add(simpleName(call.owner));
        if (!call.name.equals("<init>")) {
          names.add(call.name);
        }
      } else if (instruction instanceof FieldInsnNode field) {
        names.add(field.name);
      }
      program.targets(instruction).forEach(target -> calls.add(methodIds.get(target)));
      tests.targets(instruction).forEach(helper -> visit(helper, seen, names, calls));
    }
  }

  private static String simpleName(String internalName) {
    return internalName.substring(internalName.lastIndexOf('/') + 1);
  }
}
