package firstfail.graph;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** The classes of one folder, with the hierarchy needed to resolve calls and fields. */
final class ClassIndex {
  private final Map<String, ClassNode> classes = new TreeMap<>();
  private final Map<String, List<ClassNode>> subtypes = new HashMap<>();

  ClassIndex(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(f -> f.toString().endsWith(".class")).toList()) {
        ClassNode type = new ClassNode();
        try {
          new ClassReader(Files.readAllBytes(file)).accept(type, 0);
        } catch (IllegalArgumentException | IndexOutOfBoundsException resource) {
          // Bytecode libraries keep damaged class files among their test resources.
          continue;
        }
        if (file.equals(folder.resolve(type.name + ".class"))) {
          classes.put(type.name, type);
        }
      }
    }
    for (ClassNode type : classes.values()) {
      for (ClassNode ancestor : lineage(type.name)) {
        subtypes.computeIfAbsent(ancestor.name, name -> new ArrayList<>()).add(type);
      }
    }
  }

  Collection<ClassNode> classes() {
    return classes.values();
  }

  /** The class and its known supertypes, superclasses before interfaces. */
  Set<ClassNode> lineage(String name) {
    Set<ClassNode> found = new LinkedHashSet<>();
    ClassNode type = name == null ? null : classes.get(name);
    if (type != null) {
      found.add(type);
      found.addAll(lineage(type.superName));
      type.interfaces.forEach(parent -> found.addAll(lineage(parent)));
    }
    return found;
  }

  /** The bodies that an instruction may call, by class hierarchy analysis. */
  Set<MethodNode> targets(AbstractInsnNode instruction) {
    Set<MethodNode> found = new LinkedHashSet<>();
    if (instruction instanceof MethodInsnNode call) {
      addInherited(found, call.owner, call.name, call.desc);
      if (call.getOpcode() == Opcodes.INVOKEVIRTUAL || call.itf) {
        for (ClassNode subtype : subtypes.getOrDefault(call.owner, List.of())) {
          addInherited(found, subtype.name, call.name, call.desc);
        }
      }
    } else if (instruction instanceof InvokeDynamicInsnNode lambda) {
      for (Object argument : lambda.bsmArgs) {
        if (argument instanceof Handle body) {
          addInherited(found, body.getOwner(), body.getName(), body.getDesc());
        }
      }
    }
    return found;
  }

  /** A name for the field that is the same through every subclass; null if it is not ours. */
  String field(FieldInsnNode access) {
    return lineage(access.owner).stream()
        .filter(type -> type.fields.stream().anyMatch(field -> field.name.equals(access.name)))
        .map(type -> type.name + "." + access.name)
        .findFirst()
        .orElse(null);
  }

  private void addInherited(Set<MethodNode> found, String owner, String name, String descriptor) {
    lineage(owner).stream()
        .flatMap(type -> type.methods.stream())
        .filter(m -> m.name.equals(name) && m.desc.equals(descriptor) && m.instructions.size() > 0)
        .findFirst()
        .ifPresent(found::add);
  }
}
