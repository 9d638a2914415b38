package firstfail.agent;

import java.io.IOException;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.Set;

/**
 * Renames methods in a class file (JVMS 4.1), and puts a {@link Stub} under each old name. No existing code is read or
 * changed, which is why this needs no bytecode library and suits class files of any version.
 */
final class MethodWrapper extends ClassRewriter {
  /** The end of a renamed method's name. */
  static final String ORIGINAL = "$original";

  private static final int BRIDGE = 0x40;
  private static final int SYNTHETIC = 0x1000;

  private final Set<String> wanted;
  private final Set<String> optional;

  private MethodWrapper(byte[] classFile, Set<String> wanted, Set<String> optional) {
    super(classFile);
    this.wanted = wanted;
    this.optional = optional;
  }

  static byte[] wrap(byte[] classFile, Set<String> methods, Set<String> optional) throws IOException {
    return new MethodWrapper(classFile, methods, optional).rewrite();
  }

  @Override
  int rewriteMethods(ConstantPool pool) throws IOException {
    Set<String> missing = new HashSet<>(wanted);
    missing.removeAll(optional);
    int originals = in.readUnsignedShort();
    int stubs = 0;
    for (int i = 0; i < originals; i++) {
      int access = in.readUnsignedShort();
      int nameIndex = in.readUnsignedShort();
      int descriptorIndex = in.readUnsignedShort();
      String name = pool.text(nameIndex);
      if (name.endsWith(ORIGINAL)) {
        throw new IOException("it is wrapped already");
      }
      if (wanted.contains(name) && (access & (BRIDGE | Modifier.ABSTRACT)) == 0) {
        new Stub(pool, access, name, pool.text(descriptorIndex)).writeTo(out);
        stubs++;
        missing.remove(name);
        access = (access & Modifier.STATIC) | Modifier.PRIVATE | SYNTHETIC;
        nameIndex = pool.addText(name + ORIGINAL);
      }
      out.writeShort(access);
      out.writeShort(nameIndex);
      out.writeShort(descriptorIndex);
      copyAttributes();
    }
    if (!missing.isEmpty()) {
      throw new IOException("this version lacks " + missing);
    }
    return originals + stubs;
  }
}
