package firstfail.agent;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.Set;

/**
 * Renames methods in a class file (JVMS 4.1), and puts a {@link Stub} under each old name. No existing code is read or
 * changed, which is why this needs no bytecode library and suits class files of any version.
 */
final class MethodWrapper {
  /** The end of a renamed method's name. */
  static final String ORIGINAL = "$original";

  private static final int BRIDGE = 0x40;
  private static final int SYNTHETIC = 0x1000;

  private final DataInputStream in;
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final DataOutputStream out = new DataOutputStream(bytes);

  private MethodWrapper(byte[] classFile) {
    in = new DataInputStream(new ByteArrayInputStream(classFile));
  }

  static byte[] wrap(byte[] classFile, Set<String> methods, Set<String> optional) throws IOException {
    return new MethodWrapper(classFile).rewrite(methods, optional);
  }

  private byte[] rewrite(Set<String> methods, Set<String> optional) throws IOException {
    long magicAndVersion = in.readLong();
    ConstantPool pool = new ConstantPool(in);
    copy(6); // access, name and superclass
    copy(2 * copyCount()); // interfaces
    for (int fields = copyCount(); fields > 0; fields--) {
      copy(6); // access, name and type
      copyAttributes();
    }
    byte[] beforeMethods = bytes.toByteArray();
    bytes.reset();
    int methodCount = rewriteMethods(pool, methods, optional);
    copyAttributes();
    byte[] fromMethods = bytes.toByteArray();
    bytes.reset();

    out.writeLong(magicAndVersion);
    pool.writeTo(out);
    out.write(beforeMethods);
    out.writeShort(methodCount);
    out.write(fromMethods);
    return bytes.toByteArray();
  }

  /** Returns how many methods there are now. */
  private int rewriteMethods(ConstantPool pool, Set<String> wanted, Set<String> optional) throws IOException {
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

  private void copyAttributes() throws IOException {
    for (int attributes = copyCount(); attributes > 0; attributes--) {
      copy(2); // name
      int length = in.readInt();
      out.writeInt(length);
      copy(length);
    }
  }

  private int copyCount() throws IOException {
    int count = in.readUnsignedShort();
    out.writeShort(count);
    return count;
  }

  private void copy(int length) throws IOException {
    byte[] content = new byte[length];
    in.readFully(content);
    out.write(content);
  }
}
