package firstfail.agent;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** Copies a class file (JVMS 4.1), and leaves its methods to a subclass. */
abstract class ClassRewriter {
  final DataInputStream in;
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  final DataOutputStream out = new DataOutputStream(bytes);

  ClassRewriter(byte[] classFile) {
    in = new DataInputStream(new ByteArrayInputStream(classFile));
  }

  /** Reads the number of methods, and copies them. Returns how many there are now. */
  abstract int rewriteMethods(ConstantPool pool) throws IOException;

  final byte[] rewrite() throws IOException {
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
    int methodCount = rewriteMethods(pool);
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

  final void copyAttributes() throws IOException {
    for (int attributes = copyCount(); attributes > 0; attributes--) {
      copy(2); // name
      writeAttribute(read(in.readInt()));
    }
  }

  final void writeAttribute(byte[] content) throws IOException {
    out.writeInt(content.length);
    out.write(content);
  }

  /** Copies two bytes, and returns their value. */
  final int copyCount() throws IOException {
    int count = in.readUnsignedShort();
    out.writeShort(count);
    return count;
  }

  final void copy(int length) throws IOException {
    out.write(read(length));
  }

  final byte[] read(int length) throws IOException {
    byte[] content = new byte[length];
    in.readFully(content);
    return content;
  }
}
