package firstfail.mutant;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Reads and writes class files. */
final class Classes {
  private Classes() {}

  static Path file(Path folder, String name) {
    return folder.resolve(name.replace('.', '/') + ".class");
  }

  static ClassNode read(Path folder, String name) throws IOException {
    return parse(Files.readAllBytes(file(folder, name)));
  }

  static ClassNode parse(byte[] bytes) {
    ClassNode type = new ClassNode();
    new ClassReader(bytes).accept(type, ClassReader.EXPAND_FRAMES);
    return type;
  }

  static void write(Path folder, ClassNode type) throws IOException {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    byte[] bytes = writer.toByteArray();
    Files.createDirectories(file(folder, type.name).getParent());
    Files.write(file(folder, type.name), bytes);
  }

  /** Null if the class has none such. */
  static MethodNode method(ClassNode type, String signature) {
    return type.methods.stream().filter(own -> signature.equals(own.name + own.desc)).findFirst().orElse(null);
  }
}
